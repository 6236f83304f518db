// The page that places, lists and releases legal holds.

import { named } from "../access/names.js";
import { link } from "../app/address.js";
import { call, path } from "../app/api.js";
import { given } from "../app/json.js";
import { may } from "../app/session.js";
import { fixedChips } from "../events/chips.js";
import { ask } from "../ui/dialog.js";
import { badge, button, h, heading } from "../ui/dom.js";
import { field, fieldError, input, pair, timeField } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { pagedTable } from "../ui/paged.js";
import { emptyCard, notice, region } from "../ui/states.js";
import { endOfSecond, fromWallClock, shortTime } from "../ui/times.js";
import { counted, spans } from "../ui/words.js";
import { withPreview } from "./live-preview.js";

const coversNothing = ({ events, timelineEvents }) => events + timelineEvents === 0;

const inWords = ({ events, timelineEvents, exact }) =>
  `${exact ? "" : "at least "}${counted(events, "event")}${timelineEvents ? ` and ${counted(timelineEvents, "timeline event")}` : ""}`;

const isBackward = ({ start, end }) => Boolean(start && end) && Date.parse(fromWallClock(start)) > Date.parse(endOfSecond(end));

function scopeOf({ actorId, resourceId, correlationId, start, end }) {
  const ids = { actorId: actorId.trim(), resourceId: resourceId.trim(), correlationId: correlationId.trim() };
  return given({ ...ids, startDate: fromWallClock(start), endDate: endOfSecond(end) });
}

async function preview(values, signal) {
  if (isBackward(values)) return notice("warning", "It covers nothing, because To is before From.");
  const covers = await call("POST", "audit/holds/preview", { body: scopeOf(values), signal });
  if (coversNothing(covers)) return notice("warning", "It covers no stored event. Check the ids: only future events can match.");
  return notice("info", `It covers ${inWords(covers)} today.`);
}

function placeHold(reload, pageSignal) {
  const fields = [
    h("p.hint", "It covers past and future events that meet all of the conditions below. With none, it covers everything."),
    pair(field("Actor id", input("actorId")), field("Resource id", input("resourceId"))),
    field("Correlation id", input("correlationId")),
    pair(timeField("From", "start"), timeField("To", "end")),
  ];
  const content = [field("Reason", h("textarea", { name: "reason", rows: 2, required: true })), withPreview(fields, pageSignal, preview)];
  async function submit(values) {
    if (isBackward(values)) throw fieldError("end", "The range ends before it starts");
    await call("POST", "audit/holds", { body: { ...scopeOf(values), reason: values.reason } });
    reload();
  }
  ask("Place a legal hold", content, "Place hold", submit);
}

/** How much a hold covers, as a link to those events. A filter has one range of entries, so each gets its own link. */
function stored({ covers, ranges, actorId, resourceId, correlationId, startDate, endDate }) {
  if (covers && coversNothing(covers)) return badge("warning", "no stored event");
  const words = covers ? inWords(covers) : "Not counted";
  if (!may("read")) return words;
  const toEvents = (text, [fromSequence, toSequence] = []) =>
    h("a", { href: link("events", given({ actorId, resourceId, correlationId, startDate, endDate, fromSequence, toSequence })) }, text);
  if (!(ranges?.length > 1)) return toEvents(words, ranges?.[0]);
  const links = ranges.map((range) => toEvents(spans([range]), range));
  return [words, h("div.chips", links)];
}

/** A hold's conditions. Its ids are shown whole, over several lines if need be, because their ends often tell them apart. */
function conditions({ actorId, resourceId, correlationId, startDate, endDate, ranges }) {
  const ids = Object.entries(given({ Actor: actorId, Resource: resourceId, Correlation: correlationId }));
  const bounds = given({ startDate, endDate, Entries: ranges && spans(ranges) });
  if (ids.length + Object.keys(bounds).length === 0) return "Everything";
  const line = ([label, id]) => h("div", h("span.muted", `${label} `), h("bdi", id));
  return h("div.stack.tight", ids.map(line), fixedChips(bounds));
}

function cells(hold, reload) {
  const warning = notice("warning", "Its events can then be purged, and any erasure that it held back is carried out.");
  const submit = () => call("DELETE", path`audit/holds/${hold.id}`).then(reload);
  const release = () => ask("Release this hold?", [h("p", hold.reason), warning], "Release hold", submit, { kind: "danger" });
  return [
    h("strong", hold.reason),
    conditions(hold),
    h("div.unbroken", stored(hold)),
    [shortTime(hold.createdAt), h("div.muted.unbroken", named(hold.createdBy))],
    h("div.actions", button("Release", release, "small", { "data-row": true })),
  ];
}

export function holdsPage(pageSignal) {
  const list = region(pageSignal);
  const columns = ["Reason", "Covers", "Today", "Placed", ""];
  const none = emptyCard("holds", "No holds in force", "Place one when litigation or an inquiry needs events kept.");
  const reload = () => list.load((signal) => pagedTable("audit/holds", signal, { columns, cells: (hold) => cells(hold, reload), none }));
  reload();
  const place = button([icon("plus"), "Place a hold"], () => placeHold(reload, pageSignal), "primary");
  return { element: h("div.page.narrow", heading("Legal holds", "Neither a purge nor an erasure removes a held event.", place), list.element) };
}
