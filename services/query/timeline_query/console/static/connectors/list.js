// The page that lists a tenant's sources or destinations, and keeps their states current.

import { call, get } from "../app/api.js";
import { loadKinds } from "../app/kinds.js";
import { ask } from "../ui/dialog.js";
import { badge, button, h, heading, table } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { action, region } from "../ui/states.js";
import { shortTime } from "../ui/times.js";
import { chooseKind, definitionOf, edit, listRoute, routeOf, saverOf, test } from "./form.js";

const TONES = { ok: "good", retrying: "bad", failed: "bad", paused: "info", unserved: "warning" };
const REFRESH_MILLISECONDS = 3000;

function state({ state: name, lastError, failingSince, nextTryAt }) {
  return [
    badge(TONES[name], name),
    name === "unserved" && h("div.muted", "No connectors worker is running. Ask the operator to start one."),
    lastError && h("div", { dir: "auto" }, lastError),
    lastError && h("div.muted", "Since ", shortTime(failingSince), nextTryAt && [". Next try at ", shortTime(nextTryAt)]),
  ];
}

function actions(role, connector, reload, further) {
  const { name, enabled } = connector;
  const route = routeOf(role, connector);
  // The row's other buttons can be pressed before the list is loaded again, so they get the saved version at once.
  const keep = (saved) => Object.assign(connector, saved);
  const toggle = () =>
    call("PUT", route, { body: { ...definitionOf(connector), enabled: !enabled }, etag: connector.etag })
      .then(keep)
      .finally(reload);
  const warning = h("p", `Its secret is deleted, and a new ${role.noun} would not go on from where this one is.`);
  function remove() {
    const save = saverOf(role, connector);
    ask(`Remove ${name}?`, warning, "Remove", () => save(({ etag }) => call("DELETE", route, { etag })).finally(reload), { kind: "danger" });
  }
  const key = (what) => ({ "data-key": `${what} ${connector.id}` });
  return h(
    "div.actions.wrapping",
    button("Test", () => test(role, connector, reload), "small", { "data-row": true, ...key("test") }),
    button("Edit", () => edit(role, connector.kind, connector, reload), "small", key("edit")),
    action(enabled ? "Pause" : "Resume", toggle, "small", key("pause")),
    further?.(connector, reload),
    button("Remove", remove, "quiet small", key("remove")),
  );
}

/** `describe` and `progress` give a connector's first and third cell, and `further` its role's own buttons. */
export function connectorsPage(pageSignal, role, { title, about, none, describe, progress, further = null, headingActions = null }) {
  const list = region(pageSignal, "div.connectors");
  const cells = (connector) => [
    [h("strong", { dir: "auto" }, connector.name), h("div.muted", describe(connector))],
    state(connector.status),
    progress(connector),
    actions(role, connector, reload, further),
  ];
  async function render(signal) {
    const [{ items }] = await Promise.all([get(listRoute(role), {}, signal), loadKinds(signal)]);
    return items.length ? table(["Name", "State", "Progress", ""], items.map(cells)) : none;
  }
  const reload = () => list.load(render, { quietly: true });
  // An open dialog gives the focus back to its button, so that button must stay. So must a row whose change is being saved.
  const timer = setInterval(() => document.hidden || document.querySelector("dialog, .connectors [aria-disabled]") || reload(), REFRESH_MILLISECONDS);
  pageSignal.addEventListener("abort", () => clearInterval(timer));
  reload();
  const add = action([icon("plus"), `Add a ${role.noun}`], () => chooseKind(role, reload), "primary");
  return { element: h("div.page.narrow", heading(title, about, headingActions, add), list.element) };
}
