// What the upload and a bucket's test share: the first events of a log, and the fields for what it does not say.

import { tree } from "../events/values.js";
import { fill, h, section } from "../ui/dom.js";
import { field, fieldError, input, pair, select, suggestions } from "../ui/forms.js";
import { shortTime } from "../ui/times.js";

const MAPPED = [
  ["timestamp", "Time"],
  ["action", "Action"],
  ["actor.id", "Actor"],
  ["actor.ipAddress", "Address"],
  ["resource.id", "Resource"],
  ["outcome", "Outcome"],
];
// For each need: the control that meets it, and what to say while it is unmet.
const UNMET = {
  year: ["year", "give the year of the log’s first line"],
  map: ["module", "give a module, and choose the columns of the time and the action"],
  timeFormat: ["timeFormat", "say how the times are written"],
  timezone: ["timezone", "the times name no zone, so say in which they are, such as UTC"],
};

const sample = (event) => h("details", h("summary", shortTime(event.timestamp), " ", h("strong", `${event.module} ${event.action}`), " ", event.actor?.id), tree(event));

export const firstEvents = (events) => events?.length > 0 && section("The first events, as they would be stored", events.map(sample));

const pairsOf = (map = "") =>
  map
    .split(/,(?=[\w. ]+=)/)
    .filter(Boolean)
    .map((text) => text.split(/=(.*)/s, 2));

/** The fields for a log's options, with the values `given` so far. `ask` shows those that a preview needs, and they stay. */
export function readingFields(/** @type {Members} */ given = {}) {
  const zones = suggestions("time-zones", ["UTC", ...Intl.supportedValuesOf("timeZone")]);
  const chosen = Object.fromEntries(pairsOf(given.map));
  const pickers = h("div.pair");
  const parts = {
    map: h("div.form", field("Module", input("module", given.module), "The system that the rows are from, such as billing."), pickers),
    year: field("Year", input("year", given.year, { type: "number", min: 1970, max: 9998 }), "Of the first line, since the times have none."),
    timezone: field("Time zone", input("timezone", given.timezone, { list: zones.id, spellcheck: "false" }), "Such as Europe/Berlin or UTC."),
    timeFormat: field("Time format", input("timeFormat", given.timeFormat, { spellcheck: "false" }), "Such as %d/%m/%Y %H:%M:%S for 31/12/2026 13:05:00."),
  };
  const element = h("div.form", parts.map, pair(parts.year, parts.timezone, parts.timeFormat), zones);

  function ask({ needs, columns }) {
    for (const need of needs) parts[need].hidden = false;
    element.hidden = Object.values(parts).every(({ hidden }) => hidden);
    if (!columns.length || pickers.hasChildNodes()) return;
    const options = [["", "None, or known by its name"], ...[...new Set([...columns, ...Object.values(chosen)])].map((name) => [name, name])];
    const fields = MAPPED.map(([name, label]) => field(`${label} column`, select(`column.${name}`, options, chosen[name] ?? "")));
    fill(pickers, fields);
  }

  /** The options as the API takes them, with null for those that are not given. */
  function options() {
    const typed = (name) => element.querySelector(`[name="${name}"]`)?.value.trim() ?? null;
    const picked = MAPPED.map(([name]) => [name, typed(`column.${name}`) ?? chosen[name]]);
    const columns = Object.entries({ ...chosen, ...Object.fromEntries(picked) }).filter(([, column]) => column);
    const texts = Object.fromEntries(["module", "timezone", "timeFormat"].map((name) => [name, typed(name) || null]));
    return { ...texts, year: Number(typed("year")) || null, map: columns.map((pair) => pair.join("=")).join(",") || null };
  }

  for (const [name, part] of Object.entries(parts)) part.hidden = !(given[name] || (name === "map" && given.module));
  ask({ needs: [], columns: [] });
  return { element, ask, options };
}

/** The error to show beside the first field that a preview still needs, if there is one. */
export function unmetNeed({ needs }) {
  const need = Object.keys(UNMET).find((name) => needs.includes(name));
  return need && fieldError(...UNMET[need]);
}
