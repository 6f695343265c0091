// Names come from users and their data, so they only ever become text nodes.

const SHOWN = { found: 6, recommended: 10, logged: 200 };
const $ = (id) => document.getElementById(id);

let secret = sessionStorage.getItem("token"); // a token outlives a reload; the API key does not
let user = null;
let found = [];
let taken = new Set(); // the items of the user's events
let offered = null; // the items of the last list, to mark what is new
let changing = false;
const turns = { search: 0, refresh: 0 }; // an answer that was overtaken is dropped

// The server

async function call(method, path, body) {
  const headers = secret ? { Authorization: `Bearer ${secret}` } : {};
  if (body) headers["Content-Type"] = "application/json";
  const sent = { method, headers, body: JSON.stringify(body) };
  const response = await fetch(`v1/${path}`, sent).catch(() => null);
  if (!response) throw new Error("the server cannot be reached");
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  if (response.status === 401 && secret) await showDoor();
  throw new Error(answer?.error?.message ?? `the server answered with status ${response.status}`);
}

// The id goes in the query, as a path cannot hold one such as "..".
const ofUser = (what, more) => `users/-/${what}?${new URLSearchParams({ user, ...more })}`;

const reporting = (work) => async (event) => {
  event?.preventDefault();
  $("trouble").textContent = "";
  try {
    await work(event);
  } catch (error) {
    $("trouble").textContent = error.message;
  }
};

// For a screen reader, and for a phone, where the list that changed may be out of sight.
const announce = (text) => $("news").replaceChildren(element("span", "", text));

// Lists

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

const nameOf = (entry) => entry.name || entry.item;
const traits = (entry) =>
  Object.values(entry.attributes ?? {}).filter((each) => each !== null).slice(0, 2);
const counted = (count, thing) => `${count} ${thing}${count === 1 ? "" : "s"}`;

function worth(entry, before = " · ") {
  const meaning = $("rating-row").hidden ? "count" : "rating";
  return entry.value === null ? "" : `${before}${meaning} ${entry.value}`;
}

function toggle(entry) {
  const has = taken.has(entry.item);
  const verb = has ? "Remove" : "Add";
  const button = element("button", has ? "taken" : "", verb);
  button.setAttribute("aria-label", `${verb} ${nameOf(entry)}`);
  button.addEventListener("click", reporting(() => change(entry, has)));
  return button;
}

function describe(entry, detail, tag) {
  const title = element("bdi", "title", nameOf(entry));
  return element("div", "", title, tag && " ", tag, element("p", "faint small", ...detail));
}

// Keeps the keyboard at the same place in the list.
function fill(id, rows, otherwise) {
  const list = $(id);
  const place = [...list.children].findIndex((row) => row.contains(document.activeElement));
  list.replaceChildren(...rows.map((parts) => element("li", "", ...parts)));
  const next = list.children[Math.min(place, rows.length - 1)]?.querySelector("button");
  if (place >= 0) (next ?? $(otherwise)).focus({ preventScroll: true });
}

function reason(entry) {
  if (entry.fallback) return ["Popular with everyone"];
  const names = (entry.because ?? []).map((each) => element("bdi", "", nameOf(each)));
  const before = (at) => (at === 0 ? "Because of " : at === names.length - 1 ? " and " : ", ");
  return names.flatMap((name, at) => [before(at), name]);
}

function showFound() {
  const row = (entry) => [describe(entry, [traits(entry).join(" · ")]), toggle(entry)];
  fill("found", found.map(row), "search");
}

function showRecommended(items) {
  const tag = (entry) =>
    entry.fallback
      ? element("span", "tag fallback", "fallback")
      : offered && !offered.has(entry.item) && element("span", "tag new", "new");
  const why = (entry) => (reason(entry).length ? reason(entry) : [traits(entry).join(" · ")]);
  const row = (entry) => [
    element("span", "rank", String(entry.rank)),
    describe(entry, why(entry), tag(entry)),
    toggle(entry),
  ];
  fill("recommended", items.map(row), "advice-title");
  offered = new Set(items.map((entry) => entry.item));
  const personal = items.some((entry) => !entry.fallback);
  $("advice-note").textContent = !items.length
    ? "There is nothing left to recommend."
    : personal
      ? "They change as soon as the history does."
      : "Nothing personal yet. Add an item to change that.";
}

