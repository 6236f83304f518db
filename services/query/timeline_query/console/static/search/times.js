// Times in a search. The API reads one without a zone as UTC, so in local mode the console writes the zone out.

import { DAY, endInstant, fromWallClock, instant, offsetAt, offsetText } from "../ui/times.js";

const TIME = String.raw`(\d{4})-?(\d\d)-?(\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?))?`;
/** A term that compares `timestamp` with a time without a zone. A phrase matches too, so that its text is passed over. */
const ZONELESS = new RegExp(
  String.raw`(?<=^|[\s(!-])timestamp(?<operator>[!<>=]=|[:=<>])(?:["“”„](?<quoted>${TIME})["“”„]|(?<bare>${TIME.replace("[T ]", "T")}))(?=$|[\s)])|"[^"]*"`,
  "gi",
);
const IN_A_GROUP = /(?<=^|[\s(!-])timestamp[!<>=:]+\([^)]*\d{4}-\d\d-\d\d(T[\d:.]+)?["\s)]/i;

/** The local time with its offset on that day, as `2026-03-01T09:00:00+09:00`. */
function zoned(day, clock = "00:00") {
  const offset = offsetText(fromWallClock(`${day}T${clock}`));
  return `${day}T${clock}${offset.replace("−", "-").slice(3) || "Z"}`;
}

function localTerm(operator, day, clock) {
  if (clock) return `timestamp${operator}${zoned(day, clock)}`;
  const [start, end] = [day, new Date(instant(day) + DAY).toISOString().slice(0, 10)].map((one) => zoned(one));
  const terms = { ">=": `timestamp>=${start}`, ">": `timestamp>=${end}`, "<": `timestamp<${start}`, "<=": `timestamp<${end}` };
  return terms[operator] ?? (operator === "!=" ? `(${terms["<"]} OR ${terms[">"]})` : `(${terms[">="]} ${terms["<="]})`);
}

/** The search with the chosen zone written into each time that has none. A link to it then means the same to all. */
export const withZones = (search) =>
  search.replace(ZONELESS, (term, ...found) => {
    const { operator, quoted, bare } = found.at(-1);
    const [, year, month, date, clock] = (quoted ?? bare)?.match(new RegExp(TIME, "i")) ?? [];
    const day = `${year}-${month}-${date}`;
    const isDay = operator && Number.isFinite(instant(`${day}T${clock ?? "00:00"}`)) && new Date(instant(day)).toISOString().startsWith(day);
    return isDay && [-DAY, 2 * DAY].some((by) => offsetAt(instant(day) + by)) ? localTerm(operator, day, clock) : term;
  });

/** Whether the API reads a time in this search in another zone than the one that the page shows. */
export const isReadAsUtc = (search = "") => withZones(search) !== search || (offsetAt(Date.now()) !== 0 && IN_A_GROUP.test(search));

/** The earliest time before which a search requires its events to be, if that is plain to see. Otherwise NaN. */
export function endOf(search = "") {
  if (/\b(OR|NOT)\b|[-!]\(/.test(search)) return NaN;
  const ends = [...search.matchAll(/(?<=^|[\s(])timestamp(<=?|:|==?)"?([^\s()"]+)/gi)];
  return ends.length ? Math.min(...ends.map(([, operator, time]) => (operator === "<" ? instant : endInstant)(time))) : NaN;
}
