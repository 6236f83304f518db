// Exports: their progress and their files.

import { named } from "../access/names.js";
import { path } from "../app/api.js";
import { fixedChips } from "../events/chips.js";
import { filterParams } from "../events/filters.js";
import { badge, button, h, heading } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { pagedTable } from "../ui/paged.js";
import { action, emptyCard, notice, region } from "../ui/states.js";
import { shortTime } from "../ui/times.js";
import { bytes, counted } from "../ui/words.js";
import { following, jobStatus } from "./jobs.js";
import { askForExport, download, FORMATS } from "./new-export.js";

function covers({ filters }) {
  if (!filters) return h("span.muted", "Its filter is not on record.");
  return Object.keys(filters).length ? fixedChips(filterParams(filters)) : h("span.muted", "No filter");
}

const warning = ({ result }) => result?.integrity?.warning && notice("bad", result.integrity.warning);

function outcome(job) {
  const { result, expiresAt } = job;
  const isReady = job.status === "completed";
  const status = result?.integrity?.verified === false ? badge("bad", "log is broken") : jobStatus(job);
  return [
    result ? [h("div.unbroken", counted(result.events, "event")), h("div.muted", { title: `SHA-256 ${result.sha256}` }, bytes(result.bytes))] : "–",
    [status, isReady && expiresAt && h("div.muted", "Kept until ", shortTime(expiresAt)), warning(job)],
    isReady && action([icon("exports"), "Download"], () => download(job), "small", { "data-row": true }),
  ];
}

function cells(job, signal) {
  const route = path`audit/export/${job.id}`;
  return [
    h("div.stack.tight", h("strong", FORMATS.get(job.params.format)?.[0] ?? job.params.format), covers(job)),
    [shortTime(job.createdAt), h("div.muted", named(job.requestedBy))],
    ...following(job, route, `${route}/cancel`, signal, outcome),
  ];
}

export function exportsPage(pageSignal) {
  const list = region(pageSignal);
  const columns = ["Export", "Requested", "Size", "Status", ""];
  const none = emptyCard("exports", "No exports yet", "Export the whole log here, or any view from the Events page.");
  const reload = () => list.load((signal) => pagedTable("audit/export", signal, { columns, cells: (job) => cells(job, signal), none }));
  reload();
  const create = button([icon("plus"), "Export the whole log"], () => askForExport({}, reload), "primary");
  const hint = h("p.hint", "To check a bundle without a server: ", h("code.whole", "timeline verify --bundle FILE --key KEY"));
  return { element: h("div.page.narrow", heading("Exports", "Files for auditors. Each request is recorded in the log.", create), list.element, hint) };
}
