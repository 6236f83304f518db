// The page that shows and changes which paths of an event are never, and always, redacted.

import { call, get } from "../app/api.js";
import { ask } from "../ui/dialog.js";
import { button, h, heading, table } from "../ui/dom.js";
import { field } from "../ui/forms.js";
import { notice, region, toast } from "../ui/states.js";
import { lines } from "../ui/words.js";

const ROUTE = "audit/redaction";
const LISTS = [
  { name: "also", title: "Always redacted", about: "What is secret to you, whatever its name", example: "details.card.number" },
  { name: "keep", title: "Never redacted", about: "What only looks like a secret", example: "details.token" },
];

function edit(settings, reload) {
  const fields = LISTS.map(({ name, title, example }) => field(title, h("textarea", { name, rows: 4, spellcheck: false, placeholder: example }, settings[name].join("\n"))));
  const hint = h("p.hint", "One path on each line. * stands for any one key. Events that are already stored do not change.");
  async function submit(values) {
    const body = { keep: lines(values.keep), also: lines(values.also) };
    await call("PUT", ROUTE, { body, etag: settings.etag }).finally(reload);
    toast("good", "Saved. It applies to every event from now on.");
  }
  ask("Paths to redact and to keep", [...fields, hint], "Save paths", submit);
}

function cells({ name, title, about }, settings, reload) {
  const paths = settings[name].map((path) => h("div", h("code", path)));
  const change = button("Edit", () => edit(settings, reload), "small", { "data-row": true });
  return [[h("strong", title), h("div.muted", about)], paths.length ? paths : h("span.muted", "None"), h("div.actions", change)];
}

export function redactionPage(pageSignal) {
  const list = region(pageSignal);
  const reload = () =>
    list.load(async (signal) => {
      const settings = await get(ROUTE, {}, signal);
      const rows = LISTS.map((one) => cells(one, settings, reload));
      return table(["List", "Paths", ""], rows);
    });
  reload();
  const about = "Passwords, tokens and keys become [REDACTED] before an event is stored, however it arrives.";
  const slipped = notice("info", "If a secret has been stored, replace it at its source, and erase the content of that event.");
  return { element: h("div.page.narrow", heading("Redaction", about), list.element, slipped) };
}
