// Draws a run's stages. They take the even layers, and each output's label the odd one below.
// An output runs down as one trunk, from which its readers branch off.

const STAGE = { width: 168, height: 64 };
const LABEL_HEIGHT = 20;
const LAYER_GAP = { least: 22, most: 72 }; // from the labels to the next stages
const LABEL_DROP = 12; // from a stage to its labels
const ARROW_LENGTH = 7;
const MARGIN = 8;

// Each {input, stage, output} that a stage's `from` names. A name that goes unsaid is undefined.
function sourcesOf({ from = [] }) {
  const inputs =
    typeof from === "string" || Array.isArray(from) ? [[undefined, from]] : entries(from);
  return inputs.flatMap(([input, sources]) =>
    [sources].flat().map((source) => {
      const [stage, output] = source.split(".");
      return { input, stage, output };
    }),
  );
}

// Each stage goes below its sources, and then as near to its readers as it can.
function stageNodes(run) {
  const stages = new Map();
  const place = (name) => {
    if (stages.has(name)) return stages.get(name);
    const sources = sourcesOf(run.pipeline.stages[name]);
    const feeders = sources.map((source) => place(source.stage));
    const layer = Math.max(0, most(feeders.map((feeder) => feeder.layer + 2)));
    const node = { name, sources, layer, width: STAGE.width, readers: [], above: [], below: [] };
    for (const feeder of feeders) feeder.readers.push(node);
    stages.set(name, node);
    return node;
  };
  Object.keys(run.stages).forEach(place);
  for (const node of [...stages.values()].reverse())
    if (node.readers.length >= Math.max(1, node.sources.length))
      node.layer = least(node.readers.map((reader) => reader.layer)) - 2;
  return stages;
}

function outputLabel(outputs, output) {
  const { rows, bytes } = outputs[output ?? Object.keys(outputs)[0]] ?? {};
  if (rows === undefined) return output ?? "rows";
  const name = output ?? Object.keys(outputs)[0];
  if (rows === 0 && ["model", "fitted"].includes(name)) return `${name}, ${size(bytes)}`;
  return output ? `${clipped(output, 100)}: ${count(rows)}` : counted(rows, "row");
}

function link(upper, lower) {
  upper.below.push(lower);
  lower.above.push(upper);
  return lower;
}

function graphOf(run) {
  const stages = stageNodes(run);
  const trunks = new Map();
  const extend = (upper, more) =>
    link(upper, { layer: upper.layer + 1, above: [], below: [], ...more });
  for (const reader of stages.values())
    for (const { stage, output } of reader.sources) {
      const key = `${stage}.${output}`;
      if (!trunks.has(key)) {
        const label = outputLabel(run.stages[stage].outputs ?? {}, output);
        trunks.set(key, [extend(stages.get(stage), { label, width: 16 + widthOf(label, "11px") })]);
      }
      const trunk = trunks.get(key);
      while (trunk.at(-1).layer < reader.layer - 1) trunk.push(extend(trunk.at(-1), { width: 2 }));
      link(trunk[reader.layer - 1 - trunk[0].layer], reader);
    }
  // Colour helps the eye along the outputs that pass other stages.
  const long = [...trunks.values()].filter((trunk) => trunk.length > 1);
  long.forEach((trunk, position) => trunk.forEach((node) => (node.tone = colour(position + 1))));
  return [...stages.values(), ...[...trunks.values()].flat()];
}

const bottomOf = (node) => node.y + (node.layer % 2 ? LABEL_HEIGHT : STAGE.height);

// Edges that run far sideways get more height to do it in.
function stackLayers(layers) {
  let bottom = 0;
  for (const layer of layers) {
    const reach = most(
      layer.flatMap((node) => node.above.map((upper) => Math.abs(upper.x - node.x))),
    );
    const gap = Math.min(LAYER_GAP.most, LAYER_GAP.least + Math.max(0, reach) / 8);
    for (const node of layer) node.y = bottom + (node.layer % 2 ? LABEL_DROP : gap);
    bottom = bottomOf(layer[0]);
  }
}

const isStage = (node) => node.name !== undefined;

