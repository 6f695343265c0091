// Coming and going: accounts, the API key, and whose desk is shown.

import { call, caller } from "./api.js";
import { closeAsking, openAsking, readsText } from "./asking.js";
import { closeDesk, openDesk } from "./desk.js";
import { $, announce, reporting } from "./dom.js";

let asking = false; // whether the model ranks candidates for a text, rather than for a history

function comeIn(name) {
  for (const form of document.forms) form.reset();
  $("door").hidden = true;
  $("who").hidden = false;
  $("name").textContent = name;
}

async function showUser(id) {
  caller.user = id;
  await (asking ? openAsking() : openDesk());
}

async function showDoor() {
  caller.secret = caller.user = null;
  sessionStorage.removeItem("token");
  closeAsking();
  await closeDesk();
  $("name").textContent = "";
  $("who").hidden = $("user-form").hidden = true;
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
  caller.secret = session.token;
  sessionStorage.setItem("token", session.token);
  comeIn(session.name);
  await showUser(session.user);
  if (!asking) $("search").focus();
}

async function useKey() {
  caller.secret = $("key").value.trim();
  if (!(await askSession()).key) {
    await showDoor();
    throw new Error("that is a user's token, not the API key");
  }
  comeIn("Operator");
  if (asking) return openAsking();
  $("user-form").hidden = false;
  $("user").focus();
}

async function lookAtUser() {
  await showUser($("user").value);
  announce(`Showing the history and recommendations of ${caller.user}.`);
}

async function logOut() {
  if (sessionStorage.getItem("token")) await call("DELETE", "session");
  await showDoor();
}

async function start() {
  const model = await call("GET", "model");
  asking = readsText(model);
  if (asking) $("operator").querySelector("summary").textContent = "Come in with the API key";
  if (asking) $("account-purpose").textContent = "Say what you want, and see which items suit it.";
  const size = `${model.items.toLocaleString("en")} ${model.located ? "places" : "items"}`;
  $("model").textContent = `${model.kind} model · ${size}`;
  if (!caller.secret) return showDoor();
  const session = await askSession();
  comeIn(session.name);
  await showUser(session.user);
}

caller.onRejected = showDoor;
$("account").addEventListener("submit", reporting(logIn));
$("key-form").addEventListener("submit", reporting(useKey));
$("user-form").addEventListener("submit", reporting(lookAtUser));
$("leave").addEventListener("click", reporting(logOut));
reporting(start)();
