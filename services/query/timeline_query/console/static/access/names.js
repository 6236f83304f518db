// The names of people and API keys, in place of their ids.

import { get } from "../app/api.js";
import { session } from "../app/session.js";
import { fill, h } from "../ui/dom.js";

/** Ids in one request. With more, long ones would not fit into its address. */
const BATCH = 25;
/** After this long a name is asked for again, so that an erased one goes and a new one comes. */
const FRESH_MILLISECONDS = 60_000;
const MAX_ID_LENGTH = 256;
const SUFFIXES = { person: "", key: " (API key)", source: " (source)" };

const answers = new Map();
let batch = null;

/** Ids that are wanted while one page is being built share a request. A failed one leaves them as they are. */
function lookUp(id) {
  if (!batch || batch.ids.length === BATCH) {
    const ids = [];
    const found = Promise.resolve().then(() => {
      batch = null;
      return get("audit/names", { ids: ids.join(",") }).catch(() => ({ items: [] }));
    });
    batch = { ids, found };
  }
  batch.ids.push(id);
  return batch.found.then(({ items }) => items.find((item) => item.id === id));
}

/** The name of a person's subject, `key:ID` or `source:ID`. Any other id stays, as all do for a viewer token. */
export async function nameOf(id) {
  if (!id || session.filter || id.includes(",") || id.length > MAX_ID_LENGTH) return id;
  const key = `${session.tenantId} ${id}`;
  if (!(answers.get(key)?.until > Date.now())) answers.set(key, { until: Date.now() + FRESH_MILLISECONDS, answer: lookUp(id) });
  const known = await answers.get(key).answer;
  return known ? known.name + SUFFIXES[known.kind] : id;
}

/** An element that shows the id until its name has come, and keeps the id as its tooltip. */
export function named(id) {
  if (!id) return null;
  const element = h("span", { title: id }, id);
  nameOf(id).then((name) => fill(element, name));
  return element;
}

/** The people who have a role and have used it, each with `id`, `name` and perhaps `email`. */
export const knownPeople = async () => (await get("audit/names")).items;
