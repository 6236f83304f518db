// The page that erases a person, after a preview and a confirmation, and that makes their access report.

import { call, path } from "../app/api.js";
import { ask } from "../ui/dialog.js";
import { button, card, fill, h, heading } from "../ui/dom.js";
import { checkbox, field, fieldError, form, input } from "../ui/forms.js";
import { action, notice, region, toast } from "../ui/states.js";
import { counted, lines } from "../ui/words.js";
import { figures, hasWork, particulars, verdict } from "./erasure-answer.js";
import { downloadReport, erasureList, reportList } from "./erasure-history.js";
import { completed, erasureResult, jobStatus } from "./jobs.js";

const startErasure = ({ actor, ...body }, dryRun) => call("DELETE", path`audit/actors/${actor}/pii`, { query: { dryRun }, body });

async function makeReport({ actor, terms }, format, onStart, signal) {
  const started = await call("POST", path`audit/actors/${actor}/report`, { body: { terms, format } });
  onStart();
  const job = await completed(started, path`audit/reports/${started.id}`, () => {}, signal);
  await downloadReport(job);
  const { notSearched, leftOut: { others = 0, privileged = 0 } = {} } = job.result;
  const summary = `Left out: ${counted(others, "item")} of other people’s, and ${counted(privileged, "legal hold")}.`;
  toast(notSearched.length ? "warning" : "good", notSearched[0]?.detail ?? summary);
}

export function erasurePage(pageSignal) {
  const [outcome, history, reports] = [1, 2, 3].map(() => region(pageSignal, "div.stack"));
  const details = h("div.stack.roomy");
  let edits = 0;

  function reload() {
    history.load((signal) => erasureList(signal, reload));
    reports.load(reportList);
  }

  function clear() {
    edits += 1;
    fill(details);
    outcome.load(async () => h("p.muted", "A preview shows what would go. It changes nothing."), { quietly: true });
  }

  /** Follows a request to its answer, and shows that with what `frame` puts around its figures. */
  const show = (started, frame) =>
    outcome.load(async (signal) => {
      fill(details);
      if (!started.jobId) {
        outcome.put(jobStatus(started));
        reload();
      }
      const answer = await erasureResult(started, (job) => outcome.put(jobStatus(job)), signal).finally(reload);
      signal.throwIfAborted();
      fill(details, particulars(answer, signal));
      return frame(answer);
    });

  function confirm(order) {
    const content = [
      notice("bad", "This cannot be undone. Stored export files are deleted too.", order.entire && " Events whose header names the person go entirely."),
      field(`Type ${order.actor} to confirm`, input("again", "", { required: true })),
    ];
    async function submit({ again }) {
      if (again !== order.actor) throw fieldError("again", "That is not the actor’s id");
      show(await startErasure(order, false), (answer) => [verdict(order.actor, answer), figures(answer)]);
    }
    ask("Erase this person?", content, "Erase for good", submit, { kind: "danger" });
  }

  async function preview({ actor, terms, includeAbout, entire, resourceTypes }) {
    const types = lines(resourceTypes.replaceAll(",", "\n"));
    const order = { actor: actor.trim(), terms: lines(terms), includeAbout: Boolean(includeAbout), entire: Boolean(entire), resourceTypes: types };
    const report = [
      action("Download access report", () => makeReport(order, "html", reload, pageSignal)),
      action("As JSON lines", () => makeReport(order, "ndjson", reload, pageSignal), "quiet"),
    ];
    const frame = (answer) => [
      figures(answer),
      !hasWork(answer) && notice("info", "Nothing that was looked for can be erased.", !answer.remaining.length && " Check the id."),
      h("div.actions", report, hasWork(answer) && button("Erase…", () => confirm(order), "danger")),
    ];
    const asked = edits;
    outcome.put(h("p.muted", "Looking through the log…"));
    const started = await startErasure(order, true).catch((error) => {
      clear();
      throw error;
    });
    // If the form was edited meanwhile, this preview and its Erase button are of somebody else.
    if (asked === edits) show(started, frame).then(() => outcome.element.scrollIntoView({ block: "nearest" }));
  }

  const fields = [
    field("Actor id", input("actor", "", { required: true, pattern: ".*\\S.*" })),
    field("Other terms", h("textarea", { name: "terms", rows: 3 }), "Optional, one on each line: a phone number, another spelling."),
    checkbox("Also erase the content of events about them", "includeAbout", false, "yes"),
    checkbox("Purge entire events in which an id names them", "entire", false, "yes"),
    field("Other resource types that are people", input("resourceTypes"), "Optional, with commas. Types such as user and employee are known."),
  ];
  clear();
  reload();
  const element = h(
    "div.page.narrow",
    heading("Erasure", "Remove a person’s name, e-mail and addresses. The log still verifies afterwards."),
    h("div.cards", card("Who", h("div", { oninput: clear }, form(fields, "Preview", preview))), card("What goes", outcome.element)),
    details,
    h("section.group", h("h2", "History"), history.element),
    h("section.group", h("h2", "Access reports"), reports.element),
  );
  return { element };
}
