// JSON whose numbers keep every digit.

export const supported = "rawJSON" in JSON;

/** A number that JavaScript would round or spell differently. It prints as it was written. */
class Exact {
  #text;

  constructor(text) {
    this.#text = text;
  }

  toString() {
    return this.#text;
  }

  valueOf() {
    return Number(this.#text);
  }

  toJSON() {
    return JSON.rawJSON(this.#text);
  }
}

export const parse = (text) => JSON.parse(text, (_, value, { source }) => (typeof value === "number" && String(value) !== source ? new Exact(source) : value));

export const isNumber = (value) => typeof value === "number" || value instanceof Exact;
export const isBranch = (value) => typeof value === "object" && value !== null && !isNumber(value);

export function same(a, b) {
  if (!isBranch(a) || !isBranch(b)) return JSON.stringify(a) === JSON.stringify(b);
  const keys = Object.keys(a);
  return Array.isArray(a) === Array.isArray(b) && keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && same(a[key], b[key]));
}

export const isGiven = (value) => value !== undefined && value !== null && value !== "";

/** The members that have a value. */
export const given = (members) => Object.fromEntries(Object.entries(members).filter(([, value]) => isGiven(value)));
