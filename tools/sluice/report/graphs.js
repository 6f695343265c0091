// Draws the sample of a graph stage: a few small graphs, or a corner of one large one.

const GRAPH = { width: 320, label: 96, row: 24, font: "12px" };

const itemLabel = (element) => element.name || element.item;

// A tooltip: the title, then each of the element's values.
function elementTip(title, { weight, features }) {
  const values = entries({ weight, ...features }).filter(([, value]) => value !== undefined);
  const shown = (value) => (typeof value === "number" ? brief(value) : value);
  return [title, ...values.map(([name, value]) => `${name}: ${shown(value)}`)].join("\n");
}

// Gives the thickness of a weight's line, on one scale for all of a stage's edges.
function thicknessScale(edges) {
  const heaviest = most(edges.map((edge) => Math.abs(edge.weight ?? 1)));
  return (weight = 1) => 0.4 + 1.8 * (Math.abs(weight) / (heaviest || 1)) ** 2;
}

// A node is {x, y, side, label, isUser, tip}. Its label stands left (-1) or right (1), or is
// left out (0).
function graphDrawing(nodes, edges, height, thickness) {
  const lines = edges.map(({ from, to, element }) =>
    svg(
      "line",
      { x1: from.x, y1: from.y, x2: to.x, y2: to.y, "stroke-width": thickness(element.weight) },
      tooltip(elementTip(`${from.label} – ${to.label}`, element)),
    ),
  );
  const dots = nodes.map(({ x, y, side, label, isUser, tip }) => {
    const room = (side < 0 ? x : GRAPH.width - x) - 12;
    const place = { x: x + 10 * side, y: y + 4, "text-anchor": side < 0 ? "end" : "start" };
    return svg(
      "g",
      { class: isUser ? "node user" : "node" },
      tooltip(tip),
      isUser
        ? svg("rect", { x: x - 6, y: y - 6, width: 12, height: 12, rx: 2 })
        : svg("circle", { cx: x, cy: y, r: 5 }),
      side !== 0 && svg("text", place, clipped(label, room, GRAPH.font)),
    );
  });
  return svg("svg", { class: "graph", viewBox: `0 0 ${GRAPH.width} ${height}` }, lines, dots);
}

// The items stand in a ring, turned so that none is at the very top or bottom, where two labels
// would meet. The user, if there is a node for them, stands in the middle.
function ringOf(user, elements, height) {
  const items = elements.filter((element) => "item" in element);
  const step = (2 * Math.PI) / items.length;
  const turn = items.length % 2 ? step / 4 : step / 2;
  return elements.map((element) => {
    const isUser = !("item" in element);
    const label = isUser ? user : itemLabel(element);
    const angle = turn + step * items.indexOf(element);
    const [across, up] = isUser ? [0, 0] : [Math.sin(angle), Math.cos(angle)];
    return {
      x: GRAPH.width / 2 + across * (GRAPH.width / 2 - GRAPH.label),
      y: height / 2 - up * (height / 2 - 14),
      side: isUser ? 0 : Math.sign(across) || 1,
      label,
      isUser,
      tip: elementTip(label, element),
    };
  });
}

function smallGraph({ user, items: elements, cut }, thickness) {
  const height = 190;
  const listed = elements.filter((element) => !("neighbor" in element));
  const placed = ringOf(user, listed, height);
  const nodes = new Map(listed.map((element, at) => [element.node, placed[at]]));
  const edges = elements
    .map((element) => ({ from: nodes.get(element.node), to: nodes.get(element.neighbor), element }))
    .filter(({ from, to }) => from && to);
  const profile = listed.find((element) => !("item" in element))?.features;
  return html(
    "figure",
    html("figcaption", `User ${user}`, cut && html("span.aside", " · in part")),
    graphDrawing(placed, edges, height, thickness),
    around("div", optionList(entries(profile))),
  );
}

// Users on the left, and their items on the right.
function bipartiteGraph(lists, thickness) {
  const elements = lists.flatMap((list) => list.items);
  const items = groups(elements, (element) => element.item);
  const height = GRAPH.row * Math.max(items.length, lists.length);
  const node = (label, at, among, isUser) => ({
    x: isUser ? 64 : 150,
    y: (height * (at + 0.5)) / among.length,
    side: isUser ? -1 : 1,
    label,
    isUser,
    tip: label,
  });
  const right = new Map(items.map(([id, [first]], at) => [id, node(itemLabel(first), at, items)]));
  const left = lists.map(({ user }, at) => node(user, at, lists, true));
  const edges = lists.flatMap((list, at) =>
    list.items.map((element) => ({ from: left[at], to: right.get(element.item), element })),
  );
  const caption = lists.some((list) => list.cut) ? "Some edges of" : "The edges of";
  return html(
    "figure",
    html("figcaption", `${caption} ${counted(lists.length, "user")}`),
    graphDrawing([...left, ...right.values()], edges, height, thickness),
  );
}

function graphsSection(run) {
  const blocks = stagesSampling(run, ["graph", "graphs"]).map(([name, { sample }]) => {
    const { lists, type } = sample;
    const elements = lists.flatMap((list) => list.items);
    const edges = elements.filter((each) => type === "graph" || "neighbor" in each);
    const thickness = thicknessScale(edges);
    const drawings =
      type === "graphs"
        ? lists.map((list) => smallGraph(list, thickness))
        : [0, 2, 4]
            .filter((first) => first < lists.length)
            .map((first) => bipartiteGraph(lists.slice(first, first + 2), thickness));
    return folded(sampleTitle(name, sample), html("div.panels", drawings), true);
  });
  return section(
    "Graphs",
    "The first users’ graphs. A square is a user and a dot an item, and a thicker edge weighs " +
      "more. Point at a node or an edge for its values.",
    blocks,
  );
}
