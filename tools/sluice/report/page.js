// What every page is made of. Users' text enters only as text nodes, never as markup.
"use strict";

// Objects have no prototype, since a stage may be called `constructor`.
const records = JSON.parse(document.getElementById("records").textContent, (_, value) =>
  Array.isArray(value) || typeof value !== "object" || value === null
    ? value
    : Object.setPrototypeOf(value, null),
);

const entries = (object) => Object.entries(object ?? {});
const distinct = (values) => [...new Set(values)];
const sum = (values) => values.reduce((total, value) => total + value, 0);
const least = (values) => values.reduce((low, value) => Math.min(low, value), Infinity);
const most = (values) => values.reduce((high, value) => Math.max(high, value), -Infinity);

// Gives [key, members] for each key, in order of first appearance.
function groups(values, keyOf) {
  const found = new Map();
  for (const value of values) {
    const key = keyOf(value);
    if (!found.has(key)) found.set(key, []);
    found.get(key).push(value);
  }
  return [...found];
}

// Children may be nested in lists. Null, false and "" stand for nothing.
function present(children) {
  return [children].flat(Infinity).filter((child) => child || child === 0);
}

function fill(element, attributes, children) {
  for (const [name, value] of entries(attributes)) element.setAttribute(name, value);
  for (const child of present(children)) element.append(child);
  return element;
}

// `tag` may carry classes, as in "td.figure".
function html(tag, ...children) {
  const [name, ...classes] = tag.split(".");
  return fill(
    document.createElement(name),
    classes.length ? { class: classes.join(" ") } : {},
    children,
  );
}

const SVG_NAMESPACE = document.querySelector("svg").namespaceURI;

function svg(name, attributes, ...children) {
  return fill(document.createElementNS(SVG_NAMESPACE, name), attributes, children);
}

const tooltip = (text) => text && svg("title", {}, text);

const count = (value) => value.toLocaleString("en-US");
const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const score = (value) => (Number.isFinite(value) ? value.toFixed(4).replace("-", "−") : "");
const bounds = (interval, write) => (interval ? ` [${interval.map(write).join(", ")}]` : "");
const signed = (value) => (value > 0 ? "+" : "") + score(value);

// Four significant digits.
function brief(value) {
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || size >= 1e7))
    return Number(value.toPrecision(3)).toExponential();
  return value.toLocaleString("en-US", { maximumSignificantDigits: size < 1e4 ? 4 : 7 });
}

function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 120) return `${seconds.toFixed(seconds < 10 ? 2 : 1)} s`;
  return seconds < 7200 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${Number((bytes / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

// An option's value, much as a pipeline writes it.
function setting(value) {
  if (value === null || value === undefined) return "–";
  if (Array.isArray(value)) return value.map(setting).join(", ");
  if (typeof value !== "object") return String(value);
  return entries(value)
    .map(([key, inner]) => `${key}: ${setting(inner)}`)
    .join(", ");
}

const ruler = document.createElement("canvas").getContext("2d");

// SVG does not wrap or cut text, so it is measured first.
function widthOf(text, font = "12px") {
  ruler.font = `${font} system-ui, sans-serif`;
  return ruler.measureText(text).width;
}

function clipped(text, width, font) {
  if (widthOf(text, font) <= width) return text;
  const letters = [...text].slice(0, width);
  while (letters.length && widthOf(`${letters.join("")}…`, font) > width) letters.pop();
  return `${letters.join("")}…`;
}

// Nothing, if there is no content.
function section(title, explanation, ...content) {
  if (!present(content).length) return null;
  return html("section", html("h2", title), explanation && html("p.aside", explanation), content);
}

// `tag` around the children, or nothing if there are none.
const around = (tag, children) => present(children).length > 0 && html(tag, children);

// A column is {title, cell(row), figure}; one whose cells are all empty is left out.
function table(rows, columns) {
  if (!rows.length) return null;
  const shown = columns.filter((column) => rows.some((row) => present(column.cell(row)).length));
  const line = (tag, content) =>
    html(
      "tr",
      shown.map((column) => html(column.figure ? `${tag}.figure` : tag, content(column))),
    );
  const head = line("th", (column) => column.title);
  const body = rows.map((row) => line("td", (column) => column.cell(row)));
  return html("div.scrolls", html("table", html("thead", head), html("tbody", body)));
}

function card(title, value, remark) {
  return html(
    "div.card",
    html("div.label", title),
    html("div.value", value),
    html("div.aside", remark),
  );
}

function pairs(list) {
  return around(
    "dl",
    list.map(([name, value]) => html("div", html("dt", name), html("dd", value))),
  );
}

function optionList(options) {
  return options.map(([name, value]) => [
    html("span.option", html("span.aside", `${name} `), setting(value)),
    " ",
  ]);
}

function folded(title, content, open) {
  return fill(html("details"), open ? { open: "" } : {}, [html("summary", title), content]);
}

function showPage({ kind, title, description, facts, version, sections }) {
  document.title = `${title} · Sluice ${kind}`;
  const header = html(
    "header",
    html("div.label", `Sluice ${kind}`),
    html("h1", title),
    description && html("p", description),
    html("p.aside", facts.map((fact) => fact.replaceAll(" ", "\u00a0")).join("\u00a0· ")),
  );
  const footer = html("footer.aside", `Made by Sluice ${version}`);
  document.querySelector("main").replaceChildren(header, ...present(sections), footer);
  for (const frame of document.querySelectorAll(".drawing"))
    frame.scrollLeft = (frame.scrollWidth - frame.clientWidth) / 2;
}
