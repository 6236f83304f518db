// The list of alerts, with the selection that bulk actions apply to.

import { current, linkWith } from "../app/address.js";
import { may } from "../app/session.js";
import { severityDot, shortened } from "../events/rows.js";
import { badge, button, fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { action, emptyCard, notice, region, skeleton } from "../ui/states.js";
import { shortTime } from "../ui/times.js";
import { counted, number } from "../ui/words.js";
import { fetchGroups, queryOf } from "./groups.js";
import { assigneeMark, historicalBadge, statusBadge, titleOf, verdictBadge } from "./labels.js";
import { hasDraft } from "./notes.js";
import { triageButtons } from "./triage.js";

const DEGRADED = "This tenant has reached its limit of baselines, so some actors are not judged against their habits.";

function item(alert) {
  const { addresses, notes } = alert;
  return h(
    "a.item",
    { href: linkWith({ alert: alert.id, event: null }), "data-row": true, "data-key": alert.id },
    severityDot(alert.severity),
    h("strong.clip", { title: titleOf(alert) }, titleOf(alert)),
    h("p", shortened(alert.description)),
    h(
      "div.chips.muted",
      shortTime(alert.detectedAt),
      addresses.length > 0 && !alert.description.includes(addresses[0]) && h("span", addresses[0], addresses.length > 1 && ` +${addresses.length - 1}`),
      alert.acknowledged && statusBadge(alert),
      verdictBadge(alert),
      historicalBadge(alert),
      alert.follows && badge("warning", "again"),
      alert.status === "acknowledged" && alert.eventsSinceAcknowledged > 0 && badge("warning", `${number(alert.eventsSinceAcknowledged)} more since`),
      assigneeMark(alert),
      notes.length > 0 && h("span", counted(notes.length, "note")),
      h("span.draft", { hidden: !hasDraft(alert.id) }, "Unsent note"),
    ),
  );
}

function nothing(params, unjudged, isCut) {
  if (isCut) return null;
  const isPlain = Object.keys(queryOf(params)).length === 1 && !params.status;
  return emptyCard(unjudged ? "retention" : "check", isPlain ? "No open alerts" : "No such alerts", "New ones appear here by themselves.");
}

export function alertList(pageSignal, onChange) {
  const [warnings, list] = [h("div.stack"), region(pageSignal, "div.stack.groups-of-alerts")];
  const bar = h("div.bulk-actions", { role: "toolbar", "aria-label": "Selected alerts", hidden: true });
  const [selected, depths] = [new Set(), new Map()];
  let [groups, asked, drawn, latest, sizeBefore] = [[], null, null, 0, Infinity];

  function select(alertIds, isSelected) {
    for (const id of alertIds) selected[isSelected ? "add" : "delete"](id);
    showSelection();
  }

  const clear = () => select([...selected], false);

  function clearAndRefresh() {
    clear();
    return onChange();
  }

  function showSelection() {
    const chosen = groups.flatMap(({ alerts }) => alerts).filter(({ id }) => selected.has(id));
    for (const box of list.element.querySelectorAll("input")) {
      const alertIds = JSON.parse(box.dataset.alerts);
      const count = alertIds.filter((id) => selected.has(id)).length;
      Object.assign(box, { checked: count === alertIds.length, indeterminate: count > 0 && count < alertIds.length });
    }
    bar.hidden = !chosen.length;
    const close = button(icon("close"), clear, "quiet small square", { title: "Clear the selection" });
    fill(bar, chosen.length > 0 && [h("strong", `${number(chosen.length)} selected`), close, h("div.actions", triageButtons(chosen, clearAndRefresh, "small"))]);
  }

  function selector(label, alerts) {
    const alertIds = alerts.map(({ id }) => id);
    const onchange = ({ target }) => select(alertIds, target.checked);
    return (
      may("triage") && h("label.select", h("input", { type: "checkbox", "aria-label": label, "data-key": `select ${alertIds}`, "data-alerts": JSON.stringify(alertIds), onchange }))
    );
  }

  function moreOf(part, label) {
    function deepen() {
      depths.set(part, (depths.get(part) ?? 1) + 1);
      return refresh();
    }
    return h("div.more", action(label, deepen, "small"));
  }

  function group({ title, alerts, more }) {
    const all = selector(`Select all ${number(alerts.length)} shown under ${title}`, alerts);
    const header = h("header.alert-row", all, h("h2.clip", { title }, title), h("span.muted", number(alerts.length), more && "+"));
    const rows = alerts.map((alert) => h("div.alert-row", selector(`Select ${alert.description}`, [alert]), item(alert)));
    return h("section.card.flush", { "aria-label": title }, header, rows, more && moreOf(more, "Show more"));
  }

  function mark() {
    for (const row of list.element.querySelectorAll(".item")) {
      row.ariaCurrent = row.dataset.key === current().params.alert ? "true" : null;
      row.querySelector(".draft").hidden = !hasDraft(row.dataset.key);
    }
  }

  /** Fetch again, and redraw if anything differs. */
  async function refresh() {
    const [{ params }, turn] = [current(), ++latest];
    const found = await fetchGroups(params, depths, pageSignal);
    if (turn !== latest) return;
    // The rules are always a moment behind, as after each change here. That is news only if it lasts until the next look.
    const unjudged = found.judged < Math.min(found.size, sizeBefore) ? found.size - found.judged : 0;
    sizeBefore = found.size;
    fill(
      warnings,
      unjudged > 0 && notice("warning", `The rules have yet to judge ${counted(unjudged, "entry", "entries")}, so alerts may be missing.`),
      found.isDegraded && notice("warning", DEGRADED),
    );
    mark();
    if (drawn === (drawn = JSON.stringify([found.groups, found.isCut, unjudged > 0]))) return;
    groups = found.groups;
    list.put([groups.length ? groups.map(group) : nothing(params, unjudged, found.isCut), found.isCut && moreOf("", "Look further back")]);
    mark();
    showSelection();
  }

  /** Show what the address asks for. It fails as `refresh` does. */
  async function update(params) {
    mark();
    if (asked === (asked = JSON.stringify([queryOf(params), params.group]))) return;
    selected.clear();
    depths.clear();
    [groups, drawn] = [[], null];
    list.put(skeleton());
    showSelection();
    try {
      await refresh();
    } catch (error) {
      list.put(null);
      throw error;
    }
  }

  return { element: h("div.stack.master", warnings, list.element, bar), update, refresh };
}
