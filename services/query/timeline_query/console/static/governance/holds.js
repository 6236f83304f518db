// Legal holds.

import { call, path } from "../app/api.js";
import { given } from "../app/json.js";
import { fixedChips } from "../events/chips.js";
import { ask } from "../ui/dialog.js";
import { button, h, heading } from "../ui/dom.js";
import { field, input, pair, timeField } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { pagedTable } from "../ui/paged.js";
import { empty, notice, region } from "../ui/states.js";
import { endOfSecond, fromWallClock, shortTime } from "../ui/times.js";
import { spans } from "../ui/words.js";

function placeHold(reload) {
  const content = [
    field("Reason", h("textarea", { name: "reason", rows: 2, required: true })),
    h("p.hint", "It covers past and future events that meet all of the conditions below. With none, it covers everything."),
    pair(field("Actor id", input("actorId")), field("Resource id", input("resourceId"))),
    field("Correlation id", input("correlationId")),
    pair(timeField("From", "start"), timeField("To", "end")),
  ];
  ask("Place a legal hold", content, "Place hold", ({ start, end, ...values }) => {
    const trimmed = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, value.trim()]));
    const body = given({ ...trimmed, startDate: fromWallClock(start), endDate: endOfSecond(end) });
    return call("POST", "audit/holds", { body }).then(reload);
  });
}

function cells(hold, reload) {
  const { actorId, resourceId, correlationId, startDate, endDate, ranges } = hold;
  const scope = given({ actorId, resourceId, correlationId, startDate, endDate, Entries: ranges && spans(ranges) });
  const warning = notice("warning", "Its events can then be purged, and any erasure that it held back is carried out.");
  const submit = () => call("DELETE", path`audit/holds/${hold.id}`).then(reload);
  const release = () => ask("Release this hold?", [h("p", hold.reason), warning], "Release hold", submit, { kind: "danger" });
  return [
    h("strong", hold.reason),
    Object.keys(scope).length ? fixedChips(scope) : "Everything",
    [shortTime(hold.createdAt), h("div.muted", hold.createdBy)],
    h("div.actions", button("Release", release, "small", { "data-row": true })),
  ];
}

export function holdsPage(pageSignal) {
  const list = region(pageSignal);
  const columns = ["Reason", "Covers", "Placed", ""];
  const none = h("div.card", empty("holds", "No holds in force", "Place one when litigation or an inquiry needs events kept."));
  const reload = () => list.load((signal) => pagedTable("audit/holds", signal, { columns, cells: (hold) => cells(hold, reload), none }));
  reload();
  const place = button([icon("plus"), "Place a hold"], () => placeHold(reload), "primary");
  return { element: h("div.page.narrow", heading("Legal holds", "Neither a purge nor an erasure removes a held event.", place), list.element) };
}
