// Shortcuts. Everything that they do can also be reached with Tab.

import { dialog } from "../ui/dialog.js";
import { facts, h } from "../ui/dom.js";
import { change, current } from "./address.js";

const KEYS = [
  ["/", "Search; ↓ then lists fields and values"],
  ["j", "Next row"],
  ["k", "Previous row"],
  ["Enter", "Open the row"],
  ["Esc", "Close the event or dialog"],
  ["← →", "Move in the histogram; Shift selects more, and Enter zooms"],
  ["Alt + click", "Leave out events with this value"],
  ["?", "This list"],
];

export const showKeys = () => dialog("Keyboard shortcuts", () => facts(KEYS.map(([key, does]) => [h("kbd", key), does])));

function step(by) {
  const { event } = current().params;
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll(event ? "main [data-event]" : "main [data-row]")]);
  let at = rows.findIndex((row) => (event ? row.dataset.event === event : row === document.activeElement));
  if (at < 0) at = rows.findIndex((row) => row.ariaCurrent);
  const next = rows[at < 0 ? 0 : at + by];
  next?.focus();
  if (event) next?.click();
}

const ACTIONS = new Map([
  ["/", () => document.querySelector("main input[type=search]")?.select()],
  ["j", () => step(1)],
  ["k", () => step(-1)],
  ["?", showKeys],
  ["Escape", () => current().params.event && change({ event: null })],
]);

export function listenToKeys() {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
    if (event.target instanceof Element && event.target.matches("input, textarea, select")) {
      if (event.key === "Escape") event.target.blur();
    } else if (ACTIONS.has(event.key)) {
      event.preventDefault();
      ACTIONS.get(event.key)();
    }
  });
}
