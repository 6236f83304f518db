// Times in the chosen zone. The API's are UTC, with six decimals.

import { preferences } from "../app/preferences.js";
import { h } from "./dom.js";

const isLocal = () => preferences.zone === "local";
export const DAY = 86_400_000;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

export const zoneName = () => (isLocal() ? "Local" : "UTC");

/** How far the chosen zone is ahead of UTC at this time, in milliseconds. */
export const offsetAt = (time) => (isLocal() ? -new Date(time).getTimezoneOffset() * 60_000 : 0);

/** Milliseconds since 1970, of a time as the API reads it: one without a zone is UTC. NaN for any other spelling. */
export function instant(time) {
  if (typeof time !== "string") return Number(time ?? NaN);
  const text = time.trim().toUpperCase().replace(/ UTC$/, "");
  if (/^-?\d{9,}(\.\d+)?$/.test(text)) return Number(text) * (Math.abs(Number(text)) < 1e11 ? 1000 : 1);
  const [, day, clock = "00:00", zone = "Z"] = text.match(/^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?)?$/) ?? [];
  return day ? Date.parse(`${day}T${clock}${zone}`) : NaN;
}

/** As `instant`, for the end of a range. A bare date there includes its whole day, in UTC. */
export const endInstant = (time) => instant(time) + (/^\s*\d{4}-\d\d-\d\d\s*$/.test(time) ? DAY - 1 : 0);

/** The other instant at which the clock shows the same, in the hour that comes twice when summer time ends. */
function twinOf(time) {
  const twins = [-DAY, DAY].map((by) => time + offsetAt(time) - offsetAt(time + by));
  return twins.find((twin) => twin !== time && twin + offsetAt(twin) === time + offsetAt(time));
}

/** As `UTC+09:00`. */
export function offsetText(time) {
  const minutes = Math.round(offsetAt(instant(time)) / 60_000);
  return minutes ? `UTC${minutes < 0 ? "−" : "+"}${new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16)}` : "UTC";
}

/** The offset, where the clock's reading alone does not say which time is meant. */
export const neededOffset = (time) => (Number.isFinite(instant(time)) && twinOf(instant(time)) ? offsetText(time) : "");

/** As `2026-03-04T15:06:07`, which is also what a date-time input takes. Empty for what is no time. */
export const wallClock = (time) => new Date(instant(time) + offsetAt(instant(time))).toJSON()?.slice(0, -5) ?? "";

export const fromWallClock = (text) => (text ? new Date(isLocal() ? text : `${text}Z`).toISOString() : null);

/** The API's ranges include their end: this is the last microsecond before `time`. */
export const justBefore = (time) => new Date(time - 1).toISOString().replace("Z", "999Z");

/** In the hour that comes twice, a range starts in the first and ends in the second. */
export function endOfSecond(text) {
  const time = Date.parse(fromWallClock(text));
  return text ? justBefore(Math.max(time, twinOf(time) ?? time) + 1000) : null;
}

export const timeText = (time) => `${wallClock(time).replace("T", " ")} ${neededOffset(time)}`.trim();

export function dayText(time) {
  const [, month, day] = wallClock(time).match(/-(\d\d)-(\d\d)T/);
  return `${Number(day)} ${MONTHS[Number(month) - 1]}`;
}

export const milliseconds = (time) => Date.parse(`${time.slice(0, 19)}Z`) + Number(`0${time.slice(19, -1)}`) * 1000;

export const shortTime = (time) => time && h("time", { datetime: time, title: time }, timeText(time));

export const exactTime = (time) => h("time", { datetime: time }, wallClock(time).replace("T", " "), h("span.muted", `${time.slice(19, -1)} ${offsetText(time)}`));
