// Erasing a person: a preview first, then a confirmation.

import { call, path } from "../app/api.js";
import { ask } from "../ui/dialog.js";
import { badge, button, card, h, heading } from "../ui/dom.js";
import { field, form, input } from "../ui/forms.js";
import { pagedTable } from "../ui/paged.js";
import { notice, region } from "../ui/states.js";
import { shortTime } from "../ui/times.js";
import { counted, lines, number } from "../ui/words.js";
import { ended, jobStatus } from "./jobs.js";

const startErasure = ({ actor, terms }, dryRun) =>
  call("DELETE", path`audit/actors/${actor}/pii`, { query: { dryRun }, body: { terms } });

/** The service answers with the result, or with a job if that takes longer. */
async function resultOf(answer, onProgress, signal) {
  if (answer.jobId) return answer;
  const job = await ended(answer, path`audit/erasures/${answer.id}`, onProgress, signal);
  if (!job.result) throw new Error(job.error?.detail ?? `The job was ${job.status}.`);
  return job.result;
}

function figures(result) {
  const figure = (count, label) => h("div", h("strong", number(count)), h("span.muted", label));
  const { remaining, damaged, timelineEventsHeld } = result;
  return [
    h(
      "div.figures",
      figure(result.erased, result.dryRun ? "entries to erase" : "entries erased"),
      figure(result.held + timelineEventsHeld, "kept by a hold, for now"),
      figure(result.timelineEvents, "timeline events"),
      figure(result.messages, "waiting messages"),
    ),
    result.identity + result.content > 0 && h("p.hint", `Of the entries that match, ${number(result.identity)} lose their identity and ${number(result.content)} their content.`),
    remaining.length > 0 &&
      notice("warning", "Erasure does not reach these fields, which still name the person:", remaining.map((one) => h("div", h("code", one.field), ` in ${counted(one.count, "entry", "entries")}`))),
    damaged.length > 0 && notice("bad", `These entries fail verification, and stay as evidence: ${damaged.join(", ")}.`),
  ];
}

function historyCells(job) {
  const { actorId, dryRun } = job.params;
  const kind = dryRun ? badge("info", "preview") : badge("accent", actorId ? "erasure" : "after a hold");
  return [h("strong", actorId ?? "–"), kind, [shortTime(job.createdAt), h("div.muted", job.requestedBy)], job.result?.erased ?? "–", jobStatus(job)];
}

export function erasurePage(pageSignal) {
  const [outcome, history] = [region(pageSignal, "div.stack"), region(pageSignal, "div.stack")];
  const columns = ["Actor", "Kind", "Requested", "Entries", "Status"];
  const none = h("p.muted", "Nobody has been erased.");
  const reload = () => history.load((signal) => pagedTable("audit/erasures", signal, { columns, cells: historyCells, none }));
  const progress = (job) => outcome.put(jobStatus(job));
  const clear = () => outcome.load(async () => h("p.muted", "A preview shows what would go. It changes nothing."), { quietly: true });

  function confirm(order) {
    const content = [
      notice("bad", "This cannot be undone. Stored export files are deleted too."),
      field(`Type ${order.actor} to confirm`, input("again", "", { required: true })),
    ];
    async function submit({ again }) {
      if (again !== order.actor) throw new Error("That is not the actor’s id.");
      const answer = await startErasure(order, false);
      outcome.load(async (signal) => {
        const result = await resultOf(answer, progress, signal).finally(reload);
        return [notice("good", `The erasure of ${order.actor} is done.`), figures(result)];
      });
    }
    ask("Erase this person?", content, "Erase for good", submit, { kind: "danger" });
  }

  const preview = ({ actor, terms }) =>
    outcome.load(async (signal) => {
      const order = { actor: actor.trim(), terms: lines(terms) };
      const result = await resultOf(await startErasure(order, true), progress, signal).finally(reload);
      const matches = result.erased + result.held + result.messages + result.timelineEvents + result.timelineEventsHeld > 0;
      const next = matches ? h("div.actions", button("Erase…", () => confirm(order), "danger")) : notice("info", "There is nothing to erase. Check the id.");
      return [figures(result), next];
    }).then(() => outcome.element.scrollIntoView({ block: "nearest" }));

  const fields = [
    field("Actor id", input("actor", "", { required: true, pattern: ".*\\S.*" })),
    field("Other terms", h("textarea", { name: "terms", rows: 3 }), "Optional, one on each line: a phone number, another spelling."),
  ];
  clear();
  reload();
  const element = h(
    "div.page.narrow",
    heading("Erasure", "Remove a person’s name, e-mail and addresses. The log still verifies afterwards."),
    h("div.cards", card("Who", h("div", { oninput: clear }, form(fields, "Preview", preview))), card("What goes", outcome.element)),
    h("section.group", h("h2", "History"), history.element),
  );
  return { element };
}
