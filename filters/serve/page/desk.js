// One user's lists: what a search found, their history, and their recommendations.

import { call, ofUser } from "./api.js";
import { $, announce, button, counted, element, fill, length, nameOf } from "./dom.js";
import { reporting, traits } from "./dom.js";
import { clearMap, linkToMap, onMap, openMap, showOnMap, showPlace } from "./map.js";
import { clearSource, prepareSource, sourceFields } from "./source.js";
import { movePoint, prepareTrip, tripFields } from "./trip.js";

const SHOWN = { found: 6, recommended: 10, logged: 200 };

let found = [];
let taken = new Set(); // the items of the user's events
let offered = null; // the items of the last list, to mark what is new
let located = false; // whether the items are places
let changing = false;
const turns = { search: 0, refresh: 0 }; // an answer that was overtaken is dropped

function worth(entry, before = " · ") {
  const meaning = $("rating-row").hidden ? "count" : "rating";
  return entry.value === null ? "" : `${before}${meaning} ${entry.value}`;
}

function toggle(entry) {
  const has = taken.has(entry.item);
  const verb = has ? "Remove" : "Add";
  return button(has ? "taken" : "", verb, `${verb} ${nameOf(entry)}`, () => change(entry, has));
}

function describe(entry, detail, tag) {
  const name = nameOf(entry);
  const title = onMap(entry)
    ? button("title", element("bdi", "", name), `Show ${name} on the map`, () => showPlace(entry))
    : element("bdi", "title", name);
  const nowhere = located && !("latitude" in entry) && element("span", "tag plain", "no position");
  const tags = [tag, nowhere].flatMap((each) => (each ? [" ", each] : []));
  return element("div", "", title, ...tags, element("p", "faint small", ...detail));
}

const row = (entry, ...parts) => linkToMap(element("li", "", ...parts), entry);

function reason(entry) {
  if (entry.fallback) return ["Popular with everyone"];
  const names = (entry.because ?? []).map((each) => element("bdi", "", nameOf(each)));
  const before = (at) => (at === 0 ? "Because of " : at === names.length - 1 ? " and " : ", ");
  return names.length ? names.flatMap((name, at) => [before(at), name]) : [traits(entry)];
}

function showFound() {
  const rows = found.map((entry) => row(entry, describe(entry, [traits(entry)]), toggle(entry)));
  fill("found", rows, "search");
}

function adviceNote(items, asked) {
  const within = "radius_km" in asked ? `within ${length(asked.radius_km)} of the point` : "";
  if (!items.length) return `There is nothing ${within || "left"} to recommend.`;
  if (items.every((entry) => entry.fallback))
    return `Nothing personal yet. Add ${located ? "a place" : "an item"} to change that.`;
  return within ? `The best ${within}.` : "They change as soon as the history does.";
}

function showRecommended(items, asked) {
  const tag = (entry) =>
    entry.fallback
      ? element("span", "tag fallback", "fallback")
      : offered && !offered.has(entry.item) && element("span", "tag new", "new");
  const why = (entry) => {
    const said = reason(entry).filter(Boolean);
    if ("prediction" in entry)
      said.unshift(`Predicted rating ${entry.prediction.toFixed(1)}${said.length ? " · " : ""}`);
    if (!("distance_km" in entry)) return said;
    return [element("span", "distance", length(entry.distance_km)), said.length && " · ", ...said];
  };
  const rank = (entry) => element("span", "rank", String(entry.rank));
  const rows = items.map((entry) =>
    row(entry, rank(entry), describe(entry, why(entry), tag(entry)), toggle(entry)),
  );
  fill("recommended", rows, "advice-title");
  offered = new Set(items.map((entry) => entry.item));
  $("advice-note").textContent = adviceNote(items, asked);
}

