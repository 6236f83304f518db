// An alert's notes, and the form that adds one.

import { named } from "../access/names.js";
import { call, path } from "../app/api.js";
import { session } from "../app/session.js";
import { h } from "../ui/dom.js";
import { form } from "../ui/forms.js";
import { shortTime } from "../ui/times.js";
import { ALERTS } from "./labels.js";

/** Notes that are typed and not sent. They are only in memory, because they may name people. */
const drafts = new Map();
const draftKey = (id) => JSON.stringify([session.tenantId, session.subject, id]);

export const hasDraft = (id) => drafts.has(draftKey(id));

addEventListener("beforeunload", (event) => drafts.size && event.preventDefault());

const noteItem = ({ author, createdAt, text }) =>
  h(
    "li",
    h("div.chips", h("strong", named(author) ?? "Unknown"), h("span.muted", shortTime(createdAt))),
    text === null ? h("span.erased", "Erased") : h("p.text", { dir: "auto" }, text),
  );

export const noteList = (notes) => notes.length > 0 && h("ol.alert-notes", notes.map(noteItem));

export function noteForm(id, onAdded) {
  const key = draftKey(id);
  const keep = () => (text.value.trim() ? drafts.set(key, text.value) : drafts.delete(key));
  const onkeydown = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && element.requestSubmit();
  const text = h("textarea", {
    name: "text",
    rows: 1,
    required: true,
    maxlength: 4000,
    "aria-label": "New note",
    placeholder: "Add a note for the team",
    onkeydown,
    oninput: keep,
    value: drafts.get(key),
  });
  async function add(values) {
    await call("POST", ALERTS + path`/${id}/notes`, { body: values });
    if (text.value === values.text) text.value = ""; // What was typed while it was being sent stays.
    keep();
    await onAdded();
  }
  const element = form(text, "Add note", add, { kind: "" });
  element.classList.add("new-note");
  return element;
}