// Where an edge meets a stage: spread along its side, in the order of the far ends.
function anchor(node, side, position) {
  if (!isStage(node)) return node.x;
  const others = node[side];
  const reach = STAGE.width / 2 - 16;
  if (side === "below")
    return Math.min(node.x + reach, Math.max(node.x - reach, others[position].x));
  const before = (other, at) =>
    other.x < others[position].x || (other.x === others[position].x && at < position);
  const step = Math.min(40, (2 * reach) / others.length);
  return node.x + (others.filter(before).length - (others.length - 1) / 2) * step;
}

function edgeInto(node, upper, position) {
  const [x1, y1] = [anchor(upper, "below", upper.below.indexOf(node)), bottomOf(upper)];
  const [x2, y2] = [anchor(node, "above", position), node.y - (isStage(node) ? ARROW_LENGTH : 0)];
  const middle = (y1 + y2) / 2;
  const onward = isStage(node) ? "" : `V${bottomOf(node)}`;
  const path = `M${x1} ${y1}C${x1} ${middle} ${x2} ${middle} ${x2} ${y2}${onward}`;
  const source = node.sources?.[position];
  const tip = source && `${source.stage} to ${present([node.name, source.input]).join(".")}`;
  return svg(
    "g",
    { class: `edge ${upper.tone ?? node.tone ?? ""}` },
    tooltip(tip),
    svg("path", { d: path }),
    isStage(node) &&
      svg("polygon", { points: `${x2 - 3.5},${y2} ${x2 + 3.5},${y2} ${x2},${node.y}` }),
  );
}

function stageBox(node, stage) {
  const cost = present([duration(stage.seconds ?? 0), stage.memory && size(stage.memory)]);
  const room = STAGE.width - 20;
  const group = !stage.cached && stage.members?.length > 1 ? `${stage.members.length} processes` : "";
  const line = (kind, y, text) => svg("text", { class: kind, x: 12, y }, text);
  return svg(
    "g",
    {
      class: stage.cached ? "stage cached" : "stage",
      transform: `translate(${node.x - STAGE.width / 2} ${node.y})`,
    },
    tooltip(`${node.name} (${stage.filter})`),
    svg("rect", { ...STAGE, rx: 8 }),
    line("name", 21, clipped(node.name, room - widthOf(group, "11px"), "600 13px")),
    line("filter", 37, clipped(stage.filter.split("/").at(-1), room, "11px")),
    line("cost", 53, stage.cached ? "cached" : cost.join(" · ")),
    group && svg("text", { class: "cost", x: STAGE.width - 6, y: 21, "text-anchor": "end" }, group),
  );
}

function labelBox(node) {
  const [x, y] = [node.x - node.width / 2, node.y];
  return svg(
    "g",
    { class: `flow ${node.tone ?? ""}` },
    svg("rect", { x, y, width: node.width, height: LABEL_HEIGHT, rx: LABEL_HEIGHT / 2 }),
    svg("text", { class: "centred", x: node.x, y: y + 14 }, node.label),
  );
}

// It shrinks to fit the page, but only so far that it can be read; then it scrolls.
function pipelineDrawing(run) {
  const nodes = graphOf(run);
  stackLayers(layOut(nodes));
  const left = least(nodes.map((node) => node.x - node.width / 2)) - MARGIN;
  const width = most(nodes.map((node) => node.x + node.width / 2)) + MARGIN - left;
  const top = least(nodes.map((node) => node.y)) - MARGIN;
  const height = most(nodes.map(bottomOf)) + MARGIN - top;
  const drawing = svg(
    "svg",
    {
      viewBox: `${left} ${top} ${width} ${height}`,
      style: `max-width: ${width}px; min-width: ${0.7 * width}px`,
      "aria-label": "The stages of the pipeline",
    },
    nodes.map((node) => node.above.map((upper, position) => edgeInto(node, upper, position))),
    nodes.filter((node) => node.label).map(labelBox),
    nodes.filter(isStage).map((node) => stageBox(node, run.stages[node.name])),
  );
  return html("div.drawing.scrolls", drawing);
}
