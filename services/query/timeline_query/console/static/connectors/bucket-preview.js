// What follows the test of a bucket. An event cannot be taken back, so a new bucket is paused until its logs are understood.

import { call } from "../app/api.js";
import { given } from "../app/json.js";
import { fill, h } from "../ui/dom.js";
import { form } from "../ui/forms.js";
import { action, notice } from "../ui/states.js";
import { definitionOf, routeOf, saverOf, test } from "./form.js";
import { readingFields } from "./reading.js";

/** By a source's id, the header of its tables. A test names it only while a column is missing. */
const headers = new Map();
let added = null;

/** Gives the fields with which a new bucket is saved. Its first test starts it, if there is nothing to ask. */
export function untilPreviewed(name) {
  added = name.trim();
  return { enabled: false };
}

export function bucketPreview(role, answer, { connector, changed, close }) {
  const saveOver = saverOf(role, connector);
  const save = (changesTo) => saveOver((known) => call("PUT", routeOf(role, known), { body: { ...definitionOf(known), ...changesTo(known) }, etag: known.etag })).finally(changed);
  const isUnread = !connector.enabled && connector.status.lagSeconds === null;
  const isUnderstood = answer.ok && !answer.needs.length;
  const isNew = isUnread && added === connector.name;
  added = null;

  if (answer.columns.length) headers.set(connector.id, answer.columns);
  const reading = readingFields(connector.config);
  reading.ask({ needs: answer.needs, columns: headers.get(connector.id) ?? [] });
  async function submit() {
    const saved = await save(({ config }) => ({ config: given({ ...config, ...reading.options() }) }));
    setTimeout(() => {
      close();
      test(role, saved, changed);
    });
  }
  const question = answer.needs.length > 0 && h("p", "Its logs do not say all that is needed.");
  const options = !reading.element.hidden && form([question, reading.element], "Save and preview", submit, { kind: isUnderstood ? "" : "primary" });

  async function start() {
    Object.assign(connector, await save(() => ({ enabled: true })));
    fill(state, notice("good", "It is being read."));
  }
  const starter = action("Start reading", start, isUnderstood ? "small primary" : "small");
  const state = h("div", isUnread && notice("info", h("p", "It is paused, and has stored nothing yet."), starter));
  if (isNew && isUnderstood) starter.click();
  return [options, state];
}
