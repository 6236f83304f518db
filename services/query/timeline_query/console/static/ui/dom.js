// Building elements. A string always becomes a text node.

import { isGiven } from "../app/json.js";

// Controls and direction overrides could hide or reorder what an event says, so they are spelled out.
// biome-ignore lint/suspicious/noControlCharactersInRegex: Finding them is its purpose.
const UNSEEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f\u200b\u202a-\u202e\u2066-\u2069]/g;
const spelled = (mark) => `⟨U+${mark.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`;

function nodes(children) {
  return [children]
    .flat(Infinity)
    .filter((child) => isGiven(child) && child !== false)
    .map((child) => (child instanceof Node ? child : String(child).replace(UNSEEN, spelled)));
}

const RIGHT_TO_LEFT = /[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

/** Right-to-left text gets a direction of its own, or it would pull the numbers and marks beside it out of order. */
function isolated(node) {
  if (node instanceof Node || !RIGHT_TO_LEFT.test(node)) return node;
  return Object.assign(document.createElement("bdi"), { dir: "auto", textContent: node });
}

export function fill(element, ...children) {
  element.replaceChildren();
  for (const node of nodes(children)) element.append(element.matches("textarea, option") ? node : isolated(node));
  return element;
}

/**
 * `h("a.big", { href }, "text")`. The attributes may be left out.
 * @type {<Selector extends string>(selector: Selector, ...children: any[]) => ElementOf<Selector>}
 */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = /** @type {any} */ (document.createElement(tag));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  fill(element, children);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (name === "value") element.value = value;
    else element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  return element;
}

export const button = (content, onclick, kind = "", more = {}) => h("button.button", { type: "button", class: kind, onclick, ...more }, content);

export const badge = (tone, ...content) => h("span.badge", { "data-tone": tone }, content);

/** Pairs of a name and a value. A pair without a value is left out. */
export function facts(pairs) {
  const entries = pairs.filter(([, value]) => nodes(value).length).map(([name, value]) => [h("dt", name), h("dd", value)]);
  return h("dl.facts", entries);
}

export const heading = (title, about, ...actions) => h("header.heading", h("div", h("h1", title), about && h("p.muted", about)), h("div.actions", actions));

export const card = (title, ...content) => h("section.card", title && h("h2", title), content);

export const section = (title, ...content) => h("section.section", h("h3", title), content);

/** On a narrow screen each row becomes a block, with its cells labelled. */
export function row(columns, cells) {
  const labelled = (cell, at) => h("td", { "data-label": columns[at] }, h("div", cell));
  return h("tr", cells.map(labelled));
}

export function table(columns, rows) {
  const head = columns.map((name) => h("th", { scope: "col" }, name));
  const body = rows.map((cells) => row(columns, cells));
  return h("div.card.flush", h("table.table", h("thead", h("tr", head)), h("tbody", body)));
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
