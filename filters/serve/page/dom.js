// Names come from users and their data, so they only ever become text nodes.

export const $ = (id) => document.getElementById(id);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

export const reporting = (work) => async (event) => {
  event?.preventDefault?.();
  $("trouble").textContent = "";
  try {
    await work(event);
  } catch (error) {
    $("trouble").textContent = error.message;
  }
};

// `label` is for a screen reader, where the text alone would not say enough.
export function button(className, text, label, work) {
  const made = element("button", className, text);
  made.type = "button";
  if (label) made.setAttribute("aria-label", label);
  made.addEventListener("click", reporting(work));
  return made;
}

// For a screen reader, and for a phone, where the list that changed may be out of sight.
export const announce = (text) => $("news").replaceChildren(element("span", "", text));

export const nameOf = (entry) => entry.name || entry.item;
export const counted = (count, thing) => `${count} ${thing}${count === 1 ? "" : "s"}`;
export const isCoordinate = (name) => name === "latitude" || name === "longitude";

export const traits = (entry) =>
  Object.entries(entry.attributes ?? {})
    .filter(([name, value]) => value !== null && !isCoordinate(name))
    .map(([, value]) => value)
    .slice(0, 2)
    .join(" · ");

export function length(kilometres) {
  if (kilometres < 1) return `${Math.round(kilometres * 1000)} m`;
  return `${kilometres.toLocaleString("en", { maximumFractionDigits: kilometres < 100 ? 1 : 0 })} km`;
}

// Each row is an <li>. Keeps the keyboard at the same place in the list.
export function fill(id, rows, otherwise) {
  const list = $(id);
  const place = [...list.children].findIndex((row) => row.contains(document.activeElement));
  const kind = document.activeElement?.matches(".title") ? "button" : "button:not(.title)";
  list.replaceChildren(...rows);
  const next = list.children[Math.min(place, rows.length - 1)]?.querySelector(kind);
  if (place >= 0) (next ?? $(otherwise))?.focus({ preventScroll: true });
}
