// Lays out a graph from top to bottom, by Sugiyama's method.
//
// A node is {layer, width, above, below}, whose neighbours lie in the next layer up or down.
// The layout gives it `x`, its centre.

const NODE_GAP = 18;
const SWEEPS = 24;

const mean = (values) => sum(values) / values.length;

function numberNodes(layer) {
  layer.forEach((node, position) => (node.position = position));
}

function crossings(layers) {
  let total = 0;
  for (const layer of layers) {
    const earlier = [];
    for (const node of layer) {
      const ends = node.below.map((next) => next.position);
      for (const end of ends) total += earlier.filter((other) => other > end).length;
      earlier.push(...ends);
    }
  }
  return total;
}

// Each sweep sorts the layers by their neighbours' mean position. The best order is kept.
function orderLayers(layers) {
  layers.forEach(numberNodes);
  let best = { count: Infinity };
  for (let sweep = 0; sweep < SWEEPS && best.count > 0; sweep++) {
    const side = sweep % 2 ? "below" : "above";
    for (const layer of sweep % 2 ? [...layers].reverse() : layers) {
      const pull = (node) => mean(node[side].map((other) => other.position));
      // Ties turn round in every other pair of sweeps, which frees the search from some dead ends.
      const tie = (left, right) => (sweep % 4 < 2 ? 1 : -1) * (left.position - right.position);
      const moving = layer.filter((node) => node[side].length);
      moving.sort((left, right) => pull(left) - pull(right) || tie(left, right));
      layer.forEach((node, position) => node[side].length && (layer[position] = moving.shift()));
      numberNodes(layer);
    }
    const count = crossings(layers);
    if (count < best.count) best = { count, layers: layers.map((layer) => [...layer]) };
  }
  return best.layers;
}

// As near to `wanted` as order and gaps allow: isotonic regression, by pooling neighbours.
function placeLayer(layer, wanted) {
  const pools = [];
  let edge = 0;
  for (const node of layer) {
    node.offset = edge + node.width / 2;
    edge += node.width + NODE_GAP;
    let pool = { nodes: [node], total: wanted(node) - node.offset };
    const shift = ({ nodes, total }) => total / nodes.length;
    while (pools.length && shift(pools.at(-1)) > shift(pool)) {
      const before = pools.pop();
      pool = { nodes: [...before.nodes, ...pool.nodes], total: before.total + pool.total };
    }
    pools.push(pool);
  }
  for (const { nodes, total } of pools)
    for (const node of nodes) node.x = node.offset + total / nodes.length;
}

// Gives the layers, from the top.
function layOut(nodes) {
  const byLayer = groups(nodes, (node) => node.layer).sort(([left], [right]) => left - right);
  const layers = orderLayers(byLayer.map(([, layer]) => layer));
  const among = (node, others) => (others.length ? mean(others.map((other) => other.x)) : node.x);
  for (const layer of layers) placeLayer(layer, () => 0);
  for (let sweep = 0; sweep < SWEEPS; sweep++)
    for (const layer of sweep % 2 ? [...layers].reverse() : layers)
      placeLayer(layer, (node) => among(node, [...node.above, ...node.below]));
  // Labels end up under their stages, and long edges run straight where they can.
  for (const layer of layers)
    placeLayer(layer, (node) => (node.above.length === 1 ? node.above[0].x : node.x));
  return layers;
}