function showHistory(events, logged) {
  const latest = new Map(events.toReversed().map((event) => [event.item, null]));
  for (const event of events) latest.set(event.item, event);
  const day = (event) => new Date(event.time).toLocaleDateString([], { dateStyle: "medium" });
  const added = (event) =>
    row(event, describe(event, [`Added ${day(event)}`, worth(event)]), toggle(event));
  fill("history", [...latest.values()].map(added), "past-title");
  const thing = located ? "place" : "item";
  $("past-note").textContent = latest.size ? counted(latest.size, thing) : "Nothing added yet.";

  const cut = logged.length > SHOWN.logged ? ` (first ${SHOWN.logged})` : "";
  $("logged").hidden = !logged.length;
  $("logged-title").textContent = `${counted(logged.length, thing)} from the training data${cut}`;
  const plain = (entry) => row(entry, describe(entry, [worth(entry, "")]));
  fill("logged-items", logged.slice(0, SHOWN.logged).map(plain), "logged-title");
}

// The trip goes in a body, which stays out of a proxy's log.
async function refresh() {
  const turn = ++turns.refresh;
  const asked = { k: SHOWN.recommended, reasons: true, attributes: true };
  Object.assign(asked, tripFields(), sourceFields());
  const [{ events }, logged, advice] = await Promise.all([
    call("GET", ofUser("events")),
    call("GET", ofUser("history")),
    call("POST", ofUser("recommendations"), asked),
  ]);
  if (turn !== turns.refresh) return;
  taken = new Set(events.map((event) => event.item));
  showHistory(events, logged.items);
  showRecommended(advice.items, asked);
  showFound();
  $("desk").hidden = false;
  const visited = [...events.slice(-SHOWN.logged), ...logged.items.slice(0, SHOWN.logged)];
  showOnMap(visited, advice.items, asked);
}

function announceFirst(before) {
  const first = $("recommended").querySelector(".title")?.textContent;
  announce(before + (first ? `The first recommendation is ${first}.` : $("advice-note").textContent));
}

async function change(entry, remove) {
  if (changing) return;
  changing = true;
  const value = $("rating-row").hidden ? null : $("rating").valueAsNumber;
  try {
    if (remove) await call("DELETE", ofUser("events", { item: entry.item }));
    else await call("POST", ofUser("events"), { events: [{ item: entry.item, value }] });
    await refresh();
  } finally {
    changing = false;
  }
  announceFirst(`${remove ? "Removed" : "Added"} ${nameOf(entry)}. `);
}

async function search() {
  const turn = ++turns.search;
  const q = $("search").value.trim();
  const query = new URLSearchParams({ q, k: SHOWN.found, attributes: true });
  const items = q ? (await call("GET", `items?${query}`)).items : [];
  if (turn !== turns.search) return;
  found = items;
  showFound();
  const count = `${items.length === SHOWN.found ? "The first " : ""}${counted(items.length, "result")}`;
  $("found-note").textContent = !q ? "" : items.length ? count : "No item has such a name.";
}

async function changeTrip() {
  await refresh();
  announceFirst("");
}

// Shows the lists of the caller's user.
export async function openDesk() {
  await closeDesk();
  const model = await call("GET", "model");
  located = model.located > 0;
  $("rating-row").hidden = model.feedback !== "rating";
  document.body.classList.toggle("mapped", located);
  $("finding-label").textContent = located ? "Find places" : "Find items";
  $("past-title").textContent = located ? "Places visited" : "History";
  prepareTrip(model, changeTrip);
  await prepareSource(model, changeTrip);
  if (located) await openMap({ toggle, pick: movePoint });
  await refresh();
}

// Leaves nothing of the user on the page.
export async function closeDesk() {
  turns.refresh++;
  offered = null;
  $("desk").hidden = true;
  for (const list of document.querySelectorAll("ul, ol, #news")) list.replaceChildren();
  $("trip").reset();
  clearSource();
  clearMap();
  $("search").value = "";
  await search();
}

$("search").addEventListener("input", reporting(search));
