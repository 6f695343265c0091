// What a person says beside their history: a profile, companions, and a point with a radius.
// The model decides which of them there are. The page keeps none of it, and nor does the server.

import { $, element, isCoordinate, reporting } from "./dom.js";

const FEW_ATTRIBUTES = 4; // more start folded away
const INPUT_TYPES = { text: "text", number: "number", integer: "number", time: "date" };

let readsPoint = false; // whether the model's profile has coordinates
let changed = async () => {};

function control(type, choices) {
  if (choices) {
    const options = choices.toSorted((a, b) => a.localeCompare(b, [], { numeric: true }));
    return element("select", "", new Option("", ""), ...options.map((it) => new Option(it, it)));
  }
  const step = type === "integer" ? "1" : "any";
  return Object.assign(element("input", ""), { type: INPUT_TYPES[type], step });
}

function attribute([name, type], choices) {
  const made = control(type, Object.hasOwn(choices, name) && choices[name]);
  made.dataset.attribute = name;
  return element("label", "", element("span", "attribute", name.replaceAll("_", " ")), made);
}

export function prepareTrip(model, onChange) {
  changed = onChange;
  const located = model.located > 0;
  readsPoint = located && "latitude" in model.profile && "longitude" in model.profile;
  const asked = Object.entries(model.profile).filter(
    ([name]) => name !== "companions" && !(readsPoint && isCoordinate(name)),
  );
  $("attributes").replaceChildren(...asked.map((each) => attribute(each, model.choices ?? {})));
  $("profile").hidden = !asked.length;
  $("profile").open = asked.length <= FEW_ATTRIBUTES;
  $("company").hidden = !("companions" in model.profile);
  $("whereabouts").hidden = !located;
  $("reach").hidden = true;
  $("trip-title").textContent = located ? "Your trip" : "About you";
  $("trip").hidden = $("profile").hidden && $("company").hidden && !located;
}

function point() {
  const text = $("point").value.trim();
  if (!text) return null;
  const numbers = text.split(/\s*,\s*|\s+/).map((part) => (part ? Number(part) : NaN));
  const [latitude, longitude] = numbers;
  if (numbers.length !== 2 || !(Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180))
    throw new Error("give the point as latitude and longitude in degrees, such as 37.57, 126.98");
  return { latitude, longitude };
}

// The fields of a request for recommendations.
export function tripFields() {
  const wrong = $("trip").querySelector("input:invalid");
  if (wrong) throw new Error(`${wrong.labels[0].innerText.trim()}: ${wrong.validationMessage}`);
  const given = [...$("attributes").querySelectorAll("input, select")].filter((it) => it.value);
  const value = (input) => (input.type === "number" ? input.valueAsNumber : input.value);
  const profile = Object.fromEntries(given.map((it) => [it.dataset.attribute, value(it)]));
  const at = point();
  $("reach").hidden = !at;
  return {
    profile: readsPoint ? { ...profile, ...at } : profile,
    ...($("companions").value && { companions: $("companions").valueAsNumber }),
    ...at,
    ...(at && $("radius").value && { radius_km: $("radius").valueAsNumber }),
  };
}

export async function movePoint(latitude, longitude) {
  $("point").value = `${+latitude.toFixed(6)}, ${+longitude.toFixed(6)}`;
  await changed();
}

async function clearPoint() {
  $("point").value = "";
  $("point").focus({ preventScroll: true });
  await changed();
}

$("trip").addEventListener("change", reporting(() => changed()));
$("trip").addEventListener("submit", (event) => event.preventDefault());
$("anywhere").addEventListener("click", reporting(clearPoint));
