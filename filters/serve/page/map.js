// The map of visited and recommended places. Leaflet takes a string for HTML, so it is only ever
// given elements; and its controls that write HTML are replaced by the page's own.

import { marker } from "./crowd.js";
import { $, button, element, length, nameOf, reporting, traits } from "./dom.js";
import { beside, layGround } from "./ground.js";

const CLOSEST_FIT = 15;
const STREET_ZOOM = 14;
const KILOMETRES_PER_DEGREE = 111.195;
const STILL = matchMedia("(prefers-reduced-motion: reduce)").matches;

let L, map, ground, drawn, card;
let actions; // toggle(entry) gives an Add or Remove button; pick(latitude, longitude) sets the point
let opening;
let pins = new Map(); // by item
let extent = null; // of the pins
let lastReach = null; // the point and radius that were shown before

export const onMap = (entry) => Boolean(map) && "latitude" in entry;

function loadStyle(href) {
  const link = Object.assign(document.createElement("link"), { rel: "stylesheet", href });
  document.head.prepend(link);
  return new Promise((done) => (link.onload = link.onerror = done));
}

async function build() {
  const base = await (await fetch("basemap.json")).json();
  $("chart").hidden = !base.leaflet;
  $("no-map").hidden = base.leaflet;
  if (!base.leaflet) return;
  [L] = await Promise.all([import("./leaflet.js"), loadStyle("leaflet.css")]);
  map = L.map("map", {
    zoomControl: false,
    attributionControl: false,
    closePopupOnClick: false,
    zoomAnimation: !STILL,
    fadeAnimation: false,
    zoomSnap: base.tiles ? 1 : 0.25,
    minZoom: 1,
    maxZoom: 18,
  });
  card = L.popup({ closeButton: false, offset: [0, -8], minWidth: 190, maxWidth: 240 });
  ground = layGround(L, map, base, openCard);
  for (const pane of ["grid", "names", "markerPane"]) map.getPane(pane).ariaHidden = true;
  drawn = L.layerGroup().addTo(map);
  const pick = (at) => actions.pick(Math.max(-90, Math.min(90, at.lat)), at.wrap().lng);
  map.on("click", reporting(({ latlng }) => (card.isOpen() ? map.closePopup() : pick(latlng))));
  $("use-centre").addEventListener("click", reporting(() => pick(map.getCenter())));
  $("zoom-in").addEventListener("click", () => map.zoomIn());
  $("zoom-out").addEventListener("click", () => map.zoomOut());
  $("fit").addEventListener("click", () => fit(extent));
  addEventListener("keydown", (event) => event.key === "Escape" && map.closePopup());
  new ResizeObserver(() => $("map").clientWidth && map.invalidateSize()).observe($("map"));
}

export async function openMap(given) {
  actions = given;
  await (opening ??= build());
}

export function clearMap() {
  drawn?.clearLayers();
  ground?.hold([]);
  map?.closePopup();
  pins = new Map();
  extent = lastReach = null;
}

function light(item, lit) {
  pins.get(item)?.setZIndexOffset(lit ? 1000 : 0);
  for (const each of document.querySelectorAll("[data-item]"))
    each.classList.toggle("lit", lit && each.dataset.item === item);
}

// Pointing at a row or a pin lights up both.
export function linkToMap(node, entry) {
  if (!onMap(entry)) return node;
  node.dataset.item = entry.item;
  for (const type of ["mouseenter", "focusin", "mouseleave", "focusout"])
    node.addEventListener(type, () => light(entry.item, ["mouseenter", "focusin"].includes(type)));
  return node;
}

function openCard(entry, at) {
  const away = "distance_km" in entry && `${length(entry.distance_km)} away`;
  const about = element("p", "faint", [traits(entry), away].filter(Boolean).join(" · "));
  const near = button("", "Near here", null, () => actions.pick(entry.latitude, entry.longitude));
  const choices = element("div", "row", actions.toggle(entry), near);
  const title = element("bdi", "title", nameOf(entry));
  card.setLatLng(at).setContent(element("div", "", title, about, choices)).openOn(map);
}

export function showPlace(entry) {
  const at = pins.get(entry.item)?.getLatLng() ?? beside(L, entry, map.getCenter().lng);
  map.setView(at, Math.max(map.getZoom(), STREET_ZOOM), { animate: false });
  openCard(entry, at);
  $("map").scrollIntoView({ block: "nearest", behavior: STILL ? "auto" : "smooth" });
}

