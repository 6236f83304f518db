// Which terms match nothing, and why no event matches, with a button for what was probably meant.

import { current } from "../app/address.js";
import { waysIn } from "../connectors/upload.js";
import { clearFilter } from "../events/chips.js";
import { refine } from "../events/filters.js";
import { button, h } from "../ui/dom.js";
import { empty } from "../ui/states.js";
import { timeText } from "../ui/times.js";
import { NAME } from "./fields.js";

const FIELD_AND_OPERATOR = new RegExp(`^${NAME}(?:[=!<>]=|[:=<>])`, "u");

const localised = (detail) => detail.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, timeText);

/** The button's label and the changes to the address, if the hint can be acted on. `query` is what was asked. */
function remedy({ term, position, suggestion }, query) {
  if (!suggestion) return null;
  if (position === null) {
    const { startDate, endDate } = query;
    return term.endsWith("Date") && ["Widen the time range", { range: null, startDate, endDate, [term]: suggestion }];
  }
  const characters = [...(current().params.search ?? "")];
  const [before, rest] = [characters.slice(0, position).join(""), characters.slice(position).join("")];
  // Inside `field:(…)`, only the value of the term that the hint names stands there.
  const [prefix] = (!rest.startsWith(term) && term.match(FIELD_AND_OPERATOR)) || [""];
  const [written, meant] = [term, suggestion].map((text) => text.slice(prefix.length));
  const fits = rest.startsWith(written) && suggestion.startsWith(prefix);
  return fits && [["Use ", h("code.clip", suggestion)], { search: before + meant + rest.slice(written.length) }];
}

export function hintList(hints, query) {
  function item(hint) {
    const [label, changes] = remedy(hint, query) || [];
    return h("li", h("p", localised(hint.detail)), label && button(label, () => refine(changes), "small"));
  }
  return hints.length > 0 && h("ul.hints", { "aria-label": "Hints" }, hints.map(item));
}

/** What stands in for a result without events. */
export function nothingFound(filter, query, hints) {
  if (!Object.keys(filter).length) return empty("events", "There are no events", "They appear here as soon as they are sent.", waysIn());
  const advice = hints.length ? null : "Try a wider time range, or fewer terms. A term matches whole words.";
  const clear = button("Clear the filter", () => clearFilter(filter));
  return empty("search", "No events match", advice, hintList(hints, query), clear);
}
