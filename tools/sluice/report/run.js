// The sections that describe one run.

const METRIC_MEANINGS = new Map([
  ["hit", "users with a hit in their list"],
  ["miss", "users without a hit in their list"],
  ["precision", "listed items that were hits"],
  ["recall", "held-out items that were listed"],
  ["ndcg", "hits, weighted towards the top"],
  ["order_ndcg", "how well held-out items are sorted"],
  ["graded_ndcg", "ratings, weighted towards the top"],
  ["map", "mean average precision"],
  ["mrr", "1 / rank of the first hit"],
  ["weighted_tau", "agreement with the true order: 0 is chance, 1 is perfect"],
  ["best_first", "users whose best set came first"],
  ["coverage", "of the catalogue ever listed"],
  ["mae", "mean absolute error"],
  ["rmse", "root mean squared error"],
  ["inertia", "squared distances to the centres, summed"],
]);

// NAME_low and NAME_high are the ends of an interval, and are shown with NAME.
const intervalOf = (values, name) =>
  `${name}_low` in values && `${name}_high` in values && [values[`${name}_low`], values[`${name}_high`]];
const isEnd = (values, name) => {
  const whose = name.replace(/_(low|high)$/, "");
  return whose !== name && whose in values && intervalOf(values, whose);
};
const metricNames = (sets) =>
  distinct(sets.flatMap((values) => Object.keys(values ?? {}).filter((name) => !isEnd(values, name))));
const bracketed = (values, name) => bounds(intervalOf(values, name), score);
const scoredRounds = (stage) =>
  entries(stage.rounds).filter(([key, round]) => key && round.metrics);

// `rows` are [name, metrics].
function metricTable(title, rows) {
  const columns = metricNames(rows.map(([, values]) => values)).map((name) => ({
    title: name,
    figure: true,
    cell: ([, values]) => score(values[name]) + bracketed(values, name),
  }));
  return table(rows, [{ title, cell: ([name]) => name }, ...columns]);
}

function spreadPlot(judges, metric) {
  const rows = judges
    .filter(([, values]) => intervalOf(values, metric))
    .map(([name, values]) => ({
      name,
      text: score(values[metric]) + bracketed(values, metric),
      dots: [values[metric]],
      interval: intervalOf(values, metric),
    }));
  return rows.length ? intervalPlot(metric, rows, 0) : null;
}

function metricsSection(run, title) {
  const judges = entries(run.metrics);
  const hasRounds = judges.some(([name]) => scoredRounds(run.stages[name]).length > 1);
  const means = hasRounds ? "Each figure is a mean over the rounds." : "";
  const plots = metricNames(judges.map(([, values]) => values)).map((name) => spreadPlot(judges, name));
  const brackets = plots.some(Boolean) ? " Brackets hold a 95% interval over all the users judged." : "";
  if (judges.length !== 1)
    return section(
      title,
      `A row for each stage that evaluates. ${means}${brackets}`,
      metricTable("stage", judges),
      around("div.panels", plots),
    );
  const [[judge, values]] = judges;
  const users = Number(run.stages[judge].rounds[""]?.facts?.users);
  const cards = metricNames([values]).map((name) => {
    const notes = [bracketed(values, name), METRIC_MEANINGS.get(name.split("@")[0])];
    return card(name, score(values[name]), notes.filter(Boolean).join(" ") || undefined);
  });
  const whom = users ? `, over ${counted(users, "user")}` : "";
  return section(title, `From the stage “${judge}”${whom}. ${means}${brackets}`, html("div.cards", cards));
}

function pipelineSection(run) {
  const anyCached = entries(run.stages).some(([, stage]) => stage.cached);
  return section(
    "Pipeline",
    "Data flows downwards, and each edge shows its rows, summed over any rounds. A stage shows its " +
      "peak memory, and the time from its first input to its end; stages overlap." +
      (anyCached ? " Dashed stages did not run: the cache held their results." : ""),
    pipelineDrawing(run),
  );
}

function curvePlots(name, stage) {
  const curves = entries(stage.rounds).flatMap(([key, round]) =>
    entries(round.curves).map(([curve, steps]) => ({
      curve,
      name: `round ${key}`,
      line: true,
      points: steps.map(([x, y]) => ({ x, y, tip: `step ${x}: ${brief(y)}` })),
    })),
  );
  return groups(curves, (each) => each.curve).map(([curve, series]) => {
    const values = series.flatMap((each) => each.points.map((point) => point.y));
    const yScale = most(values) > 50 * least(values) ? "log" : "linear";
    return plot({ title: `${name}: ${curve}`, xTitle: "step", yScale, series });
  });
}

