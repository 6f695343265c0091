// What lies under the pins: tiles if there are any, and in any case a grid, a scale, and the
// best-known places in view, by which a person can find their way.

import { call } from "./api.js";
import { arrange, marker } from "./crowd.js";
import { $, element, length } from "./dom.js";

const MOST_DOTS = 700;
const GRID_STEPS = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 90];
const PIXELS = { grid: 110, scale: 110 };

// The place's position on that copy of the world which is nearest to the longitude `middle`.
export const beside = (L, { latitude, longitude }, middle) =>
  L.latLng(latitude, longitude + 360 * Math.round((middle - longitude) / 360));

function degrees(value, positive, negative) {
  const size = Number(Math.abs(value).toFixed(3));
  return `${size}°${size % 180 === 0 ? "" : value > 0 ? positive : negative}`;
}

function drawGrid(L, map, layer) {
  const view = map.getBounds();
  const wide = view.pad(0.5);
  const least = ((view.getEast() - view.getWest()) * PIXELS.grid) / map.getSize().x;
  const step = GRID_STEPS.find((each) => each >= least) ?? 90;
  const draw = (from, to, ends, at, className, text) => {
    for (let line = Math.ceil(from / step); line * step <= to; line++) {
      const value = line * step;
      L.polyline(ends(value), { pane: "grid", className: "grid", interactive: false }).addTo(layer);
      marker(L, at(value), element("span", className, text(value)), { pane: "grid" }).addTo(layer);
    }
  };
  const [south, north] = [Math.max(wide.getSouth(), -85), Math.min(wide.getNorth(), 85)];
  const [west, east] = [wide.getWest(), wide.getEast()];
  draw(south, north, (y) => [[y, west], [y, east]], (y) => [y, view.getWest()], "degrees parallel",
       (y) => degrees(y, "N", "S"));
  draw(west, east, (x) => [[south, x], [north, x]], (x) => [view.getNorth(), x], "degrees",
       (x) => degrees(L.latLng(0, x).wrap().lng, "E", "W"));
}

function drawScale(map) {
  const at = (x) => map.containerPointToLatLng(map.getSize().divideBy(2).add([x, 0]));
  const most = (map.distance(at(0), at(10)) / 10) * PIXELS.scale;
  const power = 10 ** Math.floor(Math.log10(most));
  const metres = [5, 2, 1].map((each) => each * power).find((each) => each <= most);
  $("scale").style.width = `${(PIXELS.scale * metres) / most}px`;
  $("scale").textContent = length(metres / 1000);
}

async function placesInView(L, map) {
  const [centre, view] = [map.getCenter(), map.getBounds()];
  const corners = [view.getNorthEast(), view.getSouthEast()];
  const metres = Math.max(...corners.map((corner) => map.distance(centre, corner)));
  // A proxy may log this address, so it says no more than the nearest kilometre.
  const query = new URLSearchParams({
    latitude: Math.max(-90, Math.min(90, centre.lat)).toFixed(2),
    longitude: centre.wrap().lng.toFixed(2),
    radius_km: view.getEast() - view.getWest() > 180 ? 20016 : Math.ceil(metres / 1000 + 1),
    k: MOST_DOTS,
    attributes: true,
  });
  const { items } = await call("GET", `items?${query}`);
  return items.map(({ distance_km: _, ...entry }) => ({ entry, at: beside(L, entry, centre.lng) }));
}

function showCredit(text) {
  const how = { rel: "noreferrer", target: "_blank" };
  const link = (href) => Object.assign(element("a", "", href.replace("https://", "")), how, { href });
  const parts = text.split(/(https:\/\/[^\s)]+)/);
  $("credit").replaceChildren(...parts.map((part, at) => (at % 2 ? link(part) : part)));
}

// `base` is the server's basemap.json. Gives hold(pins), for the pins to make room for.
export function layGround(L, map, base, onChosen) {
  for (const [pane, height] of Object.entries({ grid: 150, dots: 350, names: 550 }))
    map.createPane(pane).style.zIndex = height;
  if (base.tiles) {
    L.tileLayer(base.tiles).addTo(map);
    showCredit(base.credit);
  }
  const [grid, dotted, names] = [0, 1, 2].map(() => L.layerGroup().addTo(map));
  let [pins, dots, waiting] = [[], [], 0];
  const rearrange = () => arrange(L, map, names.clearLayers(), pins, base.tiles ? [] : dots);

  async function redot(turn) {
    const found = await placesInView(L, map).catch(() => dots); // the lists report any trouble
    if (turn !== waiting) return;
    dots = found;
    dotted.clearLayers();
    const style = { pane: "dots", className: "dot", bubblingMouseEvents: false };
    const radius = dots.length > 200 ? 2.2 : 3.5;
    for (const { entry, at } of dots.toReversed())
      L.circleMarker(at, { ...style, radius }).on("click", () => onChosen(entry, at)).addTo(dotted);
    rearrange();
  }

  map.on("moveend", () => {
    if (!map.getSize().x) return;
    drawGrid(L, map, grid.clearLayers());
    drawScale(map);
    rearrange();
    clearTimeout(waiting);
    waiting = setTimeout(() => redot(waiting), 120);
  });
  return {
    hold(given) {
      pins = given;
      if (pins.length) rearrange();
      else names.clearLayers();
    },
  };
}
