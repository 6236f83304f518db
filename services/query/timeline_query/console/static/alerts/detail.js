// One alert: what it says, what to do about it, and what the team has done.

import { named } from "../access/names.js";
import { change, link, linkWith } from "../app/address.js";
import { get, path } from "../app/api.js";
import { may } from "../app/session.js";
import { shortened } from "../events/rows.js";
import { tree } from "../events/values.js";
import { editRule } from "../rules/editor.js";
import { badge, button, facts, h, section } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { action, notice, region } from "../ui/states.js";
import { shortTime } from "../ui/times.js";
import { counted, number } from "../ui/words.js";
import { eventsBehind, eventsSince, sameActor, subjectsOf } from "./evidence.js";
import { ALERTS, assigneeMark, historicalBadge, statusBadge, techniqueLink, titleOf, verdictBadge } from "./labels.js";
import { askForMute, MUTES, muteNotice } from "./mutes.js";
import { noteForm, noteList } from "./notes.js";
import { triageButtons } from "./triage.js";

const NAMED = 5;
const CONNECTOR_PAGES = { destination: ["destinations", "Open Destinations"], source: ["sources", "Open Sources"] };

const jump = (symbol, label, href, kind = "small") => h("a.button", { href, class: kind }, icon(symbol), label);

function pageLinks(values, page, parameter) {
  const links = values.slice(0, NAMED).map((value) => h("a", { href: link(page, { [parameter]: value }), title: value }, shortened(value)));
  return links.length > 0 && h("div.chips", links, values.length > NAMED && h("span.muted", `and ${number(values.length - NAMED)} more`));
}

function lastStep({ status, acknowledgedBy, acknowledgedAt, resolvedBy, resolvedAt, ruleId }) {
  if (status === "open") return null;
  if (status === "resolved") return [resolvedBy ? ["Resolved by ", named(resolvedBy)] : ruleId ? "Resolved" : "Resolved by itself", " at ", shortTime(resolvedAt)];
  return ["Acknowledged", acknowledgedBy && [" by ", named(acknowledgedBy)], " at ", shortTime(acknowledgedAt)];
}

/** Links to the alert that this one came after, and to those that came after it. */
function neighbours({ follows, continues, followedBy }) {
  const to = (id, text) => h("a", { href: linkWith({ alert: id, event: null }) }, text);
  const later = followedBy.slice(0, NAMED).map((id, at) => to(id, followedBy.length > 1 ? `Later alert ${at + 1}` : "The alert that came after it"));
  return [
    ["Follows", follows && to(follows, "The resolved alert that it repeats")],
    ["Continues", continues && to(continues, "The alert with the earlier events")],
    ["Went on in", later.length > 0 && h("div.chips", later, followedBy.length > NAMED && h("span.muted", `and ${number(followedBy.length - NAMED)} more`))],
  ];
}

function summary(alert, mutes, onChange) {
  const isPartial = alert.attributedEvents < alert.eventCount && alert.actors.length + alert.addresses.length > 0;
  const [connectorPage, connectorLabel] = CONNECTOR_PAGES[alert.details.role] ?? [];
  const isSpan = alert.firstSeenAt !== alert.lastSeenAt;
  return [
    h(
      "div.stack.lead",
      h("div.chips", badge(alert.severity, alert.severity), statusBadge(alert), verdictBadge(alert), historicalBadge(alert), assigneeMark(alert)),
      h("h2", titleOf(alert)),
      h("p", alert.description),
    ),
    h(
      "div.actions",
      may("triage") && [triageButtons([alert], onChange), alert.ruleId && button([icon("muted"), "Mute…"], () => askForMute(alert, onChange))],
      alert.ruleKind === "chain_integrity" && jump("integrity", "Check the log", link("integrity"), ""),
      alert.ruleKind === "dead_letters_expiring" && may("administer") && jump("warning", "Open Dead letters", link("dead-letters"), ""),
      ["rule_paused", "events_unjudged"].includes(alert.ruleKind) && may("administer") && jump("rules", "Open Rules", link("rules"), ""),
      connectorPage && may("administer") && jump("destinations", connectorLabel, link(connectorPage), ""),
    ),
    muteNotice(alert, mutes, onChange),
    facts([
      ["When", isSpan ? [shortTime(alert.firstSeenAt), " to ", shortTime(alert.lastSeenAt)] : shortTime(alert.detectedAt)],
      ["Who", pageLinks(alert.actors, "actor", "id")],
      ["From", pageLinks(alert.addresses, "address", "ip")],
      ["", isPartial && h("span.muted", `Who and where from is known for ${number(alert.attributedEvents)} of its ${counted(alert.eventCount, "event")}.`)],
      ["ATT&CK", alert.attack.length > 0 && h("div.chips", alert.attack.map(techniqueLink))],
      ["Rule by", alert.author],
      ["Status", lastStep(alert)],
      ...neighbours(alert),
    ]),
    alert.nextSteps && notice("info", h("strong", "What to check next"), h("p", alert.nextSteps)),
  ];
}

