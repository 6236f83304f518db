// Lists that grow by a page at a time.

import { get } from "../app/api.js";
import { h, row, table } from "./dom.js";
import { action } from "./states.js";

/** A button that calls `next`, for as long as that answers that there is more. */
export function moreButton(next, label = "Show more") {
  const grow = async () => (await next()) || more.remove();
  const more = h("div.more", action(label, grow, "small"));
  return more;
}

/** Gives `container` and a button, with which it takes on `items` some at a time. */
export function gradually(container, items, atOnce, render) {
  let shown = 0;
  function next() {
    container.append(...items.slice(shown, (shown += atOnce)).map(render));
    return shown < items.length;
  }
  return [container, next() && moreButton(next)];
}

/** The button for the pages after `page`, if there are any. `add` gets their items. */
export function furtherPages(page, route, query, signal, add) {
  const next = async () => {
    page = await get(route, { ...query, cursor: page.cursor }, signal);
    add(page.items);
    return page.hasMore;
  };
  return page.hasMore && moreButton(next);
}

export async function pagedTable(route, signal, { columns, cells, none, query = {} }) {
  const page = await get(route, query, signal);
  if (!page.items.length) return none;
  const element = table(columns, page.items.map(cells));
  const add = (items) => element.querySelector("tbody").append(...items.map((item) => row(columns, cells(item))));
  return [element, furtherPages(page, route, query, signal, add)];
}
