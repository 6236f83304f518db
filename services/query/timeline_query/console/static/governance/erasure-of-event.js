// The button with which an admin erases one event's content, such as a secret that was logged.

import { call, path } from "../app/api.js";
import { may } from "../app/session.js";
import { ask } from "../ui/dialog.js";
import { button, h } from "../ui/dom.js";
import { field } from "../ui/forms.js";
import { notice, toast } from "../ui/states.js";
import { erasureResult } from "./jobs.js";

/** The dialog must not wait for ever, as it would while the broker is down. */
function throwIfFailing({ failing }) {
  if (failing) throw new Error(`${failing.detail} The erasure is not finished, and is tried again. Follow it on the Erasure page.`);
}

function askToErase(event, onErased, signal) {
  const content = [
    notice("bad", "Its description, details and diff go for good, and stored export files are deleted. Change a secret that was logged all the same."),
    field("Reason", h("textarea", { name: "reason", rows: 2, required: true }), "It goes into the log, so do not repeat the secret."),
  ];
  async function submit({ reason }) {
    const answer = await erasureResult(await call("POST", path`audit/events/${event.id}/erase`, { body: { reason } }), throwIfFailing, signal);
    if (answer.held) toast("warning", "A legal hold keeps the event. Its content is erased when the hold ends.");
    else if (!answer.complete) toast("bad", "The event fails verification, so it stays as evidence.");
    else if (answer.destinations.length) toast("warning", "Its content is erased. Destinations may have been sent a copy: erase it there too.");
    else toast("good", "Its content is erased.");
    onErased();
  }
  ask("Erase this event’s content?", content, "Erase for good", submit, { kind: "danger" });
}

/** The button, or nothing if the viewer may not erase or the event has no content that can go. */
export function eraseEventButton(event, onErased, signal) {
  const canGo = event.id && event.module !== "_system" && !event.erased?.includes("content");
  return may("administer") && canGo && button("Erase content…", () => askToErase(event, onErased, signal), "small");
}
