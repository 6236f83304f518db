// The events view's filter: how the address holds it, and how a click changes it.

import { change, current, go, link } from "../app/address.js";
import { serverNow } from "../app/api.js";
import { given } from "../app/json.js";
import { session } from "../app/session.js";
import { namesIn, termFor, usualName, withTerm } from "../search/fields.js";

export const RANGES = new Map([
  ["15m", ["Last 15 minutes", 0.25]],
  ["1h", ["Last hour", 1]],
  ["24h", ["Last 24 hours", 24]],
  ["7d", ["Last 7 days", 7 * 24]],
  ["30d", ["Last 30 days", 30 * 24]],
  ["90d", ["Last 90 days", 90 * 24]],
]);

/** Each parameter's label, and its field in a search. */
export const FIELDS = new Map([
  ["modules", ["Module", "module"]],
  ["actions", ["Action", "action"]],
  ["severities", ["Severity", "severity"]],
  ["outcomes", ["Outcome", "outcome"]],
  ["classifications", ["Class", "classification"]],
  ["tags", ["Tag", "tag"]],
  ["actorId", ["Actor", "actor"]],
  ["resourceType", ["Resource type", "resourceType"]],
  ["resourceId", ["Resource", "resource"]],
  ["correlationId", ["Correlation", "correlation"]],
]);
export const LISTS = ["modules", "actions", "severities", "outcomes", "classifications", "tags"];

/** All but the view's own parameters. One that the API does not know is thus refused, and never ignored. */
export function filterOf(params) {
  const { event, cursor, live, sort, columns, groupBy, order, distinct, around, ...filter } = params;
  return given(filter);
}

/** A filter as a request's body has it, with its lists as arrays, and back. */
export const filterBody = (filter) => Object.fromEntries(Object.entries(filter).map(([name, value]) => [name, LISTS.includes(name) ? value.split(",") : value]));
export const filterParams = (body) => Object.fromEntries(Object.entries(given(body)).map(([name, value]) => [name, String(value)]));

/** The API's parameters, with a relative range counted back from now. It ends `leeway` ms later, for clocks that differ. */
export function queryOf({ range = null, ...filter }, leeway = 5000) {
  if (!range) return filter;
  if (!RANGES.has(range)) throw new Error(`The range ${range} is none of ${[...RANGES.keys()].join(", ")}.`);
  if (filter.startDate) throw new Error("Give a range or a start date, not both.");
  const fromNow = (milliseconds) => new Date(serverNow() + milliseconds).toISOString();
  return { endDate: fromNow(leeway), ...filter, startDate: fromNow(-RANGES.get(range)[1] * 3_600_000) };
}

export const valuesOf = (params, name) => (LISTS.includes(name) ? params[name]?.split(",") : params[name] && [params[name]]) ?? [];

export const refine = (changes) => change({ ...changes, cursor: null });

/** Change the events view; from another page, open it with these changes alone. */
function adjust(changesFor) {
  const { page, params } = current();
  if (page === "events" || !page || session.embedded) change(changesFor(params));
  else go(link("events", changesFor({})));
}

const fitsList = (name, value) => !LISTS.includes(name) || (!value.includes(",") && value === value.trim());

/** `name` is a filter's parameter, or already the name of a field. */
export const fieldOf = (name) => FIELDS.get(name)?.[1] ?? name;

/** The parameters, narrowed to the events in which a field has this value, or to those in which it has not. */
export function narrowed(params, field, value, exclude) {
  const [parameter] = [...FIELDS].find(([, [, name]]) => name === usualName(field)) ?? [];
  const takesIt = parameter && !exclude && value !== null && fitsList(parameter, value) && !(parameter === "tags" && params.tags);
  return { ...params, ...(takesIt ? { [parameter]: value } : { search: withTerm(params.search, termFor(field, value, exclude)) }) };
}

/** The link to exactly the events that have all these values, as in `eventsLink({ actor: id, "diff.role": "admin" })`. */
export const eventsLink = (values, params = {}) =>
  link(
    "events",
    Object.entries(values).reduce((so, [field, value]) => narrowed(so, field, value), params),
  );

export const filterBy = (field, value, exclude) => adjust((params) => ({ ...narrowed(params, field, value, exclude), event: null, cursor: null }));

export function toggle(name, value) {
  const chosen = valuesOf(current().params, name);
  if (chosen.includes(value)) refine({ [name]: chosen.filter((other) => other !== value).join(",") });
  else if (LISTS.includes(name) && fitsList(name, value)) refine({ [name]: [...chosen, value].join(",") });
  else filterBy(fieldOf(name), value);
}

/** The changes that leave the grouped counts for the list of events. */
export const UNGROUPED = { groupBy: null, order: null, distinct: null, cursor: null };

export const showTopValues = (field) => adjust(() => ({ groupBy: field, live: null, around: null, cursor: null, event: null }));

export const hasColumn = (field) => namesIn(current().params.columns).includes(field);

export function toggleColumn(field) {
  const others = (params) => namesIn(params.columns).filter((name) => name !== field);
  if (hasColumn(field)) adjust((params) => ({ columns: others(params).join(",") }));
  else adjust((params) => ({ columns: [...others(params), field].join(","), groupBy: null, order: null, distinct: null }));
}
