// Mutes: adding one from an alert, listing them, and seeing what each held back.

import { named } from "../access/names.js";
import { change, link, linkWith } from "../app/address.js";
import { call, get, path, serverNow } from "../app/api.js";
import { may } from "../app/session.js";
import { eventStep, shortened } from "../events/rows.js";
import { ask } from "../ui/dialog.js";
import { badge, button, card, facts, h, table } from "../ui/dom.js";
import { checkbox, field, fieldError, input, pair, select } from "../ui/forms.js";
import { furtherPages } from "../ui/paged.js";
import { action, emptyCard, notice, region, toast } from "../ui/states.js";
import { shortTime } from "../ui/times.js";
import { counted, number } from "../ui/words.js";
import { ALERTS, titleOf } from "./labels.js";

export const MUTES = `${ALERTS}/mutes`;
const SPANS = [
  [1, "1 hour"],
  [8, "8 hours"],
  [24, "1 day"],
  [7 * 24, "7 days"],
  [30 * 24, "30 days"],
  [90 * 24, "90 days"],
];
const PREVIEW_DELAY_MILLISECONDS = 400;
const NAMED = 5;

const some = (values) => values.length > 0 && [values.slice(0, NAMED).map(shortened).join(", "), values.length > NAMED && ` and ${number(values.length - NAMED)} more`];

async function wouldMatch(ruleId, search, signal) {
  const found = await get(`${MUTES}/preview`, { ruleId, search }, signal);
  const share = `${number(found.matchedEvents)} of the ${counted(found.examinedEvents, "event")} named by the rule’s last ${counted(found.examinedAlerts, "alert")}`;
  const isOdd = !search || !found.matchedEvents;
  return notice(
    isOdd ? "warning" : "info",
    h("p", `It matches ${share}.`, found.matchedEvents > 0 && ` They are in ${number(found.matchedAlerts)} of those alerts.`),
    facts([
      ["Who", some(found.actors)],
      ["From", some(found.addresses)],
      ["What", some(found.actions)],
    ]),
  );
}

/** It starts from the search for more of the same. Muting the whole rule is a choice of its own, and never a default. */
export function askForMute({ ruleId, muteSearch, ...alert }, onChange) {
  const search = h("textarea.mono", { name: "search", rows: 2, required: true, spellcheck: "false", value: muteSearch ?? "", oninput: showSoon });
  const whole = checkbox("Mute the whole rule, for everybody", "whole", false);
  const preview = region(new AbortController().signal, "div.mute-preview");
  let timer;
  function show() {
    const wanted = search.disabled ? "" : search.value.trim();
    preview.load((signal) => (wanted || search.disabled ? wouldMatch(ruleId, wanted, signal) : null));
  }
  function showSoon() {
    clearTimeout(timer);
    preview.element.ariaBusy = "true";
    timer = setTimeout(show, PREVIEW_DELAY_MILLISECONDS);
  }
  whole.addEventListener("change", () => {
    search.disabled = whole.querySelector("input").checked;
    show();
  });
  const hint = muteSearch ? "A search. Values count whole, and in their letter case." : "No short search covers this alert. Write one, such as actor:backup.";
  const content = [
    h("p", "For a time, ", h("strong", titleOf(alert)), " raises nothing for these events. They are still logged, and counted under Mutes."),
    field("Events that match", search, hint),
    whole,
    preview.element,
    pair(field("For", select("hours", SPANS, 24)), field("Reason", input("reason", "", { required: true, maxlength: 4000 }), "It is recorded in the log.")),
  ];
  ask("Mute this rule", content, "Mute", async (values) => {
    if (!values.whole && !values.search.trim()) throw fieldError("search", "write a search, or choose to mute the whole rule");
    const until = new Date(serverNow() + values.hours * 3_600_000).toISOString();
    await call("POST", MUTES, { body: { ruleId, search: values.search, until, reason: values.reason } });
    toast("good", "Muted. The alerts that it has raised stay as they are.");
    await onChange();
  });
  show();
}

/** On an alert: the active mutes of its rule, and for a benign one the offer of a mute. */
export function muteNotice(alert, mutes, onChange) {
  const line = ({ id, search, until, matchCount }) =>
    h(
      "p",
      search ? h("code", search) : "The whole rule",
      ", until ",
      shortTime(until),
      ". ",
      h("a", { href: link("alerts", { view: "mutes", mute: id }) }, `${counted(matchCount, "match", "matches")} held back`),
    );
  const isCovered = mutes.some(({ search }) => !search || search === alert.muteSearch);
  const isOffered = alert.verdict === "benign" && alert.ruleId && may("triage") && !isCovered;
  const mute = () => askForMute(alert, onChange);
  return [
    mutes.length > 0 &&
      notice("warning", h("strong", "Its rule is muted"), mutes.slice(0, NAMED).map(line), mutes.length > NAMED && h("p", `And ${number(mutes.length - NAMED)} more.`)),
    isOffered && notice("info", h("p", "It was benign, but the next match raises an alert again."), button("Mute more of the same…", mute, "small")),
  ];
}

const ruleOf = (mute) => (mute.ruleKind ? titleOf(mute) : "A deleted rule");

export function muteTable(mutes, onChange) {
  if (!mutes.length) return emptyCard("muted", "Nothing is muted", "Mute a rule from one of its alerts. A mute ends by itself.");
  const cells = (mute) => [
    [h("strong", { title: mute.ruleId }, ruleOf(mute)), h("div.muted", mute.search ? h("code", mute.search) : "The whole rule")],
    [mute.reason, h("div.muted", mute.createdBy && [named(mute.createdBy), ", "], shortTime(mute.createdAt))],
    [mute.active ? badge("warning", "muted until") : badge("info", mute.endedAt ? "ended" : "expired"), h("div.muted", shortTime(mute.endedAt ?? mute.until))],
    mute.matchCount
      ? h("a", { href: linkWith({ mute: mute.id }), "data-row": true, "data-key": mute.id }, counted(mute.matchCount, "match", "matches"))
      : h("span.muted", "Nothing"),
    h("div.actions", mute.active && may("triage") && action("End now", () => call("DELETE", MUTES + path`/${mute.id}`).then(onChange), "small")),
  ];
  return table(["Rule", "Reason", "State", "Held back", ""], mutes.toSorted((a, b) => b.active - a.active).map(cells));
}

export async function mutedMatches(id, signal) {
  const route = MUTES + path`/${id}`;
  const [mute, page] = await Promise.all([get(route, {}, signal), get(`${route}/matches`, {}, signal)]);
  const steps = (events) => events.map((event) => eventStep(event));
  const list = h("ol.steps", steps(page.items));
  const close = () => change({ mute: null });
  return card(
    `${counted(page.totalCount, "match", "matches")} of ${ruleOf(mute)} held back, the latest first`,
    list,
    furtherPages(page, `${route}/matches`, {}, signal, (events) => list.append(...steps(events))),
    h("div", button("Close", close, "small")),
  );
}
