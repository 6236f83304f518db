// What an erasure or its preview answered: the verdict, the figures, what stays, and the events that change.

import { link } from "../app/address.js";
import { get } from "../app/api.js";
import { may } from "../app/session.js";
import { tree } from "../events/values.js";
import { badge, facts, h, section, table } from "../ui/dom.js";
import { notice, region } from "../ui/states.js";
import { counted, number, spans } from "../ui/words.js";

const PLACES = {
  exports: ["stored export"],
  baselines: ["baseline record"],
  alertMessages: ["alert message"],
  apiKeys: ["key name"],
  sessions: ["session"],
  people: ["member’s name", "members’ names"],
};

const heldCount = (answer) => answer.held + (answer.timelineEventsHeld ?? 0) + (answer.messagesHeld ?? 0);
const elsewhereOf = (answer) => Object.entries(answer.elsewhere ?? {});
const goneCount = (answer) => elsewhereOf(answer).reduce((sum, [, count]) => sum + count, answer.erased + (answer.timelineEvents ?? 0) + answer.messages);
const damagedOf = (answer) => [...answer.damaged, ...(answer.timelineEventsDamaged ?? [])];

/** Whether an erasure would change anything, at once or when a hold ends. */
export const hasWork = (answer) => goneCount(answer) + heldCount(answer) > 0;

/** Says whether the person is gone. Only the server's check afterwards can say that they are. */
export function verdict(actor, answer, { isOfEvent = false } = {}) {
  if (answer.complete && isOfEvent) return notice("good", h("strong", `The content of ${actor} is erased.`));
  if (answer.complete) return notice("good", h("strong", `The erasure of ${actor} is complete.`), " A check afterwards found nothing of them.");
  const [held, damaged] = [heldCount(answer), damagedOf(answer).length];
  const reasons = [
    held > 0 && `a legal hold keeps ${counted(held, "item")} until it ends`,
    answer.remaining.length > 0 && "some fields stay",
    damaged > 0 && `${counted(damaged, "event")} failed verification`,
    answer.notSearched?.length > 0 && "not everything could be looked for",
  ].filter(Boolean);
  const title = goneCount(answer) ? `The erasure of ${actor} is not complete` : `Nothing of ${actor} was erased`;
  return notice("warning", h("strong", `${title}:`), ` ${reasons.join("; ") || "it was not checked afterwards"}.`);
}

const delivered = ({ id, kind, sends, certain }) => h("p", `The ${kind} destination `, h("code", id), ` ${certain ? "got" : "may have got"} their ${sends}.`);

export function figures(answer) {
  const figure = (count, label) => h("div", h("strong", number(count)), h("span.muted", label));
  const elsewhere = elsewhereOf(answer).map(([place, count]) => (PLACES[place] ? counted(count, ...PLACES[place]) : `${number(count)} in ${place}`));
  const held = [counted(answer.held, "entry", "entries"), counted(answer.timelineEventsHeld ?? 0, "timeline event"), counted(answer.messagesHeld ?? 0, "waiting message")];
  const damaged = damagedOf(answer);
  const gaps = (answer.notSearched ?? []).map((gap) => h("p", gap.detail));
  return [
    h(
      "div.figures",
      figure(answer.erased, answer.dryRun ? "entries to erase" : "entries erased"),
      figure(heldCount(answer), "kept by a hold, for now"),
      figure(answer.timelineEvents ?? 0, "timeline events"),
      figure(answer.messages, "waiting messages"),
    ),
    answer.identity + answer.content > 0 &&
      h(
        "p.hint",
        `Of the entries that match (${spans(answer.sequences)}${answer.sequences.length < 100 ? "" : ", …"}), ${number(answer.identity)} lose their identity and ${number(answer.content)} their content.`,
      ),
    answer.purged > 0 && h("p.hint", `Purged entirely, because the header names the person: ${counted(answer.purged, "entry", "entries")}.`),
    heldCount(answer) > 0 && h("p.hint", `Erased when their holds end: ${held.join(", ")}.`),
    elsewhere.length > 0 && h("p.hint", `${answer.dryRun ? "Also to go" : "Also gone"}: ${elsewhere.join(", ")}.`),
    gaps.length > 0 && notice("warning", h("strong", "Not searched"), gaps),
    answer.destinations?.length > 0 && notice("warning", h("strong", "Copies were delivered, and erasure does not reach them"), answer.destinations.map(delivered)),
    damaged.length > 0 && notice("bad", `These fail verification, and stay as evidence: ${damaged.join(", ")}.`),
  ];
}

function where({ field, count, sequences, ids = [] }) {
  const isEntry = !field.startsWith("timeline") && may("read");
  const toEntry = (sequence) => h("a", { href: link("events", { fromSequence: sequence, toSequence: sequence }) }, sequence);
  const shown = [...sequences.map((sequence) => (isEntry ? toEntry(sequence) : sequence)), ...ids.map((id) => h("code", id))];
  return [shown.map((item, at) => [at > 0 && ", ", item]), shown.length < count && (shown.length ? ", …" : "–")];
}

function staying({ remaining }) {
  const cells = (left) => [h("code.unbroken", left.field), number(left.count), where(left), left.detail];
  return remaining.length > 0 && section("What stays", table(["Field", "Items", "Where", "Why"], remaining.map(cells)));
}

/** An event's value of a field that an erasure names, such as `actor.email`. */
function fieldValue(event, field) {
  if (field === "header") return "The whole event goes. Its time and its place in the log stay.";
  const [outer, inner] = field === "resourceName" ? ["resource", "name"] : field.split(".");
  const value = inner ? event[outer]?.[inner] : event[outer];
  return typeof value === "string" ? value : value && tree(value);
}

/** The answer has only sequences and the names of fields, so an entry's values are read when it is opened. */
function entryValues({ sequence, loses }, title, signal) {
  const values = region(signal);
  const read = async (signal) => {
    const range = { fromSequence: sequence, toSequence: sequence };
    const modules = loses.includes("note") ? "_system" : null;
    const [event] = (await get("audit/events", { ...range, modules }, signal)).items;
    if (!event?.id) return h("p.muted", "The event is gone.");
    const name = h("a", { href: link("events", { event: event.id }) }, `${event.module} ${event.action}`);
    return facts([["Event", name], ...loses.map((field) => [field, fieldValue(event, field)])]);
  };
  return h("details", { ontoggle: () => values.show(sequence, read) }, h("summary", title), values.element);
}

function changing(answer, signal) {
  const names = (fields) => fields.map((field, at) => [at > 0 && ", ", h("code.whole", field)]);
  const cells = (entry) => {
    const besides = entry.loses.filter((field) => !entry.matches.includes(field));
    const title = [`Entry ${entry.sequence} `, entry.held && badge("warning", "held")];
    return [may("read") ? entryValues(entry, title, signal) : title, entry.matches.length ? names(entry.matches) : "It is about them", besides.length ? names(besides) : "–"];
  };
  if (!answer.entries?.length) return null;
  const total = answer.held + (answer.dryRun ? answer.erased : 0);
  const hint = `Only whole layers can be erased, so one match takes all that is in its layer.${total > answer.entries.length ? ` These are the first ${answer.entries.length}.` : ""}`;
  const title = answer.dryRun ? "The events that change" : "The events that are held";
  return section(title, h("p.hint", hint), table(["Event", "Names the person in", "Goes with it"], answer.entries.map(cells)));
}

export const particulars = (answer, signal) => [staying(answer), changing(answer, signal)];
