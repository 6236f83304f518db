// The words and marks that alerts are shown with.

import { named } from "../access/names.js";
import { badge, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { sentenceCase } from "../ui/words.js";

export const ALERTS = "audit/anomalies";
/** @type {Map<string, [label: string, about: string]>} */
export const VERDICTS = new Map([
  ["true_positive", ["True positive", "It found what it looks for, and that was unwanted."]],
  ["benign", ["Benign", "It found what it looks for, but that was expected."]],
  ["false_positive", ["False positive", "The rule was wrong."]],
]);
const HISTORICAL = "Its events were imported, or came over 30 days late. Only destinations that ask for such alerts get it.";
const STATUS_TONES = { open: "info", acknowledged: "accent", resolved: "good" };

export const titleOf = (alert) => alert.ruleName ?? sentenceCase(alert.ruleKind);
export const statusBadge = ({ status }) => badge(STATUS_TONES[status], status);
export const verdictBadge = ({ verdict }) => verdict && badge(verdict === "true_positive" ? "bad" : "info", VERDICTS.get(verdict)[0].toLowerCase());
export const assigneeMark = ({ assignee }) => assignee && h("span.assignee", { title: "Assignee" }, icon("person"), h("span.clip", named(assignee)));
export const historicalBadge = ({ historical }) => historical && h("span", { title: HISTORICAL }, badge("info", "historical"));

/** A link to MITRE's page of an ATT&CK technique, such as T1562.008. */
export const techniqueLink = (id) =>
  h("a.chip", { href: `https://attack.mitre.org/techniques/${id.split(".").map(encodeURIComponent).join("/")}/`, target: "_blank", rel: "noreferrer" }, id);
