// An event's values, each of which filters when it is clicked, and has a menu for more.

import { go, link } from "../app/address.js";
import { isBranch, isGiven, isNumber, same } from "../app/json.js";
import { session } from "../app/session.js";
import { pathName, usualName } from "../search/fields.js";
import { fill, h } from "../ui/dom.js";
import { menuButton } from "../ui/menu.js";
import { gradually } from "../ui/paged.js";
import { counted } from "../ui/words.js";
import { filterBy, hasColumn, showTopValues, toggleColumn } from "./filters.js";

const LONGEST_TERM = 1000;
/** Members are drawn so many at a time, so that a huge event opens as quickly as a small one. */
const AT_ONCE = 200;
const OPEN_LEVELS = 3;

const PROFILES = new Map([
  ["actor", { symbol: "person", label: "About this actor", href: (id) => link("actor", { id }) }],
  ["ip", { symbol: "address", label: "About this address", href: (ip) => link("address", { ip }) }],
]);

const isSearchable = (value) => isGiven(value) && !isBranch(value) && String(value).length <= LONGEST_TERM;

/** All that can be done with a field and its value. */
export function valueMenu(field, value) {
  const canFilter = value === null || isSearchable(value);
  const text = value === null ? null : String(value);
  const profile = value !== null && !session.embedded && PROFILES.get(usualName(field));
  return menuButton(`Actions for ${field}`, () => [
    canFilter && { symbol: "plus", label: "Filter by this value", run: () => filterBy(field, text, false) },
    canFilter && { symbol: "minus", label: "Leave this value out", run: () => filterBy(field, text, true) },
    { symbol: "counts", label: "Top values", run: () => showTopValues(field) },
    { symbol: "columns", label: hasColumn(field) ? "Remove the column" : "Show as a column", run: () => toggleColumn(field) },
    profile && { ...profile, run: () => go(profile.href(text)) },
  ]);
}

/** A span, because the text of a button cannot be selected. */
function clickable(field, value, content) {
  const apply = (exclude) => filterBy(field, String(value), exclude);
  const onclick = (event) => String(getSelection()) || apply(event.altKey);
  function onkeydown(event) {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    apply(event.altKey);
  }
  const title = "Filter by this value. With Alt, leave it out.";
  return h("span.value", { role: "button", tabindex: 0, title, onclick, onkeydown }, content);
}

/** A field's value that filters when it is clicked. */
export function filterable(field, value, content = value) {
  if (!isGiven(value)) return null;
  return isSearchable(value) ? clickable(field, value, content) : content;
}

/** As `filterable`, with the menu beside it. */
export const actionable = (field, value, content = value) => isGiven(value) && [filterable(field, value, content), valueMenu(field, value)];

/** `keys` lead to the value from the event. Without them it is only shown. */
function leaf(keys, value, { menu = true } = {}) {
  const kind = isNumber(value) ? "number" : typeof value === "string" && value ? "text" : "literal";
  const shown = h("span", { class: kind }, kind === "text" ? value : JSON.stringify(value));
  if (!keys || !isGiven(value) || isBranch(value)) return shown;
  return (menu ? actionable : filterable)(pathName(keys), value, shown);
}

const isLeaf = (value) => !isBranch(value) || !Object.keys(value).length;

/** `keys` lead to the branch from its event; an item of an array has the array's. Without them, values are only shown. */
export function tree(branch, { keys = null, level = 1 } = {}) {
  return gradually(h("ul.tree"), Object.entries(branch), AT_ONCE, ([name, value]) => {
    const inner = Array.isArray(branch) ? keys : keys && [...keys, name];
    if (isLeaf(value)) return h("li", h("span.key", name), " ", leaf(inner, value));
    const size = Object.keys(value).length;
    const summary = h("summary", h("span.key", name), " ", h("span.muted", counted(size, Array.isArray(value) ? "item" : "field")));
    const inside = h("div");
    const expand = () => inside.hasChildNodes() || fill(inside, tree(value, { keys: inner, level: level + 1 }));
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

function side(kind, keys, value) {
  if (value === undefined) return null;
  const isFlat = Array.isArray(value) && value.length <= 20 && value.every(isLeaf);
  const items = () => ["[", value.map((item, at) => [at > 0 && ", ", leaf(keys, item, { menu: at === value.length - 1 })]), "]"];
  return h(kind, h("div", isLeaf(value) ? leaf(keys, value) : isFlat ? items() : tree(value, { keys })));
}

/** What differs between `before` and `after`. Any other member is shown as it is. */
export function diff({ before, after, ...rest }) {
  const orEmpty = (one, other) => one ?? (isObject(other) ? {} : one);
  const found = changes(orEmpty(before, after), orEmpty(after, before), []);
  const change = ({ path, ...sides }) =>
    h("div.change", path.length > 0 && h("div.key", path.join(".")), side("del", ["diff", "before", ...path], sides.before), side("ins", ["diff", "after", ...path], sides.after));
  const unchanged = !found.length && before !== undefined && h("p.muted", "Before and after are the same.");
  return [unchanged, gradually(h("div.diff"), found, AT_ONCE, change), tree(rest, { keys: ["diff"] })];
}