function addPin(entry, middle, className, text) {
  const at = beside(L, entry, middle);
  const face = linkToMap(element("span", `pin ${className}`, text), entry);
  const pin = marker(L, at, face, { interactive: true });
  pins.set(entry.item, pin.addTo(drawn).on("click", () => openCard(entry, at)));
  return { entry, at, face };
}

// The true circle. Leaflet's own is an ellipse, which is far from it when large or near a pole.
function circle(centre, kilometres) {
  const radians = Math.PI / 180;
  const arc = Math.min(kilometres / KILOMETRES_PER_DEGREE, 180);
  const [north, reach] = [centre.lat * radians, arc * radians];
  return Array.from({ length: 181 }, (_, step) => {
    const bearing = (2 * step + 1e-6 * Math.sign(90 - step)) * radians;
    const sine = Math.sin(north) * Math.cos(reach) + Math.cos(north) * Math.sin(reach) * Math.cos(bearing);
    const east = Math.atan2(
      Math.sin(bearing) * Math.sin(reach),
      Math.cos(north) * Math.cos(reach) - Math.sin(north) * Math.sin(reach) * Math.cos(bearing),
    );
    return L.latLng(Math.asin(Math.max(-1, Math.min(1, sine))) / radians, centre.lng + east / radians);
  });
}

function addPoint(asked) {
  const [at, face] = [L.latLng(asked.latitude, asked.longitude), element("span", "pin point")];
  marker(L, at, face).addTo(drawn);
  return { at, face };
}

// Gives the points of its rim.
function drawRadius(centre, kilometres) {
  const rim = circle(centre, kilometres);
  const holdsPole = Math.abs(centre.lat) + kilometres / KILOMETRES_PER_DEGREE >= 90;
  const style = { className: holdsPole ? "reach open" : "reach", interactive: false, smoothFactor: 0 };
  const halves = [rim.slice(0, 90), rim.slice(91)];
  (holdsPole ? L.polyline(halves, style) : L.polygon(rim, style)).addTo(drawn);
  return rim;
}

function fit(bounds) {
  map.closePopup();
  if (bounds) map.fitBounds(bounds, { padding: [48, 48], maxZoom: CLOSEST_FIT, animate: false });
}

// Whether pins that spanned `earlier` now fit in a quarter of the width and height.
function haveGathered(earlier) {
  const zoomFor = (bounds) => Math.min(map.getBoundsZoom(bounds), CLOSEST_FIT);
  return Boolean(earlier) && zoomFor(extent) >= Math.max(zoomFor(earlier), map.getZoom()) + 2;
}

// `asked` is the request that `advised` answers.
export function showOnMap(visited, advised, asked) {
  if (!map) return;
  const [before, earlier] = [lastReach, extent];
  const first = before === null;
  const hadFocus = card.getElement()?.contains(document.activeElement);
  clearMap();
  if (hadFocus) $("map").focus({ preventScroll: true });
  map.invalidateSize();
  const middle = [asked, ...advised, ...visited].find(onMap)?.longitude ?? 0;
  const pinAll = (entries, className, text) =>
    entries.flatMap((entry) =>
      onMap(entry) && !pins.has(entry.item) ? [addPin(entry, middle, className, text(entry))] : [],
    );
  const point = onMap(asked) ? [addPoint(asked)] : [];
  const ahead = [...point, ...pinAll(advised, "advised", (entry) => String(entry.rank))];
  const all = [...ahead, ...pinAll(visited, "visited", () => "✓")];
  const rim = asked.radius_km ? drawRadius(point[0].at, asked.radius_km) : [];
  const wanted = (rim.length ? ahead : all).map(({ at }) => at);
  extent = wanted.length ? L.latLngBounds(wanted) : null;
  lastReach = JSON.stringify([asked.latitude, asked.longitude, asked.radius_km]);
  if (first && !extent) map.fitWorld({ animate: false });
  else if (lastReach !== before) fit(rim.length ? L.latLngBounds(rim) : extent);
  else if (extent && (!map.getBounds().contains(extent) || haveGathered(earlier))) fit(extent);
  ground.hold(all);
}
