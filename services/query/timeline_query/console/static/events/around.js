// The events just before and just after one event.

import { change, current } from "../app/address.js";
import { get, path } from "../app/api.js";
import { hintList } from "../search/hints.js";
import { button, fill, h } from "../ui/dom.js";
import { action, notice } from "../ui/states.js";
import { exactTime } from "../ui/times.js";
import { queryOf } from "./filters.js";
import { eventTable } from "./rows.js";

const EACH_SIDE = 15;

const side = (id, query, sort, signal) => get("audit/events", { ...query, after: id, sort, count: false }, signal);

/** Two pages, each with the nearest event first. The event itself need not match `query`. The earlier has the hints. */
export async function neighbours(id, query, limit, signal) {
  const [earlier, later] = await Promise.all(["-time", "time"].map((sort) => side(id, { ...query, limit, hints: sort === "-time" }, sort, signal)));
  return { earlier, later };
}

/** The list with the event in its middle, which grows at either end. */
export async function eventsAround(id, filter, signal) {
  const query = queryOf(filter);
  const [anchor, { earlier, later }] = await Promise.all([get(path`audit/events/${id}`, {}, signal), neighbours(id, query, EACH_SIDE, signal)]);
  const [card, hints] = [h("div.card.flush"), hintList(earlier.hints, query)];

  function more(page, sort, label) {
    async function grow() {
      const next = await side(id, { ...query, limit: 2 * EACH_SIDE, cursor: page.cursor }, sort, signal);
      Object.assign(page, next, { items: [...page.items, ...next.items] });
      draw();
    }
    return page.hasMore && h("div.more", action(label, grow, "small"));
  }

  function draw() {
    const oldestFirst = [...earlier.items.toReversed(), anchor, ...later.items];
    const ends = [more(earlier, "-time", "Earlier events"), more(later, "time", "Later events")];
    const isOldestFirst = current().params.sort === "time";
    const [above, below] = isOldestFirst ? ends : ends.toReversed();
    fill(card, hints, above, eventTable(isOldestFirst ? oldestFirst : oldestFirst.toReversed(), { anchor }), below);
  }

  draw();
  requestAnimationFrame(() => card.querySelector(".anchor").scrollIntoView({ block: "center" }));
  const leave = button("Show all", () => change({ around: null }), "small");
  return [notice("info", h("div.spread", h("span", "Around ", h("strong", anchor.action), " at ", exactTime(anchor.timestamp)), leave)), card];
}
