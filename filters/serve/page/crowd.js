// Finds room on the map for pins that would hide each other, and for names.

import { element, nameOf } from "./dom.js";

const PIN = 14; // half its width, in pixels
const LINE = 8; // half a name's height
const WIDEST_NAME = 132;
const RINGS = 3; // a pin moves at most so many widths
const MOST_MOVED = 40;
const MOST_NAMES = 14; // besides those of pins

// The lists say all that markers do, so the keyboard passes them by.
export const marker = (L, at, html, options) =>
  L.marker(at, {
    icon: L.divIcon({ html, className: "", iconSize: [0, 0] }),
    keyboard: false,
    interactive: false,
    ...options,
  });

// Nearest first, and upwards first.
const SHIFTS = [[0, 0]];
for (let ring = 1; ring <= RINGS; ring++)
  for (let step = 0, steps = 12 * ring; step < steps; step++) {
    const [angle, far] = [(2 * Math.PI * step) / steps, ring * (2 * PIN + 1)];
    SHIFTS.push([Math.round(far * Math.sin(angle)), -Math.round(far * Math.cos(angle))]);
  }

// Moves each pin in turn to the nearest free spot, with a thread to where it belongs.
// Gives the spots, in pixels.
function spread(L, map, layer, pins) {
  const spots = [];
  for (const { at, face } of pins) {
    const home = map.latLngToContainerPoint(at);
    const free = (shift) => spots.every((spot) => spot.distanceTo(home.add(shift)) >= 2 * PIN);
    const shift = (spots.length < MOST_MOVED && SHIFTS.find(free)) || SHIFTS[0];
    [face.style.left, face.style.top] = shift.map((pixels) => `${pixels}px`);
    spots.push(home.add(shift));
    if (shift === SHIFTS[0]) continue;
    const style = { className: "thread", interactive: false };
    L.polyline([at, map.containerPointToLatLng(spots.at(-1))], style).addTo(layer);
    L.circleMarker(at, { ...style, radius: 2 }).addTo(layer);
  }
  return spots;
}

// pins: {at, face, entry}, of which the point has no entry; dots: {at, entry}
// A name stands to the right or else the left, if it covers no pin or other name there.
export function arrange(L, map, layer, pins, dots) {
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = "600 12px system-ui, sans-serif";
  const box = ({ x, y }, left, right, half) => L.bounds([x + left, y - half], [x + right, y + half]);
  const size = map.getSize();
  const view = L.bounds([4, 18], size.subtract([4, 30]));
  const spots = spread(L, map, layer, pins);
  const buttons = L.bounds([size.x - 60, 0], [size.x, 150]);
  const covered = [buttons, ...spots.map((spot) => box(spot, -PIN, PIN, PIN - 3))];

  function write(entry, spot, gap, className) {
    const width = Math.min(ruler.measureText(nameOf(entry)).width + 4, WIDEST_NAME);
    const sides = [box(spot, gap, gap + width, LINE), box(spot, -gap - width, -gap, LINE)];
    const side = sides.findIndex((it) => view.contains(it) && !covered.some((o) => o.overlaps(it)));
    if (side < 0) return false;
    covered.push(sides[side].extend(spot));
    const name = element("span", className, element("bdi", "", nameOf(entry)));
    name.style[side ? "right" : "left"] = `${gap}px`;
    marker(L, map.containerPointToLatLng(spot), name, { pane: "names" }).addTo(layer);
    return true;
  }

  pins.forEach(({ entry }, at) => entry && write(entry, spots[at], PIN + 1, "name"));
  const pinned = new Set(pins.map(({ entry }) => entry?.item));
  let left = MOST_NAMES;
  for (const { entry, at } of dots)
    if (left && !pinned.has(entry.item))
      left -= write(entry, map.latLngToContainerPoint(at), 6, "name minor");
}
