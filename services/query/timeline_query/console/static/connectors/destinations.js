// The page of destinations: where alerts and events are sent.

import { link } from "../app/address.js";
import { call } from "../app/api.js";
import { KINDS } from "../app/kinds.js";
import { ask } from "../ui/dialog.js";
import { button, h } from "../ui/dom.js";
import { field, input } from "../ui/forms.js";
import { emptyCard } from "../ui/states.js";
import { shortTime } from "../ui/times.js";
import { counted, number } from "../ui/words.js";
import { routeOf } from "./form.js";
import { connectorsPage } from "./list.js";

const ROLE = { noun: "destination", plural: "destinations" };

const describe = ({ kind, sends, search, minSeverity }) => [
  `${KINDS.destinations[kind].label}: ${sends}`,
  minSeverity && `, ${minSeverity} or worse`,
  search && [" that match ", h("code", search)],
];

function progress({ id, sends, status: { behind, deliveredThrough, skipped, withheld, lastSuccessAt } }) {
  const records = link("events", { modules: "_system", resourceId: id, search: "action:skip_delivery" });
  return [
    behind ? `${counted(behind, ...(sends === "events" ? ["entry", "entries"] : ["change"]))} behind` : "Up to date",
    sends === "events" && h("div.muted", `Through entry ${number(deliveredThrough)}`),
    h("div.muted", lastSuccessAt ? ["Last sent ", shortTime(lastSuccessAt)] : "Nothing sent yet"),
    skipped > 0 && h("div", h("a", { href: records }, `${number(skipped)} passed over`)),
    withheld > 0 && h("div", h("a", { href: link("alerts", { historical: "true" }) }, `${counted(withheld, "historical alert")} withheld`)),
  ];
}

function resendButton(destination, reload) {
  const { name, sends, status } = destination;
  const about = `Everything from there on is sent again, as new messages. It has come to ${number(status.deliveredThrough)}.`;
  const from = input("from", 1, { type: "number", min: 1, max: status.deliveredThrough + 1, required: true });
  const content = field(sends === "events" ? "From entry" : "From change number", from, about);
  const submit = (values) => call("POST", `${routeOf(ROLE, destination)}/resend`, { body: { from: Number(values.from) } }).then(reload);
  return button("Send again", () => ask(`Send to ${name} again`, content, "Send again", submit), "quiet small", { "data-key": `resend ${destination.id}` });
}

export const destinationsPage = (pageSignal) =>
  connectorsPage(pageSignal, ROLE, {
    title: "Destinations",
    about: "Where alerts and events are sent. Erasure does not reach what was delivered.",
    none: emptyCard("destinations", "Alerts reach nobody yet", "Send them to a chat, a pager or a mailbox, and events to a SIEM or an archive."),
    describe,
    progress,
    further: resendButton,
  });
