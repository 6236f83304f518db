// Numbers and names as people read them.

export const number = (value) => Number(value).toLocaleString("en-US");
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const percent = (share) => `${100 * share}%`;
export const sentenceCase = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
export const spans = (ranges) => ranges.map(([first, last]) => (first === last ? first : `${first}–${last}`)).join(", ");
export const lines = (text) =>
  text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

export function bytes(count) {
  const power = Math.min(Math.floor(Math.log10(count || 1) / 3), 4);
  return `${Number((count / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** @type {[milliseconds: number, unit: string][]} */
const UNITS = [
  [86_400_000, "d"],
  [3_600_000, "h"],
  [60_000, "min"],
  [1000, "s"],
];

/** From a minute on, in two units, as `1 min 40 s`. */
export function duration(milliseconds) {
  if (milliseconds < 1000) return `${Number(milliseconds.toPrecision(3))} ms`;
  if (milliseconds < 60_000) return `${Number((milliseconds / 1000).toPrecision(3))} s`;
  const [[size, unit], [smaller, smallerUnit]] = UNITS.filter(([least]) => milliseconds >= least);
  const rest = Math.floor((milliseconds % size) / smaller);
  return `${number(Math.floor(milliseconds / size))} ${unit}${rest ? ` ${rest} ${smallerUnit}` : ""}`;
}
