// What an alert rests on: its events, its subjects, and what else its actor set off.

import { link, linkWith } from "../app/address.js";
import { get } from "../app/api.js";
import { fetchEvent } from "../events/pane.js";
import { eventStep, severityDot, shortened } from "../events/rows.js";
import { h, section } from "../ui/dom.js";
import { gradually, moreButton } from "../ui/paged.js";
import { notice } from "../ui/states.js";
import { DAY, shortTime } from "../ui/times.js";
import { counted, number } from "../ui/words.js";
import { ALERTS, statusBadge, titleOf } from "./labels.js";

const AT_ONCE = 20;
const RELATED = 12;

const orWhyNot = (error) => (error.status === 409 || error.status === 404 ? h("li", notice("bad", error.message)) : Promise.reject(error));

/** What has joined an alert since somebody acknowledged it. */
export async function eventsSince({ eventsSinceAcknowledged: count, eventIdsSinceAcknowledged: ids }, signal) {
  if (!count) return null;
  const steps = await Promise.all(ids.map((id) => fetchEvent(id, signal).then((event) => eventStep(event), orWhyNot)));
  const rest = ids.length < count && h("p.hint", `These are the last ${number(ids.length)}.`);
  return section(`${counted(count, "more event")} since it was acknowledged`, h("ol.steps.since", steps), rest);
}

export async function eventsBehind({ affectedEventIds: ids, eventCount, firstSeenAt }, signal) {
  if (!eventCount) return null;
  const list = h("ol.steps");
  const read = async (id) => eventStep(await fetchEvent(id, signal), id === ids[0] ? null : firstSeenAt);
  async function next() {
    const some = ids.slice(list.children.length, list.children.length + AT_ONCE);
    list.append(...(await Promise.all(some.map((id) => read(id).catch(orWhyNot)))));
    return list.children.length < ids.length;
  }
  const partial = ids.length < eventCount && h("p.hint", `The alert names ${number(ids.length)} of them; others are purged or past its rule’s limit.`);
  const count = Math.max(eventCount, ids.length); // A login after failures also names failures that it does not count.
  return section(count === 1 ? "The event" : `${number(count)} events, in order`, list, (await next()) && moreButton(next), partial);
}

function subjectItem({ name, details, detectedAt, eventId }) {
  const href = details.actor_id ? link("actor", { id: details.actor_id }) : details.ip_address && link("address", { ip: details.ip_address });
  const time = shortTime(detectedAt);
  return h("li", h(href ? "a.clip" : "span.clip", { href, title: name }, shortened(name)), eventId ? h("a.muted", { href: linkWith({ event: eventId }) }, time) : time);
}

/** Those for whom a folded alert's rule fired. */
export function subjectsOf({ subjects, catchingUp }) {
  if (!subjects.length) return null;
  return section(`${counted(subjects.length, catchingUp ? "late burst" : "subject")}, as they joined`, gradually(h("ol.subjects"), subjects, AT_ONCE, subjectItem));
}

/** The alerts of any rule about the same actor, from a day before this one to a day after. */
export async function sameActor(alert, signal) {
  const [actorId] = alert.actors;
  if (alert.actors.length !== 1 || alert.subjects.length) return null;
  const around = (by) => new Date(Date.parse(alert.detectedAt) + by).toISOString();
  const page = await get(ALERTS, { actorId, startDate: around(-DAY), endDate: around(DAY), limit: 200 }, signal);
  const all = page.items.toReversed();
  if (all.length < 2) return null;
  const first = Math.max(0, Math.min(all.findIndex(({ id }) => id === alert.id) - RELATED / 2, all.length - RELATED));
  const step = (other) =>
    h(
      "li",
      h(
        "a",
        { href: linkWith({ alert: other.id, event: null }), "aria-current": other.id === alert.id && "true" },
        severityDot(other.severity),
        h("strong.clip", titleOf(other)),
        h("span.end.muted", other.acknowledged && [statusBadge(other), " "], shortTime(other.detectedAt)),
      ),
    );
  const everything = h("a", { href: link("alerts", { actorId, status: "all", alert: alert.id }) }, "All alerts of this actor");
  const title = `This actor’s ${number(all.length)}${page.hasMore ? "+" : ""} alerts within a day, in order`;
  return section(title, h("ol.steps.related", all.slice(first, first + RELATED).map(step)), h("p.hint", everything));
}
