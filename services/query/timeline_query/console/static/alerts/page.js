// The alerts page: the queue beside the alert that is open, the counts by rule, and the mutes. It keeps itself current.

import { link } from "../app/address.js";
import { get, pause } from "../app/api.js";
import { fill, h, heading } from "../ui/dom.js";
import { segments } from "../ui/forms.js";
import { empty, failure, region } from "../ui/states.js";
import { countsByRule } from "./counts.js";
import { alertDetail } from "./detail.js";
import { filterBar } from "./filters.js";
import { ALERTS } from "./labels.js";
import { alertList } from "./list.js";
import { MUTES, mutedMatches, muteTable } from "./mutes.js";

const REFRESH_MILLISECONDS = 5000;
const SUMMARY = `${ALERTS}/summary`;

// A view is `(signal, refresh) => ({ element, update(params), refresh() })`. The `refresh` that it gets reports failures.

function queueView(signal, onChange) {
  const [filters, detail] = ["div.actions.alert-filters", "div.card.detail"].map((selector) => region(signal, selector));
  const list = alertList(signal, onChange);
  const split = h("div.split", list.element, detail.element);
  /** @type {Members} */
  let params = {};
  let [summary, opened] = [null, null];

  const showFilters = () => filters.show([{ ...params, event: null }, summary?.total], () => filterBar(params, summary));
  async function count() {
    summary = await get(SUMMARY, {}, signal);
    showFilters();
  }
  async function open(loading) {
    opened = null;
    if (!params.alert) return empty("alerts", "Choose an alert", "Its events appear here, in order. The keys j and k move through the list.");
    const found = await alertDetail(params.alert, onChange, loading);
    if (!loading.aborted) opened = found;
    detail.element.scrollTo(0, 0);
    return found.content;
  }
  function update(wanted) {
    params = wanted;
    split.classList.toggle("chosen", Boolean(params.alert));
    showFilters();
    detail.show(params.alert, open);
    return Promise.all([list.update(params), summary ?? count()]);
  }
  const refresh = () => Promise.all([list.refresh(), count(), opened?.refresh()]);
  return { element: [filters.element, split], update, refresh };
}

function countsView(signal) {
  const content = region(signal);
  async function refresh() {
    const summary = await get(SUMMARY, {}, signal);
    content.show(summary, () => countsByRule(summary));
  }
  return { element: content.element, update: refresh, refresh };
}

function mutesView(signal, onChange) {
  const [list, matches] = [region(signal), region(signal, "div.stack")];
  async function refresh() {
    const { items } = await get(MUTES, {}, signal);
    list.show(items, () => muteTable(items, onChange));
  }
  async function update({ mute }) {
    await Promise.all([refresh(), matches.show(mute, (loading) => mute && mutedMatches(mute, loading))]);
    matches.element.firstElementChild?.firstElementChild?.scrollIntoView({ block: "nearest" });
  }
  return { element: [list.element, matches.element], update, refresh };
}

/** @type {[name: string, label: string, build: Function][]} */
const VIEWS = [
  [null, "Queue", queueView],
  ["rules", "By rule", countsView],
  ["mutes", "Mutes", mutesView],
];

const viewLink = (view) => link("alerts", { view });

export function alertsPage(pageSignal) {
  const [tabs, problem, body] = [h("div"), h("div.problem"), h("div.stack.alerts")];
  let shown;

  async function reporting(work) {
    try {
      await work;
      fill(problem);
    } catch (error) {
      if (error.name !== "AbortError") fill(problem, failure(error, refresh));
    }
  }
  const refresh = () => reporting(shown.refresh());

  function update(params) {
    const [name, , build] = VIEWS.find(([view]) => view === params.view) ?? VIEWS[0];
    if (build !== shown?.build) {
      const leaving = new AbortController();
      shown?.leaving.abort();
      shown = { build, leaving, ...build(AbortSignal.any([pageSignal, leaving.signal]), refresh) };
      fill(tabs, segments("View", VIEWS, name, viewLink));
      fill(body, shown.element);
    }
    reporting(shown.update(params));
  }

  async function keepCurrent() {
    while (!pageSignal.aborted) {
      await pause(REFRESH_MILLISECONDS);
      if (!pageSignal.aborted && !document.hidden) await refresh();
    }
  }
  keepCurrent();
  document.addEventListener("visibilitychange", () => document.hidden || refresh(), { signal: pageSignal });

  return { element: h("div.page", heading("Alerts", null, tabs), problem, body), update };
}
