// A trace drawn as one lane for each service, with the path through them.

import { h } from "../ui/dom.js";
import { duration, percent } from "../ui/words.js";

const LANE_HEIGHT = 52;

/** `evenly` spaces the steps by their order, for when one long stage would squeeze the others together. */
export function lanes({ steps, longest }, evenly, open) {
  const names = [...new Set(steps.map((step) => step.lane))];
  const span = steps.at(-1).at;
  const byOrder = evenly || span === 0;
  const x = (at) => (byOrder ? at / (steps.length - 1 || 1) : steps[at].at / span);
  const y = (at) => (names.indexOf(steps[at].lane) + 0.5) * LANE_HEIGHT + 6;
  const isSlowest = (step) => longest[0]?.length > 0 && step.key === longest[0].key && step.lane === longest[0].lane;

  const stages = steps.slice(1).map((step, before) => {
    const [left, width] = [x(before), x(before + 1) - x(before)];
    const [from, to] = [y(before), y(before + 1)];
    const label = width > 0.09 && h("span.clip", h("b", step.name), " ", duration(step.at - steps[before].at));
    return [
      h("i.hop", { style: { left: percent(left), top: `${Math.min(from, to)}px`, height: `${Math.abs(to - from)}px` } }),
      h("div.stage", { class: isSlowest(step) && "slowest", style: { left: percent(left), width: percent(width), top: `${to}px` } }, label),
    ];
  });
  const marks = steps.map((step, at) =>
    h("button.mark", {
      type: "button",
      tabindex: -1, // The table below has each step too.
      title: `${step.name}, at ${duration(step.at)}`,
      onclick: () => open(step),
      style: { left: percent(x(at)), top: `${y(at)}px` },
    }),
  );
  const tick = (share) => h("span", { style: { left: percent(share) } }, share ? duration(share * span) : "0");
  const axis = byOrder ? h("span", { style: { left: "50%" } }, "in order, not to scale") : [0, 0.25, 0.5, 0.75, 1].map(tick);
  const lane = (name) => h("div.lane", { style: { height: `${LANE_HEIGHT}px` } }, h("strong.clip", { title: name }, name));
  return h("div.lanes", names.map(lane), h("div.track", stages, marks), h("div.ticks", axis));
}
