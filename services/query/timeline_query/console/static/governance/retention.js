// The page that shows and changes retention policies.

import { call, get, path } from "../app/api.js";
import { may } from "../app/session.js";
import { ask } from "../ui/dialog.js";
import { badge, button, facts, h, heading, table } from "../ui/dom.js";
import { field, input, pair, select, versioned } from "../ui/forms.js";
import { notice, region } from "../ui/states.js";
import { shortTime } from "../ui/times.js";
import { counted, number } from "../ui/words.js";
import { withPreview } from "./live-preview.js";

const CLASSES = {
  none: ["Unclassified", "Events without personal data"],
  personal: ["Personal", "The actor has a name, e-mail or address"],
  sensitive: ["Sensitive", "Logins, tokens and passwords"],
  restricted: ["Restricted", "Signing keys and their ceremonies"],
  timeline: ["Timeline events", "Causal events between services"],
};
const ORIGINS = new Map([
  ["received", "Receipt"],
  ["event", "The event’s own time"],
]);

const POLICIES = "audit/retention-policies";
const STANDARD_DAYS = { none: 365, personal: 365, sensitive: 730, restricted: 2555 };
const DESTRUCTIVE = { mustBeSeen: true };

/** What some policies would purge together. Each is `[classification, { days, countFrom }]`; without `days` it is the default. */
async function purgePreview(policies, signal) {
  const previews = await Promise.all(policies.map(([name, policy]) => get(POLICIES + path`/${name}/preview`, policy, signal)));
  const [events, held, anyway] = ["events", "held", "eventsUnderCurrentPolicy"].map((count) => previews.reduce((sum, one) => sum + one[count], 0));
  const [{ cutoff, nextCycleAt }] = previews;
  if (!cutoff) return notice("info", "Events are then kept for ever.");
  const takes = previews.length === 1 && [", and takes what is from before ", shortTime(cutoff)];
  return notice(
    events > anyway ? "warning" : "info",
    h("p", h("strong", `The next cycle purges ${counted(events, "event")}`), ` for good, against ${number(anyway)} under the policy in force.`),
    h("p", "It is due at ", shortTime(nextCycleAt), takes, ".", held > 0 && ` Legal holds keep ${number(held)} more.`),
  );
}

function setStandard(reload, pageSignal) {
  const periods = Object.entries(STANDARD_DAYS);
  const fields = [h("p", "Each counts from the day on which an event was received."), facts(periods.map(([name, days]) => [CLASSES[name][0], counted(days, "day")]))];
  const policies = periods.map(([name, days]) => [name, { days }]);
  const preview = (_, signal) => purgePreview(policies, signal);
  ask("The usual periods", withPreview(fields, pageSignal, preview, DESTRUCTIVE), "Set these periods", () => call("POST", `${POLICIES}/standard`).finally(reload));
}

const noneSet = () =>
  notice("info", h("p", h("strong", "No retention period is set."), " Nothing is purged, so the log grows for ever.", !may("administer") && " An admin can set one."));

const whatChanged = ({ days, countFrom }) => `changed this policy to ${days ? `${counted(days, "day")} from ${ORIGINS.get(countFrom).toLowerCase()}` : "keep events for ever"}`;

function cells(policy, reload, pageSignal) {
  const { classification, days, countFrom, source, setAt } = policy;
  const [name, about] = CLASSES[classification];
  const route = POLICIES + path`/${classification}`;
  /** Gives the function that saves a dialog. After a conflict its preview is made again, against the policy now in force. */
  function saver(content) {
    async function load() {
      const { items } = await get(POLICIES);
      content.dispatchEvent(new Event("input"));
      return items.find((one) => one.classification === classification);
    }
    const save = versioned(policy, load, whatChanged);
    return (method, body) => save(({ etag }) => call(method, route, { body, etag }).finally(reload));
  }
  function edit() {
    const fields = pair(
      field("Days to keep", input("days", days, { type: "number", min: 1, max: 36_500, required: true })),
      field("Counted from", select("countFrom", [...ORIGINS], countFrom)),
    );
    const preview = (values, signal) => values.days && purgePreview([[classification, values]], signal);
    const content = withPreview(fields, pageSignal, preview, DESTRUCTIVE);
    const save = saver(content);
    ask(`Retention: ${name}`, content, "Save policy", (values) => save("PUT", { ...values, days: Number(values.days) }));
  }
  function reset() {
    const content = withPreview([], pageSignal, (_, signal) => purgePreview([[classification, {}]], signal), DESTRUCTIVE);
    const save = saver(content);
    ask(`Go back to the default for ${name}?`, content, "Use the default", () => save("DELETE"));
  }
  const isOwn = source === "tenant";
  return [
    [h("strong", name), h("div.muted", about)],
    days ? counted(days, "day") : "For ever",
    days ? ORIGINS.get(countFrom) : "–",
    isOwn ? [badge("accent", "custom"), h("div.muted", shortTime(setAt))] : badge("info", days ? "default" : "not set"),
    may("administer") && h("div.actions", isOwn && button("Reset", reset, "quiet small"), button("Edit", edit, "small", { "data-row": true })),
  ];
}

export function retentionPage(pageSignal) {
  const list = region(pageSignal, "div.stack");
  const reload = () =>
    list.load(async (signal) => {
      const { items } = await get(POLICIES, {}, signal);
      const isSet = items.some(({ classification, days }) => days && classification in STANDARD_DAYS);
      const rows = items.map((policy) => cells(policy, reload, pageSignal));
      return [!isSet && noneSet(), table(["Class", "Kept for", "Counted from", "Policy", ""], rows)];
    });
  reload();
  const about = "How long each class of event is kept. The log still verifies after a purge.";
  const standard = may("administer") && button("Use the usual periods", () => setStandard(reload, pageSignal));
  return { element: h("div.page.narrow", heading("Retention", about, standard), list.element) };
}
