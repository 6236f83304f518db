// An event's values, each of which filters when it is clicked.

import { isBranch, isGiven, isNumber, same } from "../app/json.js";
import { fill, h } from "../ui/dom.js";
import { moreButton } from "../ui/paged.js";
import { counted } from "../ui/words.js";
import { FIELDS, addTerm, filterBy } from "./filters.js";

const LONGEST_TERM = 1000;
const AT_ONCE = 200;
const OPEN_LEVELS = 3;

/** A span, because the text of a button cannot be selected. */
function clickable(content, apply) {
  const onclick = (event) => String(getSelection()) || apply(event.altKey);
  const onkeydown = (event) => (event.key === "Enter" || event.key === " ") && (event.preventDefault(), apply(event.altKey));
  const title = "Filter by this value. With Alt, leave it out.";
  return h("span.value", { role: "button", tabindex: 0, title, onclick, onkeydown }, content);
}

const isSearchable = (text) => text.length <= LONGEST_TERM && /[\p{L}\p{N}]/u.test(text);

/** `name` is a filter's parameter or a search field. */
export function filterable(name, value, content = value) {
  if (!isGiven(value)) return null;
  return FIELDS.has(name) || isSearchable(value) ? clickable(content, (exclude) => filterBy(name, value, exclude)) : content;
}

function leaf(key, value) {
  const kind = isNumber(value) ? "number" : typeof value === "string" && value ? "text" : "literal";
  const shown = h("span", { class: kind }, kind === "text" ? value : JSON.stringify(value));
  const term = `${key}:${value}`;
  const canFilter = key !== null && isGiven(value) && !isBranch(value) && isSearchable(term);
  return canFilter ? clickable(shown, (exclude) => addTerm(null, term, exclude)) : shown;
}

/** A container that takes on `items` some at a time, so that a huge event opens as quickly as a small one. */
function gradually(container, items, render) {
  let shown = 0;
  function next() {
    container.append(...items.slice(shown, (shown += AT_ONCE)).map(render));
    return shown < items.length;
  }
  return [container, next() && moreButton(next)];
}

const isLeaf = (value) => !isBranch(value) || !Object.keys(value).length;

/** An item of an array is searched for under the array's `key`. Without `filters`, values are only shown. */
export function tree(branch, { filters = true, key = "", level = 1 } = {}) {
  return gradually(h("ul.tree"), Object.entries(branch), ([name, value]) => {
    const searchKey = Array.isArray(branch) ? key : name;
    if (isLeaf(value)) return h("li", h("span.key", name), " ", leaf(filters ? searchKey : null, value));
    const size = Object.keys(value).length;
    const summary = h("summary", h("span.key", name), " ", h("span.muted", counted(size, Array.isArray(value) ? "item" : "field")));
    const inside = h("div");
    const expand = () => inside.hasChildNodes() || fill(inside, tree(value, { filters, key: searchKey, level: level + 1 }));
    const open = level < OPEN_LEVELS && size <= 20 && Object.keys(branch).length <= 40;
    if (open) expand();
    return h("li", h("details", { open, ontoggle: expand }, summary, inside));
  });
}

const isObject = (value) => isBranch(value) && !Array.isArray(value);
const member = (object, name) => (Object.hasOwn(object, name) ? object[name] : undefined);

function changes(before, after, path) {
  if (same(before, after)) return [];
  if (!isObject(before) || !isObject(after)) return [{ path, before, after }];
  const names = [...new Set([...Object.keys(before), ...Object.keys(after)])];
  return names.flatMap((name) => changes(member(before, name), member(after, name), [...path, name]));
}

function side(kind, key, value) {
  if (value === undefined) return null;
  const isFlat = Array.isArray(value) && value.length <= 20 && value.every(isLeaf);
  const items = () => ["[", value.map((item, at) => [at > 0 && ", ", leaf(key, item)]), "]"];
  return h(kind, h("div", isLeaf(value) ? leaf(key, value) : isFlat ? items() : tree(value, { key })));
}

/** What differs between `before` and `after`. Any other member is shown as it is. */
export function diff({ before, after, ...rest }) {
  const orEmpty = (one, other) => one ?? (isObject(other) ? {} : one);
  const found = changes(orEmpty(before, after), orEmpty(after, before), []);
  const change = ({ path, ...sides }) =>
    h(
      "div.change",
      path.length > 0 && h("div.key", path.join(".")),
      side("del", path.at(-1) ?? "before", sides.before),
      side("ins", path.at(-1) ?? "after", sides.after),
    );
  const unchanged = !found.length && before !== undefined && h("p.muted", "Before and after are the same.");
  return [unchanged, gradually(h("div.diff"), found, change), tree(rest)];
}
