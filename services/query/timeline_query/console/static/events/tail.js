// The live tail.

import { head, isOutage, Problem, pause, serverNow } from "../app/api.js";
import { termFor, withTerm } from "../search/fields.js";
import { hintList } from "../search/hints.js";
import { endOf } from "../search/times.js";
import { button, h } from "../ui/dom.js";
import { empty, notice } from "../ui/states.js";
import { endInstant } from "../ui/times.js";
import { counted } from "../ui/words.js";
import { fieldOf, queryOf, refine } from "./filters.js";
import { fetchEvents } from "./list.js";
import { eventTable } from "./rows.js";

const TAIL_ROWS = 200;
const [POLL_MILLISECONDS, LATE_MILLISECONDS, HUNG_MILLISECONDS] = [1000, 5000, 30_000];
const LEEWAY_MILLISECONDS = 60_000; // Each arrival is looked at once, so a producer's fast clock must not hide it.
const LATE = "The live tail has had no answer for some seconds, so newer events may be missing.";

/** The filter with its list of modules or actions in the search, where a name that is yet to be logged is not refused. */
function withListInSearch(filter, name) {
  const terms = filter[name].split(",").map((value) => termFor(fieldOf(name), value.trim()));
  return { ...filter, [name]: null, search: withTerm(filter.search, `(${terms.join(" OR ")})`) };
}

/** The notice that the filter lets no new event through, if that is so. `size` is the log's. */
function endedNotice({ endDate, toSequence, search }, size) {
  if (endInstant(endDate) < serverNow() || toSequence <= size) {
    const remove = button("Remove the end", () => refine({ endDate: null, toSequence: null }), "small");
    return notice("warning", h("div.spread", "This view’s range has ended, so new events will not appear.", remove));
  }
  return endOf(search) < serverNow() && notice("warning", "The search asks for a time that is past, so new events will not appear.");
}

/**
 * Shows the newest events, and then puts each arrival on top, until `signal` ends it. It follows the chain and not
 * event times, so an event that arrives late is seen too.
 */
export async function tail(filter, { show, onArrival, showFollowing }, signal) {
  let [seen, events, hints, skipped] = [null, [], [], 0];
  let [problem, hasEnded] = [null, false];

  function draw(fresh = []) {
    if (signal.aborted) return;
    const ended = endedNotice(filter, seen?.size ?? 0);
    hasEnded = Boolean(ended);
    showFollowing(!problem && !ended);
    const waiting = () => (ended ? empty("search", "No events match") : empty("events", "Waiting for events", "Those that match appear here as they arrive."));
    show([
      problem && notice("warning", `${problem} Trying again.`),
      ended,
      skipped > 0 && notice("info", `${counted(skipped, "event")} arrived too fast to show. Turn Live off to page through all.`),
      h("div.card.flush", hintList(hints, {}), events.length ? eventTable(events, { fresh }) : waiting()),
    ]);
  }

  /** Only the hints about single terms: that nothing matches yet is no fault in a tail. */
  const aboutTerms = (page) => page.hints.filter(({ position }) => position !== null);

  async function begin(now, signal) {
    try {
      const page = await fetchEvents(queryOf(filter), signal);
      [seen, events, hints] = [now, page.items.filter((event) => event.sequence <= now.size), aboutTerms(page)];
    } catch (error) {
      const [, list] = error.code?.match(/^unknown_(modules|actions)_filter$/) ?? [];
      if (!list) throw error;
      filter = withListInSearch(filter, list);
      await begin(now, signal);
    }
  }

  /** Gives the events that have arrived, or null if there is nothing new to draw. */
  async function advance(signal) {
    const now = await head(signal);
    if (now.epoch !== seen?.epoch || now.size < seen.size) return begin(now, signal).then(() => []);
    const fromSequence = Math.max(seen.size + 1, filter.fromSequence ?? 0);
    const toSequence = Math.min(now.size, filter.toSequence ?? Infinity);
    if (fromSequence > toSequence) return null;
    const page = await fetchEvents({ ...queryOf(filter, LEEWAY_MILLISECONDS), fromSequence, toSequence, limit: TAIL_ROWS, count: true, hints: false }, signal);
    if (page.items.length && hints.length) hints = aboutTerms(await fetchEvents({ ...queryOf(filter, LEEWAY_MILLISECONDS), limit: 1 }, signal));
    seen = now;
    if (!page.items.length) return null;
    skipped += page.totalCount - page.items.length;
    events = [...page.items, ...events].slice(0, TAIL_ROWS);
    onArrival();
    return page.items;
  }

  function warn(text) {
    if (problem !== (problem = text)) draw();
  }

  for (let wait = 0; ; await pause(Math.max(wait, POLL_MILLISECONDS), signal)) {
    const attempt = new AbortController();
    const giveUp = () => attempt.abort(new Problem(0, { detail: LATE }));
    const timers = [setTimeout(() => problem || warn(LATE), LATE_MILLISECONDS), setTimeout(giveUp, HUNG_MILLISECONDS)];
    try {
      const fresh = await advance(AbortSignal.any([signal, attempt.signal]));
      const isStale = fresh || problem || hasEnded !== Boolean(endedNotice(filter, seen.size));
      [problem, wait] = [null, 0];
      if (isStale) draw(fresh ?? []);
    } catch (error) {
      if (!isOutage(error) && error.status !== 429 && !attempt.signal.aborted) throw error;
      wait = 1000 * (error.retryAfter ?? 0);
      warn(error.message);
    } finally {
      timers.forEach(clearTimeout);
    }
  }
}
