// Fetching the alerts that the address asks for, in groups.

import { get, head } from "../app/api.js";
import { SEVERITIES, shortened } from "../events/rows.js";
import { sentenceCase } from "../ui/words.js";
import { ALERTS, titleOf } from "./labels.js";

export const GROUPINGS = [
  ["", "By severity"],
  ["actor", "By actor"],
  ["rule", "By rule"],
  ["time", "Newest first"],
];
const FIRST_OF_A_SEVERITY = 25;
const FIRST = 200;

/** All but the view's own parameters. One that the API does not know is thus refused, and never ignored. */
export function queryOf({ status = "open", alert, event, group, view, ...filter }) {
  return { ...filter, status: status === "all" ? null : status };
}

/** Read so many pages. They are all read again on a refresh, so that what was unfolded stays so. */
async function readPages(query, count, signal) {
  let page = await get(ALERTS, query, signal);
  const items = [...page.items];
  for (let read = 1; read < count && page.hasMore; read++) {
    page = await get(ALERTS, { ...query, cursor: page.cursor }, signal);
    items.push(...page.items);
  }
  return { ...page, items };
}

const rank = (alerts) => Math.min(...alerts.map(({ severity }) => SEVERITIES.indexOf(severity)));
const ruleCount = (alerts) => new Set(alerts.map(({ ruleId }) => ruleId)).size;
const gravestFirst = (groups) => groups.sort((a, b) => rank(a.alerts) - rank(b.alerts) || ruleCount(b.alerts) - ruleCount(a.alerts));

export const isAboutOne = ({ actorId, address }) => Boolean(actorId || address);

/** Alerts that are also about others stand apart, so that selecting all of one actor's does not close theirs. */
function gather(alerts, params) {
  const isShared = ({ actors, addresses }) => (params.actorId && actors.length > 1) || (params.address && addresses.length > 1);
  const shared = { title: "Also about others", alerts: alerts.filter(isShared) };
  const own = alerts.filter((alert) => !isShared(alert));
  return [...grouped(own, params), shared];
}

function grouped(alerts, params) {
  const { group } = params;
  if (group === "actor") {
    const byActor = Map.groupBy(alerts.toReversed(), ({ actors, subjects }) => (subjects.length || actors.length !== 1 ? null : actors[0]));
    return gravestFirst([...byActor].reverse().map(([actor, found]) => ({ title: shortened(actor) ?? "Several actors, or none", alerts: found })));
  }
  if (group === "rule") {
    const byRule = Map.groupBy(alerts, ({ ruleId, ruleKind }) => ruleId ?? ruleKind);
    return gravestFirst([...byRule.values()].map((found) => ({ title: titleOf(found[0]), alerts: found })));
  }
  return [isAboutOne(params) && !group ? { title: "In order", alerts: alerts.toReversed() } : { title: "Newest first", alerts }];
}

/** `depths` says how many pages to read of each severity, or under "" of all. `more` names the one that has further pages. */
export async function fetchGroups(params, depths, signal) {
  const query = queryOf(params);
  const isBySeverity = !params.group && !isAboutOne(params);
  const parts = isBySeverity ? (params.severity ? [params.severity] : SEVERITIES) : [""];
  const { size } = await head(signal);
  const read = (part) => readPages({ ...query, ...(part ? { severity: part, limit: FIRST_OF_A_SEVERITY } : { limit: FIRST }) }, depths.get(part) ?? 1, signal);
  const pages = await Promise.all(parts.map(read));
  const groups = isBySeverity ? pages.map((page, at) => ({ title: sentenceCase(parts[at]), alerts: page.items, more: page.hasMore && parts[at] })) : gather(pages[0].items, params);
  return {
    groups: groups.filter(({ alerts }) => alerts.length),
    isCut: !isBySeverity && pages[0].hasMore,
    size,
    judged: Math.min(...pages.map((page) => page.evaluatedThrough)),
    isDegraded: pages[0].baselineState !== "complete",
  };
}
