// The events view.

import { get } from "../app/api.js";
import { fill, h } from "../ui/dom.js";
import { region } from "../ui/states.js";
import { chips } from "./chips.js";
import { facets } from "./facets.js";
import { filterOf, queryOf } from "./filters.js";
import { histogram } from "./histogram.js";
import { eventsAt, tail } from "./list.js";
import { toolbar } from "./toolbar.js";

export function eventsPage(pageSignal) {
  const [chart, counts, list] = ["div.chart", "aside.facets", "div.stack"].map((selector) => region(pageSignal, selector));
  const [earlier, expanded] = [new Map(), new Set()];
  const inForce = h("div.chips");
  const bar = toolbar({ reload: () => draw(true), toggleFacets: () => element.classList.toggle("with-facets") });
  let [params, filterKey, listKey] = [{}];
  let [counting, recount] = [0, false];

  // The list says what is wrong with a filter, so the counts need not say it again.
  const unlessRefused = (render) => (signal) =>
    render(signal).catch((error) => (error.status === 400 || !("status" in error) ? null : Promise.reject(error)));

  async function loadCounts(options) {
    const filter = filterOf(params);
    let shared;
    const stats = (signal) => (shared ??= get("audit/stats", queryOf(filter), signal)).finally(() => (shared = null));
    counting += 1;
    await Promise.all([
      chart.load(unlessRefused(async (signal) => histogram(await stats(signal), queryOf(filter))), options),
      counts.load(unlessRefused(async (signal) => facets(queryOf(filter), stats(signal), expanded, signal)), options),
    ]);
    counting -= 1;
    if (recount && !pageSignal.aborted) onArrival();
  }

  /** Arrivals never interrupt a count, or on a busy log none would finish. */
  function onArrival() {
    recount = counting > 0;
    if (!recount) loadCounts({ quietly: true });
  }

  function show(content) {
    list.element.ariaBusy = null;
    list.put(content);
  }

  function draw(again) {
    const filter = filterOf(params);
    const { cursor, live } = params;
    if (filterKey !== (filterKey = JSON.stringify(filter)) || again) {
      earlier.clear();
      fill(inForce, chips(filter));
      loadCounts();
    }
    if (listKey !== (listKey = JSON.stringify([filter, cursor, live])) || again) {
      list.load((signal) => (live ? tail(filter, { show, onArrival }, signal) : eventsAt(filter, cursor, earlier, signal)));
      element.closest("main").scrollTo(0, 0);
    }
  }

  const results = h("div.results", chart.element, list.element);
  counts.element.ariaLabel = "Facets";
  const element = h("div.page.explorer", h("h1.unseen", "Events"), bar.element, inForce, h("div.columns", counts.element, results));
  function update(next) {
    params = next;
    bar.update(params);
    draw(false);
  }
  return { element, update };
}
