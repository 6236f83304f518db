// Two people have edited one rule: showing the other's change, and merging it with one's own.

import { KINDS } from "../app/kinds.js";
import { button, h, table } from "../ui/dom.js";
import { notice } from "../ui/states.js";
import { labelOf } from "./params.js";

const OWN_LABELS = { name: "Name", ruleKind: "Kind", severity: "Severity", enabled: "Enabled" };

const partsOf = ({ name, ruleKind, severity, enabled, params }) => ({ name, ruleKind, severity, enabled, ...params });

/** A value in words. Two values that read the same are the same, whatever the order of their members. */
function textOf(value) {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (Array.isArray(value)) return value.toSorted().join(", ");
  if (value && typeof value === "object")
    return Object.entries(value)
      .map(([key, one]) => (key === "search" ? one : `${key}: ${textOf(one)}`))
      .sort()
      .join("; ");
  return String(value ?? "");
}

/** Of a text of several lines, only the lines that differ from the version that both started from are shown. */
function changeOf(key, value, before) {
  if (textOf(value) === textOf(before)) return h("span.muted", "Unchanged");
  if (key === "ruleKind") return KINDS.rules[value].label;
  if (key !== "yaml") return textOf(value) || h("span.muted", "Empty");
  const [now, then] = [value, before].map((text) => (text ?? "").split("\n"));
  const only = (sign, lines, others) => lines.filter((line) => !others.includes(line)).map((line) => h("div", h("code", `${sign} ${line}`)));
  return [only("−", then, now), only("+", now, then)];
}

/** `onMerged` gets the rule with both changes, once the user has chosen whose counts where both changed one thing. */
export function conflictNotice(baseRule, myRule, theirRule, onMerged) {
  const [base, mine, theirs] = [baseRule, myRule, theirRule].map(partsOf);
  const differ = (one, other) => (key) => textOf(one[key]) !== textOf(other[key]);
  const changed = Object.keys({ ...base, ...theirs }).filter(differ(theirs, base));
  const contested = changed.filter(differ(mine, base)).filter(differ(mine, theirs));
  const uncontested = changed.filter((key) => !contested.includes(key));
  const choice = (label, taken, kind) => {
    const { name, ruleKind, severity, enabled, ...params } = { ...mine, ...Object.fromEntries(taken.map((key) => [key, theirs[key]])) };
    return button(label, () => onMerged({ name, ruleKind, severity, enabled, params }), kind);
  };
  const rows = changed.map((key) => [OWN_LABELS[key] ?? labelOf(key) ?? key, changeOf(key, theirs[key], base[key]), changeOf(key, mine[key], base[key])]);
  return notice(
    "warning",
    h("p", h("strong", "Someone else has changed this rule. "), "Nothing of yours is saved yet. Whichever you choose, your other edits stay."),
    rows.length > 0 && table(["What", "Their change", "Yours"], rows),
    h("div.actions", choice("Take their change", changed, "small primary"), contested.length > 0 && choice("Keep mine where we differ", uncontested, "small")),
  );
}
