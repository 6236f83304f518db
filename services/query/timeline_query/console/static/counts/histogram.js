// Events over time. Dragging, or Shift with the arrow keys, selects a range to zoom into.

import { refine } from "../events/filters.js";
import { fill, h } from "../ui/dom.js";
import { DAY, dayText, endInstant, instant, justBefore, neededOffset, offsetAt, timeText, wallClock } from "../ui/times.js";
import { counted, duration, number, percent } from "../ui/words.js";

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const multiples = (unit, ...counts) => counts.map((count) => count * unit);
const TICK_STEPS = [...multiples(SECOND, 1, 5, 15), ...multiples(MINUTE, 1, 2, 5, 10, 15, 30), ...multiples(HOUR, 1, 3, 6, 12), ...multiples(DAY, 1, 2, 3, 7, 14, 28)];

function tickText(time, step) {
  if (step > 28 * DAY) return wallClock(time).slice(0, 7);
  const clock = wallClock(time).slice(11, step < MINUTE ? 19 : 16);
  return step >= DAY || clock === "00:00" ? dayText(time) : `${clock} ${neededOffset(time)}`;
}

function ticks(start, end) {
  const step = TICK_STEPS.find((size) => (end - start) / size <= 7) ?? (end - start) / 5;
  const offset = offsetAt(start);
  const marks = [];
  for (let time = Math.ceil((start + offset) / step) * step - offset; time < end; time += step) {
    const share = (time - start) / (end - start);
    if (share > 0.03 && share < 0.97) marks.push(h("span", { style: { left: percent(share) } }, tickText(time, step)));
  }
  return h("div.ticks", { "aria-hidden": "true" }, marks);
}

/** Lets the pointer and the keys choose among `slots` places. `show` gets the first and last, or nothing. */
function selectable(plot, slots, show, choose) {
  let [anchor, at, dragging] = [slots - 1, slots - 1, false];
  const range = () => [Math.min(anchor, at), Math.max(anchor, at)];
  function move(to, extend) {
    at = Math.max(0, Math.min(slots - 1, to));
    if (!extend) anchor = at;
    show(range());
  }
  function point(event) {
    const { left, width } = plot.getBoundingClientRect();
    move(Math.floor(((event.clientX - left) / width) * slots), dragging);
  }
  plot.onpointermove = point;
  plot.onpointerdown = (event) => {
    if (event.button !== 0) return;
    point(event);
    dragging = true;
    plot.setPointerCapture(event.pointerId);
  };
  plot.onpointerup = () => dragging && choose(range());
  plot.onlostpointercapture = () => (dragging = false);
  plot.onpointerleave = plot.onblur = () => show();
  plot.onkeydown = (event) => {
    const by = { ArrowLeft: -1, ArrowRight: 1, Home: -slots, End: slots }[event.key];
    if (by) move(at + by, event.shiftKey);
    else if (event.key === "Enter") choose(range());
    else return;
    event.preventDefault();
  };
}

/** `onZoom` gets the changes to the address that show the chosen range. */
export function histogram(stats, query, onZoom = refine) {
  const width = stats.bucketSeconds * 1000;
  const buckets = stats.histogram.map(({ start, count }) => ({ time: Date.parse(start), count }));
  if (!buckets.length) return null;
  const [from, to] = [instant(query.startDate), endInstant(query.endDate) + 1];
  const start = buckets[0].time - Math.max(0, Math.ceil((buckets[0].time - from) / width) || 0) * width;
  const slotOf = (time) => Math.floor((time - start) / width);
  const slots = Math.max(slotOf(buckets.at(-1).time), slotOf(to - 1) || 0) + 1;
  const most = Math.max(...buckets.map(({ count }) => count));
  const place = (first, last) => ({ left: percent(first / slots), width: percent((last - first + 1) / slots) });
  const bars = buckets.map(({ time, count }) => h("i.bar", { style: { ...place(slotOf(time), slotOf(time)), height: percent(count / most) } }));
  const idle = `Drag to zoom · ${duration(width)} per bar · highest ${number(most)}`;
  const caption = h("span.muted.clip", { "aria-live": "polite" }, idle);
  const selection = h("i.selection", { hidden: true });
  const label = "Histogram. Arrow keys move, Shift selects more, and Enter zooms.";
  const plot = h("div.plot", { tabindex: 0, role: "application", "aria-label": label, "data-key": "plot" }, bars, selection);
  const times = ([first, last]) => [start + first * width, start + (last + 1) * width];

  function show(range) {
    selection.hidden = !range;
    if (!range) return fill(caption, idle);
    const [begin, end] = times(range);
    const count = buckets.reduce((sum, bucket) => sum + (bucket.time >= begin && bucket.time < end ? bucket.count : 0), 0);
    Object.assign(selection.style, place(...range));
    fill(caption, `${counted(count, "event")} in ${duration(end - begin)} from ${timeText(begin)}`);
  }
  function zoom(range) {
    const [begin, end] = times(range); // An outer bar may reach past the filter's own range.
    const startDate = from > begin ? query.startDate : new Date(begin).toISOString();
    onZoom({ range: null, live: null, around: null, startDate, endDate: to < end ? query.endDate : justBefore(end) });
  }
  selectable(plot, slots, show, zoom);
  const total = h("strong.total", counted(stats.totalEvents, "event"));
  return h("section.card.histogram", h("header", total, caption), plot, ticks(start, start + slots * width));
}
