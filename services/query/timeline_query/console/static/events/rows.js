// Events as rows of a table, and as steps of a story.

import { named } from "../access/names.js";
import { change, current, linkWith } from "../app/address.js";
import { isBranch } from "../app/json.js";
import { labelOf, namesIn, valuesIn } from "../search/fields.js";
import { badge, h } from "../ui/dom.js";
import { menuButton } from "../ui/menu.js";
import { bothEnds, shortened, split } from "../ui/names.js";
import { milliseconds, shortTime, timeText, zoneName } from "../ui/times.js";
import { duration } from "../ui/words.js";
import { showTopValues, toggleColumn } from "./filters.js";

const LONGEST_CELL = 1000;
export const SEVERITIES = ["critical", "error", "warning", "info"];
const OUTCOME_TONES = { success: "good", failure: "bad", denied: "warning" };

export const outcomeBadge = (outcome) => outcome && badge(OUTCOME_TONES[outcome], outcome);
export const severityDot = (severity) => h("i.dot", { "data-tone": severity, role: "img", title: severity });

export { shortened };

/** The module of one of Timeline's own events, which are found only where that is named. Null for any other event. */
export const ownModule = ({ module }) => (["_system", "timeline.access"].includes(module) ? module : null);

/** In Timeline's own events, an actor that has no name is a member or an API key, whose name can be looked up. */
export function memberName(event) {
  const { id, email, name, type } = event.actor ?? {};
  return ownModule(event) && !name && type !== "viewer" && named(id ?? (!event.erased.includes("identity") && email));
}

const actorName = (event) => memberName(event) || (!event.erased.includes("identity") && event.actor?.name) || split(event.actor?.id).name;
const dotted = (...parts) => parts.filter(Boolean).map((part, at) => [at > 0 && " · ", part]);

/** Its address is made when it is used, because the filter may have changed since it was drawn. */
function opener(event, ...content) {
  const href = () => linkWith({ event: event.id });
  const refresh = ({ currentTarget }) => (currentTarget.href = href());
  const marks = { "data-row": true, "data-event": event.id, "data-key": event.sequence };
  const isOpen = current().params.event === event.id && "true";
  return h("a", { href: href(), onclick: refresh, onpointerdown: refresh, "aria-current": isOpen, ...marks }, content);
}

/** A name with both its ends, over the `notes`, which take a line each where they do not fit on one. */
function nameCell(kind, name, id, ...notes) {
  const below = notes.filter((note) => note && note.length !== 0).map((note) => h("span.clip", note));
  return h("td", { class: kind, title: id }, name && (name instanceof Node ? h("div.clip", name) : bothEnds(name)), below.length > 0 && h("div.notes.muted", below));
}

function valueCell(event, field) {
  const text = valuesIn(event, field)
    .map((value) => (isBranch(value) ? JSON.stringify(value) : String(value)))
    .join(", ");
  return h("td.extra", { title: text.slice(0, LONGEST_CELL), "data-label": labelOf(field) }, text ? bothEnds(text.slice(0, LONGEST_CELL)) : h("span.muted", "–"));
}

const columnMenu = (field) =>
  menuButton(`Actions for the column ${field}`, () => [
    { symbol: "counts", label: "Top values", run: () => showTopValues(field) },
    { symbol: "close", label: "Remove the column", run: () => toggleColumn(field) },
  ]);

function eventRow(event, fields, mark) {
  if (event.damaged) return h("tr.damaged", h("td", { colspan: 5 + fields.length }, badge("bad", "Damaged"), " ", event.detail));
  const { actor, resource, erased } = event;
  const [day, clock, offset] = timeText(event.timestamp).split(" ");
  const onclick = ({ target }) => target.closest("a") || String(getSelection()) || change({ event: event.id });
  const what = opener(event, h("span.clip.muted", event.module), " ", h("strong.clip", event.action));
  const origin = erased.includes("identity") ? h("em", "identity erased") : (actor?.ipAddress ?? actor?.type);
  const story = erased.includes("content") ? h("em", "content erased") : shortened(event.description);
  return h(
    "tr",
    { onclick, class: mark },
    h("td.when", severityDot(event.severity), h("time", { datetime: event.timestamp }, h("div", clock), h("div.muted", day), offset && h("div.muted", offset))),
    h("td.what", { title: event.description }, what, story && h("div.clip.muted", { dir: "auto" }, story)),
    nameCell("who", actorName(event), actor?.id, origin, split(actor?.id).scope),
    nameCell("which", resource?.name ?? split(resource?.id).name, resource?.id, dotted(split(resource?.id).scope, resource?.type)),
    fields.map((field) => valueCell(event, field)),
    h("td.how", outcomeBadge(event.outcome)),
  );
}

/** The address names any further columns. `fresh` events have just arrived, and the `anchor` stands out. */
export function eventTable(events, { fresh = [], anchor = null } = {}) {
  const fields = namesIn(current().params.columns);
  const heading = (kind, ...content) => h("th", { class: kind, scope: "col" }, content);
  const extra = (field) => heading("extra", h("div", { title: field }, bothEnds(labelOf(field)), columnMenu(field)));
  const headings = [
    heading("when", `Time (${zoneName()})`),
    heading("what", "Event"),
    heading("who", "Actor"),
    heading("which", "Resource"),
    fields.map(extra),
    heading("how", "Outcome"),
  ];
  const markOf = (event) => (event === anchor ? "anchor" : fresh.includes(event) && "fresh");
  const rows = events.map((event) => eventRow(event, fields, markOf(event)));
  const table = h("table.events", h("thead", h("tr", headings)), h("tbody", rows));
  table.style.setProperty("--extra", fields.length);
  return h("div.wide", table);
}

/** One step of a list that is in the order of time. `origin` is the time that it is measured from. */
export function eventStep(event, origin) {
  if (event.damaged) return h("li", badge("bad", "Damaged"), " ", event.detail);
  if (event.purged) return h("li.muted", `Entry ${event.sequence} has been purged.`);
  const apart = origin ? milliseconds(event.timestamp) - milliseconds(origin) : 0;
  const about = dotted(actorName(event), shortened(event.description ?? event.resource?.id));
  return h(
    "li",
    opener(
      event,
      severityDot(event.severity),
      h("span.clip", h("span.muted", event.module), " ", h("strong", event.action)),
      h("span.end", outcomeBadge(event.outcome)),
      h("span.clip.muted.about", about),
      h("span.end.muted", apart ? `${apart < 0 ? "−" : "+"}${duration(Math.abs(apart))}` : shortTime(event.timestamp)),
    ),
  );
}
