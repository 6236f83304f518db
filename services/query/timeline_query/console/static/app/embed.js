// The read-only events view for a frame. Its token stays in memory, and the framing page renews it.

import { eventsPage } from "../events/page.js";
import { eventPane } from "../events/pane.js";
import { h } from "../ui/dom.js";
import { TOO_OLD, empty, failure } from "../ui/states.js";
import { current, link, take } from "./address.js";
import { credential } from "./api.js";
import { supported } from "./json.js";
import { listenToKeys } from "./keyboard.js";
import { apply } from "./preferences.js";
import { session, signIn } from "./session.js";

let parts = [];
let leaving = new AbortController();
let lastView = {};

function clear() {
  leaving.abort();
  leaving = new AbortController();
  parts = [];
}

function update() {
  for (const part of parts) part.update(current().params);
}

function refused() {
  clear();
  document.body.replaceChildren(empty("holds", "This view is not signed in", "Reload the page to go on."));
  parent.postMessage({ type: "timeline:token-needed" }, "*");
}

async function enter(token) {
  try {
    await signIn(token);
  } catch (problem) {
    if (problem.status === 401) return;
    clear();
    return document.body.replaceChildren(failure(problem, () => enter(token)));
  }
  clear();
  parts = [eventsPage(leaving.signal), eventPane(leaving.signal)];
  document.body.replaceChildren(h("div.shell.embedded", h("main", parts[0].element), parts[1].element));
  update();
}

function follow() {
  const { token, ...look } = take("token", "theme", "zone");
  apply(look);
  // A token that comes alone is a renewal, and keeps the view.
  if (token && !Object.keys(current().params).length) history.replaceState(null, "", link("events", lastView));
  lastView = current().params;
  if (token || !parts.length) enter(token ?? credential.token);
  else update();
}

if (supported) {
  session.embedded = true;
  credential.onRefused = refused;
  listenToKeys();
  addEventListener("hashchange", follow);
  follow();
} else {
  document.body.replaceChildren(TOO_OLD);
}
