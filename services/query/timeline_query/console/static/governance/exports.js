// Exports: their progress and their files.

import { named } from "../access/names.js";
import { call, path } from "../app/api.js";
import { fixedChips } from "../events/chips.js";
import { filterParams } from "../events/filters.js";
import { badge, button, fill, h, heading } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { pagedTable } from "../ui/paged.js";
import { action, empty, failure, notice, region } from "../ui/states.js";
import { shortTime } from "../ui/times.js";
import { bytes, counted } from "../ui/words.js";
import { ended, isRunning, jobStatus } from "./jobs.js";
import { askForExport, download, FORMATS } from "./new-export.js";

function covers({ filters }) {
  if (!filters) return h("span.muted", "Its filter is not on record.");
  return Object.keys(filters).length ? fixedChips(filterParams(filters)) : h("span.muted", "No filter");
}

const warning = ({ result }) => result?.integrity?.warning && notice("bad", result.integrity.warning);

function cells(first, signal) {
  const route = path`audit/export/${first.id}`;
  const [status, size, actions] = [h("div"), h("div"), h("div.actions")];
  const cancel = action("Cancel", () => call("POST", `${route}/cancel`), "small");
  function draw(job) {
    const isReady = job.status === "completed";
    fill(
      status,
      job.result?.integrity?.verified === false ? badge("bad", "log is broken") : jobStatus(job),
      isReady && job.expiresAt && h("div.muted", "Kept until ", shortTime(job.expiresAt)),
      warning(job),
    );
    fill(size, job.result ? [h("div.unbroken", counted(job.result.events, "event")), h("div.muted", { title: `SHA-256 ${job.result.sha256}` }, bytes(job.result.bytes))] : "–");
    if (isReady)
      fill(
        actions,
        action([icon("exports"), "Download"], () => download(job), "small", { "data-row": true }),
      );
    else if (!isRunning(job)) fill(actions);
  }
  fill(actions, cancel);
  draw(first);
  ended(first, route, draw, signal).catch((error) => fill(status, failure(error)));
  return [
    h("div.stack.tight", h("strong", FORMATS.get(first.params.format)?.[0] ?? first.params.format), covers(first)),
    [shortTime(first.createdAt), h("div.muted", named(first.requestedBy))],
    size,
    status,
    actions,
  ];
}

export function exportsPage(pageSignal) {
  const list = region(pageSignal);
  const columns = ["Export", "Requested", "Size", "Status", ""];
  const none = h("div.card", empty("exports", "No exports yet", "Export the whole log here, or any view from the Events page."));
  const reload = () => list.load((signal) => pagedTable("audit/export", signal, { columns, cells: (job) => cells(job, signal), none }));
  reload();
  const element = h(
    "div.page.narrow",
    heading(
      "Exports",
      "Files for auditors. Each request is recorded in the log.",
      button([icon("plus"), "Export the whole log"], () => askForExport({}, reload), "primary"),
    ),
    list.element,
    h("p.hint", "To check a bundle without a server: ", h("code.whole", "timeline verify --bundle FILE --key KEY")),
  );
  return { element };
}
