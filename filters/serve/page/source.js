// What a person likes in the source catalogue of a cross-domain model. It goes with each request
// for recommendations, and neither the page nor the server keeps it.

import { call } from "./api.js";
import { $, button, counted, element, fill, nameOf, reporting } from "./dom.js";

const SHOWN = 5;

const picked = new Map(); // by item: its entry, with any rating as `value`
let found = [];
let turn = 0; // an answer that was overtaken is dropped
let changed = async () => {};

async function pick(entry) {
  const value = $("source-rating-row").hidden ? null : $("source-rating").valueAsNumber;
  if (Number.isNaN(value)) throw new Error("give a rating to add the item with");
  if (!picked.delete(entry.item)) picked.set(entry.item, { ...entry, value });
  show();
  await changed();
}

function row(entry) {
  const has = picked.get(entry.item);
  const verb = has ? "Remove" : "Add";
  const rating = has && has.value !== null && element("p", "faint small", `rating ${has.value}`);
  const title = element("div", "", element("bdi", "title", nameOf(entry)), rating);
  const toggle = button(has ? "taken" : "", verb, `${verb} ${nameOf(entry)}`, () => pick(entry));
  return element("li", "", title, toggle);
}

function show() {
  const others = [...picked.values()].filter((it) => !found.some(({ item }) => item === it.item));
  fill("source-items", [...found, ...others].map(row), "source-search");
  const searched = $("source-search").value.trim() ? "No item has such a name. " : "";
  const added = picked.size ? `${counted(picked.size, "item")} added, for this visit only.` : "";
  $("source-note").textContent = `${found.length ? "" : searched}${added}`;
}

async function search() {
  const mine = ++turn;
  const query = new URLSearchParams({ q: $("source-search").value.trim(), k: SHOWN });
  const { items } = await call("GET", `source/items?${query}`);
  if (mine !== turn) return;
  found = items;
  show();
}

export async function prepareSource(model, onChange) {
  changed = onChange;
  $("source").hidden = !model.source;
  document.body.classList.toggle("crossing", Boolean(model.source));
  $("source-rating-row").hidden = model.source?.feedback !== "rating";
  if (model.source) await search();
}

export function clearSource() {
  turn++;
  picked.clear();
  $("source-search").value = "";
}

// Without any, the model uses what it holds of the user.
export const sourceFields = () =>
  picked.size && { source_history: [...picked.values()].map(({ item, value }) => ({ item, value })) };

$("source-search").addEventListener("input", reporting(search));
