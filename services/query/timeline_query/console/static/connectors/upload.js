// The dialog that uploads a log: it shows the first events, asks for what is missing, and says what became of its records.

import { current, link } from "../app/address.js";
import { call, pause } from "../app/api.js";
import { KINDS, loadKinds } from "../app/kinds.js";
import { may } from "../app/session.js";
import { dialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { checkbox, field, form, input, pair, select } from "../ui/forms.js";
import { action, notice, region } from "../ui/states.js";
import { counted, number } from "../ui/words.js";
import { firstEvents, readingFields, unmetNeed } from "./reading.js";

const SHOWN_REJECTIONS = 5;
/** A preview sends the whole file, so it waits for a pause in the typing. */
const TYPING_MILLISECONDS = 400;
const TABLE_NAME = /\.[ct]sv(\.\w+)?$/i;

function receipt(name, { accepted, duplicates, skipped, rejected }) {
  const counts = `${counted(accepted, "new event")}, ${counted(duplicates, "duplicate")}, ${number(skipped)} skipped and ${number(rejected.length)} refused.`;
  return notice(
    rejected.length || !(accepted + duplicates) ? "warning" : "good",
    h("p", h("strong", { dir: "auto" }, name), `: ${counts}`),
    rejected.slice(0, SHOWN_REJECTIONS).map(({ index, detail }) => h("p.muted", `Record ${number(index + 1)}: ${detail}`)),
    rejected.length > 0 && h("p.muted", "What was refused is kept as dead letters."),
  );
}

function previewed({ events, needs, problems }, options) {
  if (needs.some((need) => !options[need])) return [notice("info", "The file does not say all that is needed. Fill in the fields above."), firstEvents(events)];
  const paragraph = (problem) => h("p", { dir: "auto" }, problem);
  const trouble = problems.length > 0 && notice(events.length ? "warning" : "bad", problems.map(paragraph));
  return [trouble, firstEvents(events) || (!trouble && notice("warning", "The beginning of the file holds no event."))];
}

/** The window gets the event `uploaded` after each file that gave new events. */
async function upload() {
  await loadKinds();
  const result = region(new AbortController().signal, "div.form");
  const file = input("file", null, { type: "file", required: true, onchange: () => fill(asked, (reading = readingFields()).element) });
  const format = select("format", [["auto", "Tell it by the content"], ...KINDS.formats.map((name) => [name, name])], "auto");
  const asked = h("div");
  let reading = readingFields();

  function send(step, query, signal) {
    const [body] = file.files;
    const name = format.value === "auto" && TABLE_NAME.test(body.name) ? "csv" : format.value;
    return call("POST", `audit/ingest/${name}/${step}`, { body, query: { ...reading.options(), ...query }, signal }).catch((error) => {
      if (error.status === 413) error.message += " The command “timeline import” takes a file of any size.";
      throw error;
    });
  }
  async function preview(signal) {
    const answer = await send("preview", {}, signal);
    reading.ask(answer);
    return answer;
  }
  async function submit({ live }) {
    const unmet = unmetNeed(await preview());
    if (unmet) throw unmet;
    const { name } = file.files[0];
    const answer = await send("upload", { name, live: Boolean(live) });
    await result.load(() => [receipt(name, answer), current().page !== "events" && h("a", { href: link("events") }, "Show the events")]);
    if (answer.accepted) dispatchEvent(new Event("uploaded"));
  }

  const oninput = () =>
    file.files.length &&
    result.load(async (signal) => {
      await pause(TYPING_MILLISECONDS, signal);
      return previewed(await preview(signal), reading.options());
    });
  const content = [
    h("div.form", { oninput }, pair(field("File", file, "It may be compressed. Uploading it again stores nothing twice."), field("Format", format)), asked),
    h("div", checkbox("Send its alerts to destinations", "live"), h("p.hint", "Otherwise, alerts about events that are over an hour old show only here.")),
    result.element,
  ];
  dialog("Upload a file", () => form(content, "Upload", submit));
}

export const uploadButton = () => may("upload") && action("Upload a file", upload);

/** The ways to a first event that are open to this reader. */
export const waysIn = () => h("div.actions", may("administer") && h("a.button.primary", { href: link("sources") }, "Add a source"), uploadButton());
