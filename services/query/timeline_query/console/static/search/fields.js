// The fields of the search language: their names, their values in an event, and the terms that test them.

import { isBranch, isGiven } from "../app/json.js";

const identity = (key) => (event) => (event.erased.includes("identity") ? undefined : event.actor?.[key]);

/** The fields that every event has. One that is `fixed` is stored in a single spelling, so a colon tests it exactly. */
const BUILT_IN = [
  { name: "actor", label: "Actor", read: (event) => event.actor?.id, also: ["actorid"] },
  { name: "action", label: "Action", fixed: true },
  { name: "module", label: "Module", fixed: true },
  { name: "ip", label: "Address", read: identity("ipAddress"), also: ["ipaddress", "actoripaddress"] },
  { name: "userAgent", label: "User agent", read: identity("userAgent"), also: ["actoruseragent"] },
  { name: "resource", label: "Resource", read: (event) => event.resource?.id, also: ["resourceid"] },
  { name: "outcome", label: "Outcome", fixed: true },
  { name: "severity", label: "Severity", fixed: true },
  { name: "actorName", label: "Actor’s name", read: identity("name") },
  { name: "actorType", label: "Actor’s type", read: (event) => event.actor?.type },
  { name: "email", label: "E-mail", read: identity("email"), also: ["actoremail"] },
  { name: "resourceType", label: "Resource type", read: (event) => event.resource?.type },
  { name: "resourceName", label: "Resource name", read: (event) => event.resource?.name },
  { name: "description", label: "Description" },
  { name: "tag", label: "Tag", read: (event) => event.tags, also: ["tags"] },
  { name: "classification", label: "Class", fixed: true, read: (event) => event.dataClassification, also: ["dataclassification"] },
  { name: "correlation", label: "Correlation", read: (event) => event.correlationId, also: ["correlationid"] },
  { name: "parentEventId", label: "Parent" },
  { name: "submittedBy", label: "Sent by" },
  { name: "id", label: "Event id" },
  { name: "sequence", label: "Entry" },
  { name: "timestamp", label: "Time" },
];
const BY_FOLDED_NAME = new Map(BUILT_IN.flatMap((field) => [field.name.toLowerCase(), ...(field.also ?? [])].map((name) => [name, field])));

const [BARE_KEY, QUOTED] = [String.raw`[\p{L}\p{N}_@$][\p{L}\p{N}_@$-]*`, `"(?:[^"]|"")*"`];
/** The pattern of a field's name, for a regular expression with the flag `u`. */
export const NAME = `${BARE_KEY}(?:\\.(?:${BARE_KEY}|${QUOTED}))*`;
const IS_BARE_KEY = new RegExp(`^${BARE_KEY}$`, "u");
const HAS_ROOT = /^(details|diff)(\.|$)/i;

const builtIn = (name) => BY_FOLDED_NAME.get(name.replace(/[._]/g, "").toLowerCase());
const quoted = (text) => `"${String(text).replaceAll('"', '""')}"`;

export const labelOf = (name) => builtIn(name)?.label ?? name;

/** The names for a `prefix`: built-in fields whose name or label has it, the most useful first, and then the API's paths. */
export function offeredFields(prefix, items) {
  const has = (text) => text.toLowerCase().includes(prefix.toLowerCase());
  const starts = ({ name }) => name.toLowerCase().startsWith(prefix.toLowerCase());
  const fitting = BUILT_IN.filter(({ name, label }) => has(name) || has(label)).sort((a, b) => starts(b) - starts(a));
  return [...fitting.map(({ name }) => ({ name, builtIn: true })), ...items.filter((item) => !item.builtIn)];
}

/** The usual spelling of a built-in field's name. A path stays as it is. */
export const usualName = (name) => builtIn(name)?.name ?? name;

/** Names with commas between, as an address holds them. A comma inside a quoted key is part of the key. */
export const namesIn = (list) => list?.match(/(?:"[^"]*"|[^,])+/g) ?? [];

/** The shortest name of the path with these keys, of which the first is `details` or `diff`. */
export function pathName(keys) {
  const spelled = keys.map((key) => (IS_BARE_KEY.test(key) ? key : quoted(key)));
  const short = spelled.slice(1).join(".");
  return keys[0] === "details" && IS_BARE_KEY.test(spelled[1] ?? "") && !builtIn(short) && !HAS_ROOT.test(short) ? short : spelled.join(".");
}

const explicitName = (name) => (builtIn(name) || HAS_ROOT.test(name) ? name : `details.${name}`);

/** A field's values in an event, as the API counts them: a list stands for each of its items. */
export function valuesIn(event, name) {
  const field = builtIn(name);
  if (field) return [field.read ? field.read(event) : event[field.name]].flat().filter(isGiven);
  const keys = explicitName(name).match(new RegExp(`${BARE_KEY}|${QUOTED}`, "gu"));
  const unquoted = keys.map((key, at) => (at === 0 ? key.toLowerCase() : key.startsWith('"') ? key.slice(1, -1).replaceAll('""', '"') : key));
  const step = (values, key) => values.flatMap((value) => (isBranch(value) && Object.hasOwn(value, key) ? [value[key]].flat(Infinity) : []));
  return unquoted.reduce(step, [event]).filter(isGiven);
}

/** A value as it stands in a term, in quotes only where it needs them. */
export const spelledValue = (value) => (/^[\p{L}\p{N}_@][\p{L}\p{N}_@.-]*$/u.test(value) ? String(value) : quoted(value));

/** What follows a field's name in the term for exactly this value. */
export const exactly = (name, value) => (builtIn(name)?.fixed ? `:${spelledValue(value)}` : `==${quoted(value)}`);

/** The term for the events that grouped counts have under this value. Null is for those with none, or only an object. */
export function termFor(name, value, exclude = false) {
  if (value === null) return `${exclude ? "" : "-"}${explicitName(name)}${builtIn(name) ? ":" : "=="}*`;
  return `${exclude ? "-" : ""}${explicitName(name)}${exactly(name, value)}`;
}

/** A search that also requires `term`. AND binds tighter than OR, so one with a bare OR goes in parentheses. */
export function withTerm(search, term) {
  if (!search) return term;
  let outside = search.replace(/"[^"]*"|[“”„][^"“”„]*["“”„]/g, "q");
  while (outside !== (outside = outside.replace(/\([^()]*\)/g, " ")));
  return /(^|\s)OR(\s|$)/.test(outside) ? `(${search}) ${term}` : `${search} ${term}`;
}