function curvesSection(run) {
  return section(
    "Learning curves",
    "What each stage measured as it trained, step by step (for most models a step is an epoch), " +
      "with a line for each round. A loss that still falls at the right edge may gain from more steps.",
    around(
      "div.panels",
      entries(run.stages).map(([name, stage]) => curvePlots(name, stage)),
    ),
  );
}

function roundsPlot(judges, metric) {
  const series = judges.map(([name, rounds]) => ({
    name,
    line: true,
    points: rounds
      .filter(([, round]) => metric in round.metrics)
      .map(([key, { metrics }]) => ({
        x: key,
        y: metrics[metric],
        tip: `${key}: ${score(metrics[metric])}`,
      })),
  }));
  return plot({ title: metric, xTitle: "round", xScale: "choice", series });
}

function roundsSection(run) {
  const judges = entries(run.stages)
    .map(([name, stage]) => [name, scoredRounds(stage)])
    .filter(([, rounds]) => rounds.length > 1);
  const metrics = metricNames(judges.map(([name]) => run.metrics[name]));
  const leading = metrics.filter((name) => /^(hit|recall|ndcg)@/.test(name));
  const plots = distinct([...leading, ...metrics])
    .slice(0, 3)
    .map((name) => roundsPlot(judges, name));
  const tables = judges.map(([name, rounds], position) => {
    const rows = [
      ...rounds.map(([key, round]) => [key, round.metrics]),
      ["mean", run.metrics[name]],
    ];
    return folded(`From “${name}”`, metricTable("round", rows), position === 0);
  });
  return section(
    "Metrics per round",
    "Each round is trained and scored on its own. The spread between rounds shows how much of a " +
      "figure is chance.",
    around("div.panels", plots),
    tables,
  );
}

const IMPORTANCE = "importance of ";

// Of the last round that has any.
function importancePlot([name, stage]) {
  const sharesIn = (round) => entries(round.facts).filter(([fact]) => fact.startsWith(IMPORTANCE));
  const [key, round] = entries(stage.rounds).findLast(([, each]) => sharesIn(each).length) ?? [];
  if (!round) return null;
  const rows = sharesIn(round)
    .map(([fact, text]) => [fact.slice(IMPORTANCE.length), 100 * Number(text)])
    .sort(([, left], [, right]) => right - left)
    .map(([input, share]) => ({
      name: input,
      text: `${share.toFixed(1)}%`,
      dots: [share],
      interval: [0, share],
    }));
  return intervalPlot(`${name}, in round ${key}`, rows, 0);
}

function importanceSection(run) {
  return section(
    "Inputs that mattered",
    "The weightiest inputs of each stack, by their share in what its learners found. Inputs that " +
      "say much the same split a share between them.",
    around("div.panels", entries(run.stages).map(importancePlot)),
  );
}

const CLUSTER_SIZE = "size of cluster ";

// Of the last round that has any.
function clustersPlot([name, stage]) {
  const [key, round] = entries(stage.rounds).findLast(([, each]) => each.facts?.clusters) ?? [];
  if (!round) return null;
  const rows = entries(round.facts)
    .filter(([fact]) => fact.startsWith(CLUSTER_SIZE))
    .map(([fact, text]) => ({
      name: `cluster ${fact.slice(CLUSTER_SIZE.length)}`,
      text: counted(Number(text), "row"),
      dots: [Number(text)],
      interval: [0, Number(text)],
    }));
  const all = Number(round.facts.clusters);
  const some = rows.length < all ? `: the largest ${rows.length} of ${all}` : "";
  return intervalPlot(`${name}${key ? `, in round ${key}` : ""}${some}`, rows, 0);
}

function clustersSection(run) {
  return section(
    "Cluster sizes",
    "Largest first. Clusters of a few rows are often outliers, or features of unlike scales.",
    around("div.panels", entries(run.stages).map(clustersPlot)),
  );
}

function sampledList({ user, items }) {
  const rows = items.map((place) =>
    html(
      "li",
      html("span.rank", place.rank),
      html(
        "span.item",
        place.name || place.item,
        place.name && [" ", html("span.aside", place.item)],
        place.fallback && [" ", html("span.mark", "fallback")],
      ),
      html("span.aside.figure", !place.fallback && "score" in place && brief(place.score)),
    ),
  );
  return html("figure", html("figcaption", `User ${user}`), html("ol", rows));
}

const stagesSampling = (run, types) =>
  entries(run.stages).filter(
    ([, { sample }]) => sample?.lists.length && types.includes(sample.type),
  );
const sampleTitle = (name, sample) =>
  `From “${name}”${sample.round ? `, in round ${sample.round}` : ""}`;

