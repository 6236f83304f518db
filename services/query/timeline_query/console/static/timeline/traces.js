// One correlation as a trace: steps in order, each with its lane and its milliseconds from the first.

import { get, path, unless } from "../app/api.js";
import { milliseconds } from "../ui/times.js";

const MAX_STEPS = 1000;
const LONGEST = 5;

/** Time is the latest wall time so far, as in the API's critical path, so that no stage runs backwards. */
function timed(steps) {
  let reached = 0;
  return steps.map((step) => ({ ...step, at: (reached = Math.max(reached, milliseconds(step.time) - milliseconds(steps[0].time))) }));
}

async function causalTrace(id, signal) {
  const route = path`timeline/hlc/${id}`;
  const page = await get(route, { limit: MAX_STEPS }, signal);
  if (!page.events.length) return null;
  const critical = await get(`${route}/critical-path`, { limit: LONGEST }, signal);
  const audited = await get("audit/events", { correlationId: id, limit: 1, count: false }, signal);
  const believed = page.events.filter((event) => !event.clockSkew);
  return {
    source: "causal",
    isAudited: audited.items.length > 0,
    count: page.totalCount,
    isCut: page.hasMore,
    skewed: critical.skewedEvents,
    backward: critical.backwardEvents,
    total: Number(critical.totalDurationMs),
    steps: timed(believed.map((event) => ({ key: event.tHlc, lane: event.service, name: event.kind, time: event.tsWall, event }))),
    longest: critical.stages.map((stage) => ({ key: stage.toHlc, lane: stage.service, name: stage.stage.replace(" -> ", " → "), length: Number(stage.durationMs) })),
  };
}

async function auditTrace(id, signal) {
  const cluster = await get(path`audit/correlations/${id}`, {}, signal).catch(unless(["correlation_not_found"], null));
  if (!cluster) return null;
  const readable = cluster.events.filter((event) => !event.damaged);
  readable.sort((a, b) => (a.timestamp === b.timestamp ? a.sequence - b.sequence : a.timestamp < b.timestamp ? -1 : 1));
  const steps = timed(readable.map((event) => ({ key: event.id, lane: event.module, name: event.action, time: event.timestamp, event })));
  const stages = steps.slice(1).map(({ key, lane, name, at }, before) => ({ key, lane, name: `${steps[before].name} → ${name}`, length: at - steps[before].at }));
  return {
    source: "audit",
    isAudited: true,
    count: cluster.eventCount,
    isCut: !cluster.complete || steps.length > MAX_STEPS,
    damaged: cluster.events.length - readable.length,
    total: steps.at(-1)?.at ?? 0,
    steps: steps.slice(0, MAX_STEPS),
    longest: stages.sort((a, b) => b.length - a.length).slice(0, LONGEST),
  };
}

/** Its causal events, or else its audit events with modules as lanes. Null if it has neither. */
export const traceOf = async (id, signal) => (await causalTrace(id, signal)) ?? auditTrace(id, signal);
