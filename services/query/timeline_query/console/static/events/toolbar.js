// The controls of the events view: the search, the time range, the live switch, and the layout.

import { current, linkWith } from "../app/address.js";
import { may, session } from "../app/session.js";
import { askForExport } from "../governance/new-export.js";
import { ruleFromSearch } from "../rules/editor.js";
import { searchBox } from "../search/box.js";
import { pickField } from "../search/picker.js";
import { showSavedSearches } from "../search/saved.js";
import { ask } from "../ui/dialog.js";
import { button, h } from "../ui/dom.js";
import { pair, segments, select, timeField } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { action } from "../ui/states.js";
import { endInstant, endOfSecond, fromWallClock, instant } from "../ui/times.js";
import { filterOf, hasColumn, queryOf, RANGES, refine, toggleColumn, UNGROUPED } from "./filters.js";

function askForRange() {
  const { startDate, endDate } = current().params;
  const fields = pair(timeField("From", "start", startDate), timeField("To", "end", endDate && endInstant(endDate)));
  const [startBefore, endBefore] = [...fields.querySelectorAll("input")].map((input) => input.value);
  ask("Time range", fields, "Apply", ({ start, end }) => {
    // A bound that was left alone stays exact: a field holds neither fractions nor which of two equal hours is meant.
    const range = { startDate: start && start === startBefore ? startDate : fromWallClock(start), endDate: end && end === endBefore ? endDate : endOfSecond(end) };
    if (instant(range.startDate) > endInstant(range.endDate)) throw new Error("The range ends before it starts.");
    refine({ range: null, ...range });
  });
}

const rangeOf = (params) => params.range ?? (params.startDate || params.endDate ? "custom" : "");

export function toolbar({ reload, toggleFacets }, signal) {
  function onSearch(search) {
    const before = location.hash;
    refine({ search });
    if (location.hash === before) reload();
  }
  const context = () => queryOf(filterOf({ ...current().params, search: null }));
  const search = searchBox({ context, onSearch, onClear: () => refine({ search: null }) });
  /** Work on the view takes the search that the box shows, entered or not. A dialog would close as the address changes. */
  const withTyped = (work) => async () => {
    const before = location.hash;
    if (search.enterTyped() && location.hash !== before) await new Promise((changed) => addEventListener("hashchange", changed, { once: true }));
    return work(current().params);
  };
  function onchange() {
    if (range.value !== "choose") return refine({ range: range.value, startDate: null, endDate: null });
    range.value = rangeOf(current().params);
    askForRange();
  }
  const presets = [...RANGES].map(([name, [label]]) => [name, label]);
  const options = [["", "All time"], ...presets, ["choose", "Choose dates…"], ["custom", "Custom range"]];
  const range = select("range", options, "", { "aria-label": "Time range", onchange });
  range.options[range.length - 1].hidden = true;
  const switchLive = (params) => refine(params.live ? { live: null } : { ...UNGROUPED, live: 1, sort: null, around: null });
  const live = button([h("i.pulse"), "Live"], withTyped(switchLive), "live");
  const showSaved = withTyped(() => showSavedSearches(signal));
  const makeRule = withTyped((params) => ruleFromSearch(params, signal));
  const exportView = withTyped((params) => askForExport(queryOf(filterOf(params))));
  const element = h(
    "div.toolbar",
    search.element,
    range,
    button([icon("filter"), "Filters"], toggleFacets, "facets-switch"),
    live,
    !session.embedded && button([icon("saved"), "Saved"], showSaved),
    may("administer") && action([icon("rules"), "Make a rule"], makeRule, "", { title: "Raise an alert when events match this search" }),
    may("export") && action([icon("exports"), "Export"], exportView),
  );
  function update(params) {
    search.update(params.search);
    range.value = rangeOf(params);
    live.ariaPressed = String(Boolean(params.live));
  }
  /** The switch is green only while the tail says that it follows the log. */
  const showFollowing = (isFollowing) => live.classList.toggle("following", isFollowing);
  return { element, update, showFault: search.showFault, showFollowing };
}

const VIEWS = [
  [false, "List"],
  [true, "Top values"],
];
const ORDERS = [
  [null, "Newest first"],
  ["time", "Oldest first"],
];

/** The choice between events and their counts, and how the events are laid out. */
export function viewBar(params) {
  const { groupBy, sort, live } = params;
  const viewLink = (grouped) => linkWith(grouped ? { groupBy: groupBy ?? "action", live: null, around: null, cursor: null } : UNGROUPED);
  const addColumn = () => pickField("Add a column", queryOf(filterOf(params)), (field) => hasColumn(field) || toggleColumn(field));
  return [
    segments("View", VIEWS, Boolean(groupBy), viewLink),
    !groupBy &&
      h(
        "div.actions",
        !live && segments("Order", ORDERS, sort === "-time" ? null : sort, (value) => linkWith({ sort: value, cursor: null })),
        action([icon("columns"), h("span", "Add a column")], addColumn, "small add-column", { "aria-label": "Add a column" }),
      ),
  ];
}