function samplesSection(run) {
  const samples = stagesSampling(run, ["ranked"]);
  const places = samples.flatMap(([, { sample }]) => sample.lists.flatMap((list) => list.items));
  const blocks = samples.map(([name, { sample }], position) => {
    const lists = html("div.panels", sample.lists.map(sampledList));
    return folded(sampleTitle(name, sample), lists, position === 0);
  });
  return section(
    "Sample recommendations",
    "The top of the first users’ lists, with the model’s scores." +
      (places.some((place) => place.fallback)
        ? " A fallback is a popular item that fills a place where the model had nothing to say."
        : ""),
    blocks,
  );
}

const rowChanges = (stage) => entries(stage.rounds).flatMap(([, round]) => round.rows ?? []);
const sentence = (change) => `${change.verb} ${counted(change.count, "row")} ${change.why}`;

// The rows that a stage's counts are a share of, or 0 where that is unclear.
function rowsTaken(stage, changes) {
  const inputs = entries(stage.inputs);
  if (inputs.length) return inputs.length === 1 ? inputs[0][1].rows : 0;
  const outputs = entries(stage.outputs);
  const dropped = changes.filter((change) => change.verb === "dropped");
  return outputs.length === 1 ? outputs[0][1].rows + sum(dropped.map((change) => change.count)) : 0;
}

function changesOf(name, stage) {
  const changes = rowChanges(stage);
  const taken = rowsTaken(stage, changes);
  return groups(changes, ({ verb, why }) => `${verb}\n${why}`).map(([, alike]) => {
    const rows = sum(alike.map((change) => change.count));
    return { ...alike[0], name, count: rows, share: rows <= taken ? rows / taken : 0 };
  });
}

function changesSection(run) {
  const percent = (share) => (share < 0.001 ? "< 0.1%" : `${(100 * share).toFixed(1)}%`);
  return section(
    "Rows dropped or changed",
    "Summed over any rounds. The share is of the rows that the stage took in.",
    table(
      entries(run.stages).flatMap(([name, stage]) => changesOf(name, stage)),
      [
        { title: "stage", cell: (row) => row.name },
        { title: "what happened", cell: sentence },
        { title: "share", figure: true, cell: (row) => row.share > 0 && percent(row.share) },
      ],
    ),
  );
}

// Each change of rows is a note too, and has its own section.
function otherNotes(stage) {
  const shown = new Set(rowChanges(stage).map(sentence));
  const ofRounds = entries(stage.rounds).flatMap(([key, round]) =>
    (round.notes ?? []).filter((note) => !shown.has(note)).map((note) => [key, note]),
  );
  ofRounds.forEach(([, note]) => shown.add(note));
  const general = (stage.notes ?? []).filter((note) => !shown.has(note));
  return [...general, ...ofRounds.map(([key, note]) => `${note} (round ${key})`)];
}

function notesSection(run) {
  const notes = entries(run.stages)
    .map(([name, stage]) => [name, otherNotes(stage).map((note) => html("div", note))])
    .filter(([, lines]) => lines.length);
  return section("Notes", "", pairs(notes));
}

function recipeSection(run) {
  const stages = entries(run.pipeline.stages).map(([name, { filter, ...options }]) => [
    name,
    [html("div", filter), optionList(entries(options))],
  ]);
  const inputs = entries(run.inputs).map(([path, checksum]) =>
    html("p.input", path, html("code.aside", checksum ?? "a stream, so it has no checksum")),
  );
  return section(
    "Options and inputs",
    `With seed ${run.seed} and ${counted(run.threads, "thread")} per stage. Defaults are filled in. ` +
      "Checksums are XXH3-128.",
    pairs(stages),
    inputs.length > 0 && [html("h3", "Input files"), inputs],
  );
}

function runDetails(run) {
  const results = [curvesSection, clustersSection, roundsSection, importanceSection, samplesSection, graphsSection];
  const sections = [pipelineSection, ...results, changesSection, notesSection, recipeSection];
  return sections.map((make) => make(run));
}

function showRun({ run }) {
  const stages = Object.values(run.stages);
  const cached = stages.filter((stage) => stage.cached).length;
  showPage({
    kind: "run",
    title: run.name,
    description: run.pipeline.description,
    facts: [
      run.finished.replace("T", " ").replace(/:\d\dZ/, " UTC"),
      `took ${duration(run.seconds)}`,
      counted(stages.length, "stage") + (cached ? `, ${cached} cached` : ""),
      `seed ${run.seed}`,
    ],
    version: run.version,
    sections: [metricsSection(run, "Metrics"), runDetails(run)],
  });
}
