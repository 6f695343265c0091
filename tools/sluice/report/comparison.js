// The page of a comparison. The first run is the baseline.

const VERDICT_SIGNS = { better: "▲", worse: "▼" };

const chance = (p) => (p < 0.0001 ? "< 0.0001" : p.toFixed(4));
const verdictMark = (verdict, text) => verdict && html(`span.verdict.${verdict}`, text ?? verdict);

// {name, ...the metric's figures} for each run that has the metric.
function resultsOf({ runs }, metric) {
  return runs
    .filter((run) => run.metrics[metric])
    .map((run) => ({ name: run.name, ...run.metrics[metric] }));
}

function overviewSection(comparison) {
  const columns = comparison.metrics.map((metric) => ({
    title: metric,
    figure: true,
    cell: (run) => {
      const { value, verdict } = run.metrics[metric] ?? {};
      return [
        verdict in VERDICT_SIGNS && verdictMark(verdict, `${VERDICT_SIGNS[verdict]} `),
        score(value),
      ];
    },
  }));
  return section(
    "Metrics",
    `The first run is the baseline. ▲ is better and ▼ is worse, by a ${comparison.test} ` +
      `over users with the ${comparison.correction} correction. Without a mark, the data does not show ` +
      "a difference, or the metric has no test.",
    table(comparison.runs, [{ title: "run", cell: (run) => run.name }, ...columns]),
    comparison.notes.map((note) => html("p", note)),
  );
}

function differencesSection({ runs, differences }) {
  if (!differences.length) return null;
  const given = (run) => entries(run.settings).filter(([, value]) => value !== null);
  return section(
    "What differed",
    "Each run’s settings, leaving out those that all share.",
    pairs(runs.map((run) => [run.name, optionList(given(run))])),
  );
}

function metricIntervals(comparison, metric) {
  const results = resultsOf(comparison, metric).filter((result) => result.interval);
  const values = results.map(({ name, value, interval }) => ({
    name,
    text: score(value) + bounds(interval, score),
    dots: [value],
    interval,
  }));
  const differences = results
    .filter((result) => result.difference_interval)
    .map(({ name, difference, difference_interval, verdict }) => ({
      name,
      text: signed(difference) + bounds(difference_interval, signed),
      tone: verdict,
      dots: [difference],
      interval: difference_interval,
    }));
  const baseline = { name: comparison.runs[0].name, text: "baseline", dots: [] };
  return around("div.panels.wide", [
    intervalPlot(metric, values),
    intervalPlot(
      `${metric}: difference from the baseline`,
      differences.length ? [baseline, ...differences] : [],
      0,
    ),
  ]);
}

function intervalsSection(comparison) {
  return section(
    "Intervals",
    `A dot is a mean over users, and its bar the ${brief(100 * comparison.confidence)}% interval from ` +
      `${counted(comparison.resamples, "bootstrap resample")}. Differences are taken user by user, so one ` +
      "can be clear of zero (the dashed line) though the two runs’ own bars overlap. Bars are not " +
      "corrected for multiple comparisons.",
    comparison.metrics.map((metric) => metricIntervals(comparison, metric)),
  );
}

function testsSection(comparison) {
  const tests = comparison.metrics
    .flatMap((metric) => resultsOf(comparison, metric).map((result) => ({ metric, ...result })))
    .filter((test) => Number.isFinite(test.p_adjusted));
  return section(
    "Tests",
    "p is how often chance alone would give so large a difference from the baseline. The verdict " +
      "rests on the adjusted p, which allows for the number of tests." +
      (comparison.seeds.length ? " It is unclear if any seed reverses the difference." : ""),
    table(tests, [
      { title: "metric", cell: (test) => test.metric },
      { title: "run", cell: (test) => test.name },
      { title: "verdict", cell: (test) => verdictMark(test.verdict) },
      { title: "adjusted p", figure: true, cell: (test) => chance(test.p_adjusted) },
      { title: "p", figure: true, cell: (test) => chance(test.p) },
      { title: "difference", figure: true, cell: (test) => signed(test.difference) },
    ]),
  );
}

function seedsSection(comparison) {
  const spread = ({ name, seeds }) => ({
    name,
    text: present([score(seeds.mean), score(seeds.deviation)]).join(" ± "),
    dots: seeds.values,
  });
  const plots = comparison.metrics.map((metric) =>
    intervalPlot(
      metric,
      resultsOf(comparison, metric)
        .filter((result) => result.seeds)
        .map(spread),
    ),
  );
  return section(
    "Spread over seeds",
    `A dot for each of ${counted(comparison.seeds.length, "seed")}, with their mean ± standard ` +
      "deviation. A difference smaller than this spread may be the luck of one seed.",
    around("div.panels.wide", plots),
  );
}

function showComparison({ comparison }) {
  const { runs, users, stage, version } = comparison;
  const sections = [
    overviewSection,
    differencesSection,
    intervalsSection,
    testsSection,
    seedsSection,
  ];
  const folders = runs
    .filter((run) => run.folder && run.folder !== run.name)
    .map((run) => [run.name, run.folder]);
  showPage({
    kind: "comparison",
    title: `${counted(runs.length, "run")} compared`,
    facts: [counted(users, "user"), `judged by the stage “${stage}”`],
    version,
    sections: [sections.map((make) => make(comparison)), section("Folders", "", pairs(folders))],
  });
}