function aboutRule(alert, signal) {
  if (!alert.ruleId) return null;
  const tune = async () => editRule(await get(ALERTS + path`/rules/${alert.ruleId}`, {}, signal), signal);
  const reasons = alert.falsePositives.map((reason) => h("li", reason));
  return section(
    "The rule",
    alert.ruleDescription && h("p", alert.ruleDescription),
    facts([["Can be harmless", reasons.length > 0 && h("ul", reasons)]]),
    h(
      "div.actions",
      jump("alerts", "Its other alerts", link("alerts", { ruleId: alert.ruleId, status: "all" })),
      may("administer") && action([icon("rules"), "Tune the rule"], tune, "small"),
    ),
  );
}

const record = (alert) =>
  h(
    "details.section",
    h("summary", "What was measured, and how it was sent"),
    h(
      "div.stack",
      tree(alert.details),
      facts([
        ["Rule kind", h("code", alert.ruleKind)],
        ["Raised", shortTime(alert.raisedAt)],
        ["Dispatch", alert.dispatchState],
        ["Changes", h("a", { href: link("events", { modules: "_system", resourceId: alert.id }) }, "Their records in the log")],
      ]),
    ),
  );

const jumps = ({ filter, eventCount, details }) =>
  h(
    "div.actions",
    filter && eventCount > 1 && jump("events", "All activity meanwhile", link("events", filter)),
    details.ip_address && jump("alerts", "Alerts of this address", link("alerts", { address: details.ip_address, status: "all" })),
    details.actor_id && jump("alerts", "Alerts of this actor", link("alerts", { actorId: details.actor_id, status: "all" })),
    details.actor_id && jump("person", "Actor’s history", link("events", { actorId: details.actor_id })),
  );

/** The access log records the opening of an alert. Keeping it current goes through the list, so as not to flood that log. */
async function fetchAlert(id, known, signal) {
  const query = known && { startDate: known.detectedAt, endDate: known.detectedAt, ruleId: known.ruleId, ruleKind: known.ruleKind };
  const listed = query && (await get(ALERTS, query, signal)).items.find((alert) => alert.id === id);
  return listed ?? get(ALERTS + path`/${id}`, {}, signal);
}

/** `refresh` redraws only the parts that have changed, so that a note which is being typed stays. */
export async function alertDetail(id, onChange, signal) {
  const top = region(signal, "div.stack.alert-top");
  const [since, notes, related, subjects, events] = Array.from({ length: 5 }, () => region(signal, "div.stack"));
  let [latest, known] = [0, null];
  async function refresh() {
    const turn = ++latest;
    const [alert, { items }] = await Promise.all([fetchAlert(id, known, signal), get(MUTES, {}, signal)]);
    const mutes = items.filter(({ ruleId, active }) => active && ruleId === alert.ruleId);
    if (turn !== latest) return alert;
    known = alert;
    top.show({ ...alert, mutes, notes: null, publishedAt: null }, () => summary(alert, mutes, onChange));
    since.show([alert.eventIdsSinceAcknowledged, alert.eventsSinceAcknowledged], (loading) => eventsSince(alert, loading));
    notes.show(alert.notes, () => noteList(alert.notes));
    subjects.show(alert.subjects, () => subjectsOf(alert));
    related.show([alert.actors, alert.status], (loading) => sameActor(alert, loading));
    events.show([alert.affectedEventIds, alert.eventCount], async (loading) => [await eventsBehind(alert, loading), jumps(alert)]);
    return alert;
  }
  const alert = await refresh();
  const content = [
    button([icon("back"), "All alerts"], () => change({ alert: null }), "quiet small back"),
    top.element,
    since.element,
    (may("triage") || alert.notes.length > 0) && section("Notes", notes.element, may("triage") && noteForm(id, onChange)),
    subjects.element,
    events.element,
    related.element,
    aboutRule(alert, signal),
    record(alert),
  ];
  return { content, refresh };
}
