// Times in the chosen zone. The API's are UTC, with six decimals.

import { preferences } from "../app/preferences.js";
import { h } from "./dom.js";

const isLocal = () => preferences.zone === "local";
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

export const zoneName = () => (isLocal() ? "Local" : "UTC");

/** How far the chosen zone is ahead of UTC at this time, in milliseconds. */
export const offsetAt = (time) => (isLocal() ? -new Date(time).getTimezoneOffset() * 60_000 : 0);

/** As `2026-03-04T15:06:07`, which is also what a date-time input takes. Empty for what is no time. */
export const wallClock = (time) => new Date(new Date(time).getTime() + offsetAt(time)).toJSON()?.slice(0, -5) ?? "";

export const fromWallClock = (text) => (text ? new Date(isLocal() ? text : `${text}Z`).toISOString() : null);

/** The API's ranges include their end: this is the last microsecond before `time`. */
export const justBefore = (time) => new Date(time - 1).toISOString().replace("Z", "999Z");

export const endOfSecond = (text) => (text ? justBefore(Date.parse(fromWallClock(text)) + 1000) : null);

export const timeText = (time) => wallClock(time).replace("T", " ");

export function dayText(time) {
  const [, month, day] = wallClock(time).match(/-(\d\d)-(\d\d)T/);
  return `${Number(day)} ${MONTHS[month - 1]}`;
}

export const milliseconds = (time) => Date.parse(`${time.slice(0, 19)}Z`) + Number(`0${time.slice(19, -1)}`) * 1000;

export const shortTime = (time) => time && h("time", { datetime: time, title: time }, timeText(time));

export function exactTime(time) {
  const minutes = Math.round(offsetAt(time) / 60_000);
  const offset = new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
  const zone = minutes ? `UTC${minutes < 0 ? "−" : "+"}${offset}` : "UTC";
  return h("time", { datetime: time }, timeText(time), h("span.muted", `${time.slice(19, -1)} ${zone}`));
}
