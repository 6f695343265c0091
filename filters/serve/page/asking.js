// For a model that reads a text: a request, the candidates to choose among, and their ranking.

import { call, caller, ofUser } from "./api.js";
import { $, announce, button, counted, element, fill, nameOf, reporting } from "./dom.js";

const SHOWN = 8;
const NEW_SET = "";

let found = [];
let sets = []; // each is { items }, with its rank and score once it has them
const turns = { search: 0, rank: 0 }; // an answer that was overtaken is dropped

export const readsText = (model) => model.profile.text === "text" && !model.ranks;

const description = (entry) => String(entry.attributes?.text ?? "").replaceAll("\n", " · ");
const setName = (set) => set.items.map(nameOf).join(" + ");

function describe(entry, ...tags) {
  const title = element("bdi", "title", nameOf(entry));
  return element("div", "", title, ...tags, element("p", "faint small brief", description(entry)));
}

function memberRow(set, entry) {
  const score = "score" in set && set.items.length > 1 && !entry.fallback;
  const tag = entry.fallback
    ? element("span", "tag fallback", "fallback")
    : score && element("span", "faint small", entry.score.toFixed(2));
  const remove = () => {
    set.items = set.items.filter((other) => other !== entry);
    changeSets(sets.filter(({ items }) => items.length));
  };
  const removal = button("taken", "Remove", `Remove ${nameOf(entry)}`, remove);
  return element("div", "member", describe(entry, tag && " ", tag), removal);
}

function setRow(set) {
  const rank = element("span", "rank", String(set.rank ?? "?"));
  const score = "score" in set && element("p", "small", `Score ${set.score.toFixed(2)}`);
  const members = set.items.map((entry) => memberRow(set, entry));
  return element("li", "", rank, element("div", "", score, ...members));
}

function showSets(note) {
  const chosen = $("add-to").selectedOptions[0]?.text;
  const options = sets.map((set, at) => new Option(setName(set), at));
  $("add-to").replaceChildren(new Option("A new candidate", NEW_SET), ...options);
  $("add-to").value = options.find(({ text }) => text === chosen)?.value ?? NEW_SET;
  fill("candidates", sets.map(setRow), "candidates-title");
  $("candidates-note").textContent = note;
}

// A ranking holds only for the request and the sets that it was made for.
function changeSets(changed) {
  turns.rank++;
  sets = changed.map(({ items }) => ({ items }));
  showSets(
    sets.length
      ? `${counted(sets.length, "candidate")}, not yet ranked.`
      : "Add items, alone or in sets. With none added, the items found are ranked.",
  );
}

function add(entry) {
  const place = $("add-to").value;
  const items = sets[place]?.items;
  if (items && !items.some(({ item }) => item === entry.item)) items.push(entry);
  changeSets(items ? sets : [...sets, { items: [entry] }]);
  $("add-to").value = place;
  announce(`Added ${nameOf(entry)}.`);
}

async function search() {
  const turn = ++turns.search;
  const query = new URLSearchParams({ q: $("pick").value.trim(), k: SHOWN, attributes: true });
  const { items } = await call("GET", `items?${query}`);
  if (turn !== turns.search) return;
  found = items;
  const adding = (entry) => button("", "Add", `Add ${nameOf(entry)}`, () => add(entry));
  const rows = found.map((entry) => element("li", "", describe(entry), adding(entry)));
  fill("pickable", rows, "pick");
  $("pick-note").textContent = found.length ? "" : "No item has such words.";
}

async function rank() {
  const turn = ++turns.rank;
  const candidates = sets.length ? sets : found.map((entry) => ({ items: [entry] }));
  if (!candidates.length) throw new Error("find some items to rank");
  const ids = candidates.map(({ items }) => items.map(({ item }) => item));
  const asked = { text: $("request-text").value, sets: ids, attributes: true };
  const before = $("candidates-note").textContent;
  $("candidates-note").textContent = "Ranking…";
  const answer = await call("POST", caller.user ? ofUser("sets") : "sets", asked).catch((error) => {
    $("candidates-note").textContent = before;
    throw error;
  });
  if (turn !== turns.rank) return;
  sets = answer.sets;
  showSets("Best first. A set scores the sum of its items.");
  announce(`The best is ${setName(sets[0])}.`);
}

export async function openAsking() {
  closeAsking();
  await search();
  $("asking").hidden = false;
  $("request-text").focus();
}

export function closeAsking() {
  turns.search++;
  $("asking").hidden = true;
  $("request-text").value = $("pick").value = "";
  changeSets([]);
}

$("pick").addEventListener("input", reporting(search));
$("request").addEventListener("submit", reporting(rank));
$("request-text").addEventListener("input", () => changeSets(sets));
$("clear").addEventListener("click", () => changeSets([]));
