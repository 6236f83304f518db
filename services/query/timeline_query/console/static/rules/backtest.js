// Trying a draft rule on past events.

import { call, get, path, pause } from "../app/api.js";
import { may } from "../app/session.js";
import { severityDot, shortened } from "../events/rows.js";
import { button, h } from "../ui/dom.js";
import { timeField } from "../ui/forms.js";
import { notice, region } from "../ui/states.js";
import { DAY, endOfSecond, fromWallClock, shortTime } from "../ui/times.js";
import { counted } from "../ui/words.js";
import { inWords } from "./params.js";

const BACKTEST = "audit/anomalies/rules/backtest";
const FORTNIGHT = 14 * DAY;

async function backtest(rule, data, signal) {
  if (!data.get("start")) throw new Error("Choose the time from which to test.");
  const body = { rule, startDate: fromWallClock(data.get("start")), endDate: endOfSecond(data.get("end")) };
  if (body.endDate && Date.parse(body.endDate) < Date.parse(body.startDate)) throw new Error("The range ends before it starts.");
  let answer = await call("POST", BACKTEST, { body, signal }).catch(inWords(rule));
  while (!answer.items) {
    await pause(1000, signal);
    answer = await get(BACKTEST + path`/${answer.id}`, {}, signal);
  }
  const { items, totalCount, matchedEvents, eventsRead, omittedEvents, unjudgedEvents } = answer;
  const finding = (alert) => h("li", h("span.muted.chips", severityDot(alert.severity), shortTime(alert.detectedAt)), shortened(alert.description));
  return [
    notice(
      "info",
      h("strong", `It would have raised ${counted(totalCount, "alert")}`),
      totalCount > 0 && ` for ${counted(matchedEvents, "event")}`,
      `, from ${counted(eventsRead, "event")} read.`,
      items.length < totalCount && ` The first ${items.length} follow.`,
      omittedEvents > 0 && ` The baselines’ limit left out ${counted(omittedEvents, "event")}.`,
    ),
    unjudgedEvents > 0 && notice("warning", `${counted(unjudgedEvents, "event")} would take this rule too much work to judge.`),
    h("ol.findings", items.map(finding)),
  ];
}

/** A fortnight before the newest event, which in an imported log may be long ago. */
export async function backtestStart(signal) {
  const newest = may("read") && (await get("audit/events", { limit: 1, count: false }, signal)).items[0]?.timestamp;
  return Math.min(Date.now(), newest ? Date.parse(newest) : Infinity) - FORTNIGHT;
}

/** It stands in the rule's form, from whose data `read` makes the rule. `clear` drops a result that is out of date. */
export function backtestPanel(start, read, pageSignal) {
  const result = region(pageSignal, "div.stack");
  async function run() {
    const form = element.closest("form");
    if (!form.reportValidity()) return;
    const data = new FormData(form);
    await result.load(async (signal) => backtest({ ...read(data), enabled: true }, data, signal));
    result.element.scrollIntoView({ block: "nearest" });
  }
  function onkeydown(event) {
    if (event.key !== "Enter" || !event.target.matches("input")) return;
    event.preventDefault(); // It would submit the form, which saves the rule.
    run();
  }
  const element = h(
    "section.form.backtest",
    { onkeydown },
    h("div", h("h3", "Backtest"), h("p.hint", "See what this rule would have raised. It raises nothing.")),
    timeField("From", "start", start),
    timeField("To", "end"),
    h("div", button("Run backtest", run)),
    result.element,
  );
  return { element, clear: () => result.load(async () => null) };
}
