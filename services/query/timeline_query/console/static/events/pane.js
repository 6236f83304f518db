// The pane that shows the event named in the address, with its proof.

import { change } from "../app/address.js";
import { get, path } from "../app/api.js";
import { fetchProof } from "../proof/entries.js";
import { proveEvent } from "../proof/events.js";
import { failedProof, isBreak, passedProof } from "../proof/verdict.js";
import { button, fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { region } from "../ui/states.js";
import { eventDetail, purgedDetail } from "./detail.js";

/** A purged event comes as its link. */
export const fetchEvent = (id, signal) => get(path`audit/events/${id}`, {}, signal).catch((error) => (error.code === "event_purged" ? error.body : Promise.reject(error)));

async function render(id, signal) {
  const claim = await fetchProof(id, signal, { checkRows: true }).catch((error) => error);
  const event = await fetchEvent(id, signal).catch((error) => (isBreak(error) ? error : Promise.reject(error)));
  if (event instanceof Error) return failedProof(event);
  const proof = region(signal, "div.proof");
  proof.load(async () => (claim instanceof Error ? failedProof(claim) : proveEvent(id, claim, event, signal).then(passedProof, failedProof)));
  return event.purged ? purgedDetail(event, proof.element) : eventDetail(event, proof.element, signal);
}

export function eventPane(pageSignal) {
  const body = region(pageSignal, "div.body");
  const close = button(icon("close"), () => change({ event: null }), "quiet square close", { title: "Close the event" });
  const element = h("aside.pane", { "aria-label": "Event", tabindex: -1, hidden: true }, close, body.element);
  let shown;

  function update({ event: id = undefined }) {
    if (id === shown) return;
    const rows = [...document.querySelectorAll("main [data-event]")];
    for (const row of rows) row.ariaCurrent = row.dataset.event === id ? "true" : null;
    if (!id && element.contains(document.activeElement)) rows.find((row) => row.dataset.event === shown)?.focus();
    shown = id;
    element.hidden = !id;
    fill(body.element);
    body.load(async (signal) => id && render(id, signal));
    if (id) element.focus();
  }

  addEventListener("erased", () => shown && body.load((signal) => render(shown, signal)), { signal: pageSignal });
  return { element, update };
}