function showHistory(events, logged) {
  const latest = new Map(events.toReversed().map((event) => [event.item, null]));
  for (const event of events) latest.set(event.item, event);
  const day = (event) => new Date(event.time).toLocaleDateString([], { dateStyle: "medium" });
  const row = (event) => [describe(event, [`Added ${day(event)}`, worth(event)]), toggle(event)];
  fill("history", [...latest.values()].map(row), "past-title");
  $("past-note").textContent = latest.size ? counted(latest.size, "item") : "Nothing added yet.";

  const cut = logged.length > SHOWN.logged ? ` (first ${SHOWN.logged})` : "";
  $("logged").hidden = !logged.length;
  $("logged-title").textContent = `${counted(logged.length, "item")} from the training data${cut}`;
  const plain = (entry) => [describe(entry, [worth(entry, "")])];
  fill("logged-items", logged.slice(0, SHOWN.logged).map(plain));
}

async function refresh() {
  const turn = ++turns.refresh;
  const [{ events }, logged, advice] = await Promise.all([
    call("GET", ofUser("events")),
    call("GET", ofUser("history")),
    call("GET", ofUser("recommendations", { k: SHOWN.recommended, reasons: true, attributes: true })),
  ]);
  if (turn !== turns.refresh) return;
  taken = new Set(events.map((event) => event.item));
  showHistory(events, logged.items);
  showRecommended(advice.items);
  showFound();
  $("desk").hidden = false;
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
  const first = $("recommended").querySelector(".title")?.textContent;
  const now = first ? ` The first recommendation is ${first}.` : "";
  announce(`${remove ? "Removed" : "Added"} ${nameOf(entry)}.${now}`);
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

// Coming and going

function comeIn(name) {
  for (const form of document.forms) form.reset();
  $("door").hidden = true;
  $("who").hidden = false;
  $("name").textContent = name;
}

async function showUser(id) {
  user = id;
  offered = null;
  $("desk").hidden = true;
  await refresh();
}

async function showDoor() {
  secret = user = null;
  turns.refresh++;
  sessionStorage.removeItem("token");
  for (const list of document.querySelectorAll("ul, ol, #name, #news")) list.replaceChildren();
  $("search").value = "";
  await search();
  $("who").hidden = $("desk").hidden = $("user-form").hidden = true;
  const { accounts } = await askSession();
  $("account").hidden = !accounts;
  $("operator").open ||= !accounts;
  $("door").hidden = false;
  $($("operator").open ? "key" : "account-name").focus();
}

async function askSession() {
  const session = await call("GET", "session");
  $("notice").hidden = !session.notice;
  $("notice").textContent = session.notice ?? "";
  return session;
}

async function logIn(event) {
  const words = { name: $("account-name").value, password: $("password").value };
  const session = await call("POST", event.submitter.value, words);
  secret = session.token;
  sessionStorage.setItem("token", secret);
  comeIn(session.name);
  await showUser(session.user);
  $("search").focus();
}

async function useKey() {
  secret = $("key").value.trim();
  if (!(await askSession()).key) {
    await showDoor();
    throw new Error("that is a user's token, not the API key");
  }
  comeIn("Operator");
  $("user-form").hidden = false;
  $("user").focus();
}

async function lookAtUser() {
  await showUser($("user").value);
  announce(`Showing the history and recommendations of ${user}.`);
}

async function logOut() {
  if (sessionStorage.getItem("token")) await call("DELETE", "session");
  await showDoor();
}

async function start() {
  const model = await call("GET", "model");
  const size = `${model.items.toLocaleString("en")} items`;
  $("model").textContent = `${model.kind} model · ${size}`;
  $("rating-row").hidden = model.feedback !== "rating";
  if (!secret) return showDoor();
  const session = await askSession();
  comeIn(session.name);
  await showUser(session.user);
}

$("account").addEventListener("submit", reporting(logIn));
$("key-form").addEventListener("submit", reporting(useKey));
$("user-form").addEventListener("submit", reporting(lookAtUser));
$("leave").addEventListener("click", reporting(logOut));
$("search").addEventListener("input", reporting(search));
reporting(start)();
