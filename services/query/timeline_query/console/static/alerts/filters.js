// The controls that choose which alerts are listed, and how.

import { nameOf } from "../access/names.js";
import { change, linkWith } from "../app/address.js";
import { session } from "../app/session.js";
import { SEVERITIES, shortened } from "../events/rows.js";
import { h } from "../ui/dom.js";
import { input, segments, select } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { number, sentenceCase } from "../ui/words.js";
import { GROUPINGS, isAboutOne } from "./groups.js";
import { titleOf, VERDICTS } from "./labels.js";

const NARROWING = ["severity", "assignee", "actorId", "address", "ruleId", "ruleKind", "verdict", "historical"];
const STATUSES = [
  [null, "Open", "open"],
  ["acknowledged", "Acknowledged", "acknowledged"],
  ["resolved", "Resolved", "resolved"],
  ["all", "All", "alerts"],
];

const chip = (name, label, text) =>
  text &&
  h(
    "span.chip",
    h("span.muted", label),
    h("span.clip", text),
    h("button", { type: "button", title: `Remove the filter ${label}`, onclick: () => change({ [name]: null }) }, icon("close")),
  );

/** The counts are of all alerts, so they are left out once a filter narrows the list. */
export async function filterBar(params, summary) {
  const counts = !NARROWING.some((name) => params[name]) && summary?.total;
  const statuses = segments("Status", STATUSES, params.status, (status) => linkWith({ status, alert: null, event: null }));
  if (counts) for (const [at, [, , name]] of STATUSES.entries()) statuses.children[at].append(" ", h("span.count", number(counts[name])));
  const choice = (name, label, options) =>
    select(name, options, params[name] ?? "", { "aria-label": label, "data-key": name, onchange: ({ target }) => change({ [name]: target.value || null }) });
  const another = params.assignee && params.assignee !== session.subject && [params.assignee, `Assigned to ${await nameOf(params.assignee)}`];
  const assignees = [session.subject && [session.subject, "Assigned to me"], another].filter(Boolean);
  const onchange = ({ target }) => change({ address: target.value.trim() || null });
  const rule = summary?.rules.find(({ ruleId }) => ruleId === params.ruleId);
  const focused = document.activeElement;
  const typing = focused instanceof HTMLInputElement && focused.dataset.key === "address" ? focused.value : null; // New counts redraw the bar.
  return [
    statuses,
    choice("severity", "Severity", [["", "Any severity"], ...SEVERITIES.map((severity) => [severity, sentenceCase(severity)])]),
    choice("assignee", "Assigned to", [["", "Any assignee"], ...assignees]),
    choice("group", "Grouping", isAboutOne(params) ? [["", "In order"], ...GROUPINGS.slice(2)] : GROUPINGS),
    input("address", typing ?? params.address, { type: "search", placeholder: "IP address", "aria-label": "Address", "data-key": "address", spellcheck: "false", onchange }),
    chip("historical", "History", params.historical && (params.historical === "false" ? "Left out" : "Only")),
    chip("actorId", "Actor", shortened(params.actorId)),
    chip("ruleId", "Rule", params.ruleId && (rule ? titleOf(rule) : "One without alerts")),
    chip("ruleKind", "Kind", params.ruleKind && sentenceCase(params.ruleKind)),
    chip("verdict", "Verdict", params.verdict && (VERDICTS.get(params.verdict)?.[0] ?? params.verdict)),
  ];
}
