// A part of a dialog's form that shows what the values typed so far would do.

import { pause } from "../app/api.js";
import { h } from "../ui/dom.js";
import { region, skeleton } from "../ui/states.js";

const TYPING_MILLISECONDS = 250;

/**
 * Gives `fields` with the preview under them. `render` gets the form's values by name, and a signal.
 * With `mustBeSeen`, the form cannot be sent until the preview of its present values is shown.
 */
export function withPreview(fields, pageSignal, render, { mustBeSeen = false } = {}) {
  const preview = region(pageSignal, "div.preview");

  function allowSending(allowed) {
    const go = element.closest("form")?.querySelector(":scope > .actions > :last-child");
    if (mustBeSeen && go) go.disabled = !allowed;
  }

  function update() {
    preview.put(skeleton());
    allowSending(false);
    preview.load(async (signal) => {
      await pause(TYPING_MILLISECONDS, signal);
      const content = await render(Object.fromEntries(new FormData(element.closest("form"))), signal);
      if (!signal.aborted) allowSending(true);
      return content;
    });
  }
  const element = h("div.form", { oninput: update }, fields, preview.element);
  queueMicrotask(update); // By then it is in its form.
  return element;
}
