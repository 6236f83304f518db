// What may be written next in a search: the names of fields, and after a name its commonest values.

import { get } from "../app/api.js";
import { number } from "../ui/words.js";
import { exactly, labelOf, NAME, offeredFields, spelledValue } from "./fields.js";

const SHOWN = 10;
const VALUE = `("(?:[^"]|"")*|[^\\s()"]*)`;
const AFTER_A_NAME = new RegExp(`(?<=^|[\\s(])[-!]?(${NAME})(:|[!=]?=)${VALUE}$`, "du");
const IN_A_GROUP = new RegExp(`(?<=^|[\\s(])[-!]?(${NAME})(:|[!=]?=)\\((?:[^()]*\\s)?${VALUE}$`, "du");
const START_OF_A_NAME = /(?<=^|[\s(])[-!]?([\p{L}\p{N}_@$.-]*)$/du;

const isInQuotes = (text) => text.split('"').length % 2 === 0;

async function values(found, filter, signal) {
  const [, field, operator, typed] = found;
  const prefix = typed.replace(/^"/, "").replaceAll('""', '"');
  const { items } = await get("audit/fields/values", { ...filter, field, prefix, limit: SHOWN }, signal);
  // Any other operator would also find longer values or other letter cases, and so more events than the count promises.
  const isAlone = found.indices[2][1] === found.indices[3][0] && operator !== "!=";
  return items.map(({ value, count }) => ({
    label: value,
    note: number(count),
    from: found.indices[isAlone ? 2 : 3][0],
    text: `${isAlone ? exactly(field, value) : spelledValue(value)} `,
  }));
}

async function names(found, filter, signal) {
  const { items } = await get("audit/fields", { ...filter, prefix: found[1], limit: SHOWN }, signal);
  return offeredFields(found[1], items)
    .slice(0, SHOWN)
    .map(({ name, builtIn }) => ({ label: name, note: builtIn && labelOf(name), from: found.indices[1][0], text: `${name}:`, goesOn: true }));
}

/** Choices for the text `before` the caret. Each puts its `text` in place of what stands `from` that index on. */
export async function completions(before, filter, signal) {
  const afterName = before.match(AFTER_A_NAME) ?? before.match(IN_A_GROUP);
  if (afterName && !isInQuotes(before.slice(0, afterName.index))) return values(afterName, filter, signal);
  const name = before.match(START_OF_A_NAME);
  return name && !isInQuotes(before) && !/^(AND|OR|NOT)$/.test(name[1]) ? names(name, filter, signal) : [];
}
