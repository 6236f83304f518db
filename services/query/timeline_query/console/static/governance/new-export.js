// Asking for an export.

import { go, link } from "../app/address.js";
import { call, path, request } from "../app/api.js";
import { session } from "../app/session.js";
import { fixedChips } from "../events/chips.js";
import { filterBody } from "../events/filters.js";
import { ask } from "../ui/dialog.js";
import { h, save } from "../ui/dom.js";
import { choice, radioGroup } from "../ui/forms.js";
import { toast } from "../ui/states.js";
import { ended } from "./jobs.js";

export const FORMATS = new Map([
  ["bundle", ["Evidence bundle", "Signed, with proofs. An auditor can verify it offline."]],
  ["csv", ["CSV", "For a spreadsheet."]],
  ["ndjson", ["NDJSON", "One event on each line."]],
  ["json", ["JSON", "One array of events."]],
]);

export async function download(job) {
  const response = await request("GET", path`audit/export/${job.id}/download`);
  save(await response.blob(), response.headers.get("Content-Disposition").match(/filename="(.+)"/)[1]);
}

/** The embedded view has no page of exports, so its dialog waits for the file. */
async function waitAndDownload(started) {
  const job = await ended(started, path`audit/export/${started.id}`, () => {});
  if (job.status !== "completed") throw new Error(job.error?.detail ?? `The export is ${job.status}.`);
  await download(job);
  if (job.result.integrity?.warning) toast("bad", job.result.integrity.warning);
}

function reach(query) {
  const names = Object.keys(query);
  const isComplete = !session.filter && ["Date", "Sequence"].some((ending) => names.every((name) => name.endsWith(ending)));
  return isComplete ? "A bundle of this proves that no entry is left out." : "A bundle of this proves that each entry is genuine, but not that none is left out.";
}

export function askForExport(query, onStarted = session.embedded ? waitAndDownload : () => go(link("exports"))) {
  const formats = [...FORMATS].map(([value, [label, about]]) => choice(label, about, { name: "format", value, checked: value === "bundle" }));
  const everything = session.filter ? "All events of this view." : "The whole log. Only a bundle also has Timeline’s own records and the links of purged events.";
  const covers = Object.keys(query).length ? fixedChips(query) : h("p", everything);
  const content = [h("div.stack", covers, h("p.hint", reach(query))), radioGroup("Format", formats)];
  const filters = filterBody(query);
  async function submit({ format }) {
    const started = await call("POST", "audit/export", { body: { format, filters } });
    if (started.hints) toast("warning", `The export may not hold what you meant. ${started.hints.map((hint) => hint.detail).join(" ")}`);
    await onStarted(started);
  }
  ask("Export events", content, "Start export", submit);
}
