// All about one correlation: its lanes, its longest stages and its steps.

import { change, link, linkWith } from "../app/address.js";
import { isBranch } from "../app/json.js";
import { tree } from "../events/values.js";
import { dialog } from "../ui/dialog.js";
import { card, facts, h, section, table } from "../ui/dom.js";
import { segments } from "../ui/forms.js";
import { notice } from "../ui/states.js";
import { exactTime } from "../ui/times.js";
import { counted, duration, number, percent } from "../ui/words.js";
import { lanes } from "./lanes.js";

const SCALES = [
  [null, "By time"],
  ["order", "By order"],
];

function showCausalEvent({ event }) {
  const part = (title, value) => value !== null && section(title, tree(isBranch(value) ? value : { value }));
  const about = facts([
    ["Service", event.service],
    ["Time", exactTime(event.tsWall)],
    ["HLC", h("code", event.tHlc)],
    ["Event id", h("code", event.eventId)],
    ["Actor", event.actor],
    ["Trace", event.traceId],
    ["Payload", event.removed && h("span.erased", event.removed)],
  ]);
  dialog(event.kind, () => h("div.form", about, part("Payload", event.payload), part("Attributes", event.attributes), part("Evidence", event.evidence)));
}

function longestStages({ longest, total }) {
  const stage = ({ name, lane, length }, rank) =>
    h(
      "li",
      { class: rank === 0 && "slowest" },
      h("span.clip", h("strong", name), " ", h("span.muted", lane)),
      h("span", duration(length), h("span.muted", ` · ${Math.round((100 * length) / total)}%`)),
      h("i", { style: { width: percent(length / total) } }),
    );
  return total > 0 ? h("ol.stages", longest.map(stage)) : h("p.muted", "No time passes between its events.");
}

function caveats({ isCut, steps, count, skewed, backward, damaged }) {
  return [
    isCut && notice("info", `Only the first ${number(steps.length)} of its ${number(count)} events are drawn.`),
    skewed > 0 && notice("warning", `Left out, for a stamp far in the future: ${counted(skewed, "event")}.`),
    backward > 0 && notice("info", `Counted as taking no time, for a clock that was behind: ${counted(backward, "event")}.`),
    damaged > 0 && notice("bad", `Left out as damaged: ${counted(damaged, "entry", "entries")}. See Integrity.`),
  ];
}

export function traceView(id, trace, scale) {
  const isAudit = trace.source === "audit";
  if (!trace.steps.length) return caveats(trace);
  const open = isAudit ? (step) => change({ event: step.key }) : showCausalEvent;
  const lane = isAudit ? "module" : "service";
  const summary = `${counted(trace.count, isAudit ? "audit event" : "event")} in ${counted(new Set(trace.steps.map((step) => step.lane)).size, lane)}, over ${duration(trace.total)}`;
  const scales = trace.total > 0 && segments("Scale", SCALES, scale, (value) => linkWith({ scale: value }));
  const legend = h("div.legend.muted", h("span", h("i"), "Critical path"), trace.total > 0 && h("span.slowest", h("i"), "Longest stage"));
  const opener = (step) => h("button.link", { type: "button", onclick: () => open(step), "data-row": true, "data-event": isAudit && step.key }, step.name);
  const rows = trace.steps.map((step) => [opener(step), step.lane, `+${duration(step.at)}`]);
  const audit = trace.isAudited && h("a.button.small", { href: link("events", { correlationId: id }) }, "Audit events");
  return [
    caveats(trace),
    h(
      "section.card",
      h("header.heading", h("div", h("h2", id), h("p.muted", summary, ", from ", exactTime(trace.steps[0].time))), h("div.actions", audit, scales)),
      lanes(trace, scale === "order", open),
      legend,
    ),
    h("div.cards", card("Where the time went", longestStages(trace)), table(["Step", isAudit ? "Module" : "Service", "After"], rows)),
  ];
}
