// All that one event says.

import { named } from "../access/names.js";
import { link, linkWith } from "../app/address.js";
import { may, session } from "../app/session.js";
import { eraseEventButton } from "../governance/erasure-of-event.js";
import { badge, button, facts, fill, h, section } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { copyButton, notice, region } from "../ui/states.js";
import { exactTime } from "../ui/times.js";
import { number } from "../ui/words.js";
import { neighbours } from "./around.js";
import { eventsLink } from "./filters.js";
import { eventStep, memberName, outcomeBadge, ownModule } from "./rows.js";
import { actionable, diff, filterable, tree } from "./values.js";

const [NEIGHBOURS, RELATED] = [4, 12];
const LONG_DESCRIPTION = 280;
const erasedMark = () => h("span.erased", "Erased");
const jump = (symbol, label, href) => h("a.button.small", { href }, icon(symbol), label);

function actorFacts(event) {
  const { actor = {}, erased } = event;
  const identity = (field, value) => value && (erased.includes("identity") ? erasedMark() : actionable(field, value));
  return facts([
    ["Id", actionable("actor", actor.id)],
    ["Name", memberName(event) || identity("actorName", actor.name)],
    ["E-mail", identity("email", actor.email)],
    ["Address", identity("ip", actor.ipAddress)],
    ["User agent", identity("userAgent", actor.userAgent)],
    ["Type", actionable("actorType", actor.type)],
  ]);
}

function profileLinks({ actor, erased }) {
  const ip = !erased.includes("identity") && actor.ipAddress;
  return h("div.actions", actor.id && jump("person", "About this actor", link("actor", { id: actor.id })), ip && jump("address", "About this address", link("address", { ip })));
}

const resourceFacts = (resource) =>
  facts([
    ["Id", actionable("resource", resource.id)],
    ["Name", actionable("resourceName", resource.name)],
    ["Type", actionable("resourceType", resource.type)],
  ]);

const recordFacts = (event) =>
  facts([
    ["Event id", filterable("id", event.id)],
    ["Correlation", actionable("correlation", event.correlationId)],
    ["Parent", event.parentEventId && h("a", { href: linkWith({ event: event.parentEventId }) }, event.parentEventId)],
    ["Tags", event.tags.map((tag) => [filterable("tag", tag, badge("info", tag)), " "])],
    ["Class", actionable("classification", event.dataClassification)],
    ["Received", exactTime(event.receivedAt)],
    ["Sent by", actionable("submittedBy", event.submittedBy, named(event.submittedBy))],
    ["Origin", event.provenance && tree(event.provenance)],
    ["Entry", number(event.sequence)],
    ["Hash", h("code", event.contentHash)],
  ]);

/** The section with the event among its neighbours that match the filter, or null if it has none. */
async function among(title, event, filter, limit, signal) {
  const { earlier, later } = await neighbours(event.id, filter, limit, signal);
  if (!earlier.items.length && !later.items.length) return null;
  const steps = [...earlier.items.toReversed(), event, ...later.items].map((step) => eventStep(step, step === event ? null : event.timestamp));
  const more = (earlier.hasMore || later.hasMore) && h("a", { href: link("events", { ...filter, around: event.id, sort: "time" }) }, "More before and after");
  return section(title, h("div.stack", h("ol.steps", steps), more));
}

/** The others with its correlation id. Where there are none, as with most request ids, what its actor did meanwhile. */
function related(event, pageSignal) {
  const [{ correlationId, actor }, modules] = [event, ownModule(event)];
  const box = region(pageSignal, "div.related");
  box.load(
    async (signal) =>
      (correlationId && (await among("Related events", event, { correlationId, modules }, RELATED, signal))) ||
      (actor?.id && among("This actor, before and after", event, { actorId: actor.id, modules }, NEIGHBOURS, signal)),
  );
  return box.element;
}

/** A long one starts folded, so that it pushes nothing else out of sight. */
function description(text) {
  const isLong = text.length > LONG_DESCRIPTION;
  const paragraph = h("p.description", { dir: "auto", class: isLong && "folded" }, filterable("description", text));
  const toggle = button("Show all", () => fill(toggle, paragraph.classList.toggle("folded") ? "Show all" : "Show less"), "quiet small");
  return h("div", paragraph, isLong && toggle);
}

function rawJson(event) {
  const text = h("pre");
  const json = () => JSON.stringify(event, null, 2);
  const content = h("div.stack", h("div", copyButton("Copy JSON", json)), text);
  return h("details.section", { ontoggle: () => fill(text, json()) }, h("summary", "JSON"), content);
}

export function eventDetail(event, proof, signal) {
  const { actor, resource, erased, correlationId } = event;
  const modules = ownModule(event);
  return [
    h(
      "div.stack.lead",
      h("h2", h("span.muted", filterable("module", event.module)), " ", filterable("action", event.action)),
      h(
        "div.chips",
        filterable("severity", event.severity, badge(event.severity, event.severity)),
        filterable("outcome", event.outcome, outcomeBadge(event.outcome)),
        exactTime(event.timestamp),
      ),
    ),
    proof,
    event.description && description(event.description),
    event.withheld?.length > 0 && notice("info", "This is the record of a legal hold. Its reason and conditions are shown only to administrators."),
    erased.length > 0 && notice("info", `This event’s ${erased.join(" and ")} ${erased.length > 1 ? "were" : "was"} erased.`),
    h(
      "div.actions",
      jump("around", "Around this event", link("events", { around: event.id, sort: "time", modules, event: event.id })),
      actor?.id && jump("person", "Actor’s history", link("events", { actorId: actor.id, modules })),
      correlationId && !session.embedded && jump("timeline", "Timeline", link("timeline", { correlation: correlationId })),
      may("oversee") && jump("access-log", "Who read this", eventsLink({ resource: event.id, resourceType: "event" }, { modules: "timeline.access" })),
      !session.embedded && copyButton("Copy link", () => location.href),
      eraseEventButton(event, () => dispatchEvent(new Event("erased")), signal),
    ),
    event.diff && section("Changes", diff(event.diff)),
    actor && section("Actor", actorFacts(event), !session.embedded && profileLinks(event)),
    resource && section("Resource", resourceFacts(resource)),
    event.note && section("Note", h("p", erased.includes("identity") ? erasedMark() : event.note)),
    erased.includes("content") && section("Details", h("p", erasedMark())),
    event.details && section("Details", tree(event.details, { keys: ["details"] })),
    related(event, signal),
    section("Record", recordFacts(event)),
    rawJson(event),
  ];
}

export const purgedDetail = ({ link: kept, contentHash }, proof) => [
  h("div.stack.lead", h("h2", "Purged event"), h("p.muted", "Its retention period ended. Only its link in the chain is kept.")),
  proof,
  facts([
    ["Time", exactTime(kept.timestamp)],
    ["Class", kept.classification],
    ["Entry", number(kept.sequence)],
    ["Hash", h("code", contentHash)],
  ]),
];
