// Scales, and the two kinds of plot: points on two axes, and rows of intervals on one.

const FRAME = { width: 340, height: 220, left: 56, right: 330, top: 8, bottom: 178 };
const COLOURS = 6;
const colour = (position) => `colour-${position % COLOURS}`;

// A scale has `ticks`, `label(tick)`, and `share(value)` from 0 to 1 along the axis.
function linearScale(values) {
  let [low, high] = [least(values), most(values)];
  const margin = high - low > Math.abs(high) * 1e-9 ? (high - low) / 16 : Math.abs(high) / 10 || 1;
  [low, high] = [low - margin, high + margin];
  const rough = Math.max((high - low) / 5.5, values.every(Number.isInteger) ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough);
  const ticks = [];
  for (let tick = Math.ceil(low / step); tick * step <= high; tick++) ticks.push(tick * step + 0);
  const places = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const label = (tick) =>
    (places > 0 && places < 7 ? tick.toFixed(places) : brief(tick)).replace(/^-/, "−");
  return { ticks, label, share: (value) => (value - low) / (high - low) };
}

function logScale(values) {
  if (!(least(values) > 0) || most(values) / least(values) < 4) return linearScale(values);
  const [first, last] = [Math.log10(least(values)), Math.log10(most(values))];
  const margin = (last - first) / 16;
  const share = (value) => (Math.log10(value) - first + margin) / (last - first + 2 * margin);
  const multiples = last - first < 2 ? [1, 2, 5] : [1];
  const ticks = [];
  for (let power = Math.floor(first); power <= last + 1; power += Math.ceil((last - first) / 5))
    ticks.push(...multiples.map((multiple) => multiple * 10 ** power));
  const inside = ticks.filter((tick) => share(tick) >= 0 && share(tick) <= 1);
  return { ticks: inside, label: brief, share, remark: " (log scale)" };
}

// Of many choices, only every so many are labelled.
function choiceScale(values) {
  const choices = distinct(values);
  const room = (FRAME.right - FRAME.left) / choices.length;
  const widest = Math.min(90, most(choices.map((choice) => widthOf(choice))));
  const stride = choices.length > 6 ? Math.ceil((widest + 8) / room) : 1;
  const ticks = choices.filter((_, position) => position % stride === 0);
  return {
    ticks,
    label: (tick) => clipped(tick, stride * room - 4),
    share: (value) => (choices.indexOf(value) + 0.5) / choices.length,
  };
}

const SCALES = { linear: linearScale, log: logScale, choice: choiceScale };

function axes(x, y, across, up) {
  const { left, right, bottom, height } = FRAME;
  return [
    y.ticks.map((tick) => [
      svg("path", { class: "rule", d: `M${left} ${up(tick)}H${right}` }),
      svg("text", { x: left - 6, y: up(tick) + 4, "text-anchor": "end" }, y.label(tick)),
    ]),
    svg("path", { class: "axis", d: `M${left} ${bottom}H${right}` }),
    x.ticks.map((tick) => [
      svg("path", { class: "axis", d: `M${across(tick)} ${bottom}v4` }),
      svg("text", { class: "centred", x: across(tick), y: bottom + 17 }, x.label(tick)),
    ]),
    svg("text", { class: "centred", x: (left + right) / 2, y: height - 6 }, x.title),
  ];
}

// Series of one name share a colour. A series is {name, line, points: [{x, y, tip, ringed}]}.
function plot({ title, xTitle, xScale = "linear", yScale = "linear", series }) {
  const points = series.flatMap((each) => each.points);
  if (!points.length) return null;
  const x = SCALES[xScale](points.map((point) => point.x));
  const y = SCALES[yScale](points.map((point) => point.y));
  x.title = clipped(xTitle, 200) + (x.remark ?? "");
  const across = (value) => FRAME.left + x.share(value) * (FRAME.right - FRAME.left);
  const up = (value) => FRAME.bottom - y.share(value) * (FRAME.bottom - FRAME.top);
  const names = distinct(series.map((each) => each.name));
  const dot = (point) => {
    const centre = { cx: across(point.x), cy: up(point.y) };
    return [
      point.ringed && svg("circle", { class: "ring", r: 7, ...centre }),
      svg("circle", { class: "dot", r: 3, ...centre }, tooltip(point.tip)),
    ];
  };
  const marks = series.map(({ name, line, points }) =>
    svg(
      "g",
      { class: colour(names.indexOf(name)) },
      line &&
        svg("polyline", {
          points: points.map((each) => `${across(each.x)},${up(each.y)}`).join(" "),
        }),
      (!line || points.length <= 30) && points.map(dot),
    ),
  );
  const frame = { viewBox: `0 0 ${FRAME.width} ${FRAME.height}`, role: "img", "aria-label": title };
  const keys = names.map((name, position) => html("span", html(`i.${colour(position)}`), name));
  return html(
    "figure",
    html("figcaption", title, y.remark),
    svg("svg", { class: "plot", ...frame }, axes(x, y, across, up), marks),
    names.length > 1 && names.length <= COLOURS && html("div.legend", keys),
  );
}

// A row is {name, text, tone, dots, interval}. `reference` is a value to draw a line at.
function intervalPlot(title, rows, reference) {
  if (!rows.length) return null;
  const values = rows.flatMap((row) => [...row.dots, ...(row.interval ?? [])]);
  const scale = linearScale(present([values, reference]));
  const at = (value) => `${100 * scale.share(value)}%`;
  const upright = (kind, value) =>
    svg("line", { class: kind, x1: at(value), x2: at(value), y1: 0, y2: "100%" });
  const strip = ({ tone, dots, interval }) =>
    svg(
      "svg",
      { class: `strip ${tone ?? colour(0)}` },
      scale.ticks.map((tick) => upright("rule", tick)),
      reference !== undefined && upright("reference", reference),
      interval &&
        svg("line", { class: "span", x1: at(interval[0]), x2: at(interval[1]), y1: 9, y2: 9 }),
      dots.map((value) => svg("circle", { class: "dot", cx: at(value), cy: 9, r: 4 })),
    );
  const label = (tick) => svg("text", { class: "centred", x: at(tick), y: 13 }, scale.label(tick));
  return html(
    "figure",
    html("figcaption", title),
    rows.map((row) => [
      html("div.reading", html("span", row.name), html("span.aside", row.text)),
      strip(row),
    ]),
    svg("svg", { class: "strip" }, scale.ticks.map(label)),
  );
}
