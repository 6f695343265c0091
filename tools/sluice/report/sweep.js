// The page of a sweep.

const TRIALS_IN_VIEW = 15;
const METHODS = { grid: "grid search", random: "random search", halving: "successive halving" };

const sweptValue = (value) => (typeof value === "number" ? brief(value) : setting(value));
const scoredTrials = (sweep) => sweep.trials.filter((trial) => Number.isFinite(trial.score));

function trialPoint(sweep, trial, x) {
  const settings = entries(trial.settings).map(([name, value]) => `${name} = ${sweptValue(value)}`);
  const tip = [`trial ${trial.number}: ${score(trial.score)}`, ...settings].join("\n");
  return { x, y: trial.score, tip, ringed: trial.number === sweep.best?.number };
}

function winnerSection({ best, metric, validation, budget }) {
  if (!best) return null;
  return section(
    "Winner",
    `Trial ${best.number} had the ${metric.goal === "min" ? "lowest" : "highest"} ${metric.name}` +
      `${budget ? " of the last rung" : ""} on validation data: ${validation}. ` +
      "The best of many trials is partly lucky, so quote the test figure.",
    html(
      "div.cards",
      Number.isFinite(best.test) &&
        card(`test ${metric.name}`, score(best.test), "measured once, after a refit"),
      card(`validation ${metric.name}`, score(best.score), "what it was chosen by"),
    ),
    pairs(entries(best.settings).map(([name, value]) => [name, setting(value)])),
  );
}

// Colours tell rungs apart, or else the filters that were tried.
function trialGroup(sweep, trial) {
  if (sweep.budget) return `rung ${trial.rung}`;
  const filters = entries(trial.settings).filter(([name]) => name.endsWith(".filter"));
  return filters.map(([, filter]) => filter).join(", ");
}

function valuesTried({ trials }, option) {
  const trying = trials.filter((trial) => option in trial.settings);
  return distinct(trying.map((trial) => setting(trial.settings[option])));
}

// A list of numbers is drawn as numbers: on a log axis, if they span enough for one.
function scaleOf(sweep, option) {
  const numeric = valuesTried(sweep, option).every((value) => Number.isFinite(Number(value)));
  return sweep.axes[option] === "choice" && numeric ? "log" : sweep.axes[option];
}

function optionPlot(sweep, option) {
  const xScale = scaleOf(sweep, option);
  const place = (value) =>
    xScale === "choice" ? sweptValue(value).replace(/^train\./, "") : Number(value);
  // Empty series stay, so that a colour means the same in every plot.
  const series = groups(scoredTrials(sweep), (trial) => trialGroup(sweep, trial)).map(
    ([name, members]) => ({
      name,
      points: members
        .filter((trial) => option in trial.settings)
        .map((trial) => trialPoint(sweep, trial, place(trial.settings[option]))),
    }),
  );
  return plot({ title: `${sweep.metric.name} by ${option}`, xTitle: option, xScale, series });
}

function optionsSection(sweep) {
  const swept = Object.keys(sweep.axes).filter(
    (option) => option !== sweep.budget && valuesTried(sweep, option).length > 1,
  );
  return section(
    "Score against each option",
    "Each dot is one trial’s validation score, and the winner is ringed. Other options vary between " +
      "dots too. If the winner lies at the edge of a range, a wider range may do better.",
    around(
      "div.panels",
      swept.map((option) => optionPlot(sweep, option)),
    ),
  );
}

function rungsSection(sweep) {
  const { budget, metric } = sweep;
  if (!budget) return null;
  const candidateOf = (trial) =>
    JSON.stringify(entries(trial.settings).filter(([name]) => name !== budget));
  const funded = scoredTrials(sweep).filter((trial) => budget in trial.settings);
  const series = groups(funded, candidateOf).map(([, trials]) => ({
    name: trials.some((trial) => trial.number === sweep.best?.number) ? "winner" : "others",
    line: true,
    points: trials.map((trial) => trialPoint(sweep, trial, Number(trial.settings[budget]))),
  }));
  series.sort((left, right) => left.name.localeCompare(right.name)); // the winner is drawn on top
  const budgetOf = (trials) => trials.find((trial) => budget in trial.settings)?.settings[budget];
  const bestOf = (trials) =>
    (metric.goal === "min" ? least : most)(present(trials.map((trial) => trial.score)));
  const rungs = table(
    groups(sweep.trials, (trial) => trial.rung),
    [
      { title: "rung", cell: ([rung]) => rung },
      { title: budget, figure: true, cell: ([, trials]) => sweptValue(budgetOf(trials)) },
      { title: "trials", figure: true, cell: ([, trials]) => trials.length },
      { title: "best", figure: true, cell: ([, trials]) => score(bestOf(trials)) },
    ],
  );
  return section(
    "Halving rungs",
    `Every candidate starts with little of ${budget}, and only the best of a rung go on with more. ` +
      "Each line follows one candidate until it was dropped.",
    html(
      "div.panels",
      plot({ title: `${metric.name} by rung`, xTitle: budget, xScale: "log", series }),
      rungs,
    ),
  );
}

function trialsSection(sweep) {
  const ranked = scoredTrials(sweep).sort((left, right) => left.rank - right.rank);
  const options = distinct(sweep.trials.flatMap((trial) => Object.keys(trial.settings)));
  const columns = [
    { title: "rank", cell: (trial) => trial.rank },
    { title: sweep.metric.name, figure: true, cell: (trial) => score(trial.score) },
    ...options.map((name) => ({
      title: name,
      figure: scaleOf(sweep, name) !== "choice",
      cell: (trial) => name in trial.settings && sweptValue(trial.settings[name]),
    })),
    { title: "rung", figure: true, cell: (trial) => sweep.budget && trial.rung },
    { title: "trial", figure: true, cell: (trial) => trial.number },
    { title: "time", figure: true, cell: (trial) => duration(trial.seconds) },
    { title: "error", cell: (trial) => trial.error },
  ];
  const rest = ranked.slice(TRIALS_IN_VIEW);
  const failed = sweep.trials.filter((trial) => "error" in trial);
  return section(
    "Trials",
    `Best first, by validation score${sweep.budget ? ", with later rungs ahead of earlier ones" : ""}.`,
    table(ranked.slice(0, TRIALS_IN_VIEW), columns),
    rest.length > 0 && folded(`${count(rest.length)} more`, table(rest, columns)),
    failed.length > 0 && [
      html("h3", `${counted(failed.length, "trial")} failed`),
      table(failed, columns),
    ],
  );
}

function showSweep({ sweep, run }) {
  showPage({
    kind: "sweep",
    title: sweep.name,
    description: run?.pipeline.description,
    facts: [
      METHODS[sweep.method],
      counted(sweep.trials.length, "trial"),
      `took ${duration(sweep.seconds)}`,
      `seed ${sweep.seed}`,
    ],
    version: sweep.version,
    sections: [
      [winnerSection, optionsSection, rungsSection, trialsSection].map((make) => make(sweep)),
      run && [metricsSection(run, "The winner on test data"), runDetails(run)],
    ],
  });
}
