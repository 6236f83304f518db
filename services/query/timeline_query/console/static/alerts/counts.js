// Each rule's alerts and false positives at a glance.

import { link } from "../app/address.js";
import { h, table } from "../ui/dom.js";
import { emptyCard } from "../ui/states.js";
import { shortTime } from "../ui/times.js";
import { number } from "../ui/words.js";
import { titleOf } from "./labels.js";

const NONE = () => h("span.muted", "–");

/** A count of a rule's alerts, as a link to them. */
export function countLink({ ruleId, ruleKind }, count, filter = {}) {
  return count ? h("a", { href: link("alerts", { ...(ruleId ? { ruleId } : { ruleKind }), status: "all", ...filter }) }, number(count)) : NONE();
}

/** With their share of the alerts that have a verdict. */
export function falsePositives(counts) {
  const judged = counts.truePositives + counts.falsePositives + counts.benign;
  return [countLink(counts, counts.falsePositives, { verdict: "false_positive" }), counts.falsePositives > 0 && h("span.muted", ` of ${number(judged)} judged`)];
}

export const mutedLink = ({ mutedMatches }) => (mutedMatches ? h("a", { href: link("alerts", { view: "mutes" }) }, number(mutedMatches)) : NONE());

export function countsByRule({ rules }) {
  if (!rules.length) return emptyCard("check", "No rule has raised an alert", "Each rule’s alerts and verdicts are counted here.");
  const cells = (counts) => [
    h("strong", titleOf(counts)),
    countLink(counts, counts.alerts),
    countLink(counts, counts.open, { status: null }),
    countLink(counts, counts.truePositives, { verdict: "true_positive" }),
    countLink(counts, counts.benign, { verdict: "benign" }),
    falsePositives(counts),
    mutedLink(counts),
    shortTime(counts.lastDetectedAt),
  ];
  return table(["Rule", "Alerts", "Open", "True positives", "Benign", "False positives", "Muted matches", "Latest"], rules.map(cells));
}
