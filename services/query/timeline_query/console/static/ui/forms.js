// Labelled fields, and forms that show why they were refused.

import { button, fill, h } from "./dom.js";
import { failure } from "./states.js";
import { wallClock, zoneName } from "./times.js";

export const field = (label, control, hint) => h("div.field", h("label", h("span", label), control), hint && h("p.hint", hint));

export const input = (name, value, more = {}) => h("input", { name, value, autocomplete: "off", ...more });

export const timeField = (label, name, time, more = {}) =>
  field(
    `${label} (${zoneName()})`,
    input(name, time && wallClock(time), { type: "datetime-local", step: 1, max: "9999-12-31T23:59:59", ...more }),
  );

/** `options` are pairs of a value and its label. */
export const select = (name, options, value, more = {}) =>
  h("select", { name, value, ...more }, options.map(([one, label]) => h("option", { value: one }, label)));

export const checkbox = (label, name, checked, value) =>
  h("label.check", h("input", { type: "checkbox", name, checked, value }), label);

export const choices = (legend, ...boxes) => h("fieldset.choices", h("legend", legend), boxes);

export const pair = (...fields) => h("div.pair", fields);

/** `submit` gets the values by name, and the form's data for names that repeat. */
export function form(content, label, submit, { cancel, kind = "primary" } = {}) {
  const problem = h("div.problem");
  const go = h("button.button", { class: kind }, label);
  async function onsubmit(event) {
    event.preventDefault();
    const data = new FormData(event.target);
    go.disabled = true;
    fill(problem);
    try {
      await submit(Object.fromEntries(data), data);
    } catch (error) {
      fill(problem, failure(error)).scrollIntoView({ block: "nearest" });
    }
    go.disabled = false;
  }
  return h("form.form", { onsubmit }, content, problem, h("div.actions", cancel && button("Cancel", cancel), go));
}

/** Links of which one is the current choice. `options` are pairs of a value and its label. */
export const segments = (label, options, chosen, href) =>
  h(
    "div.segments",
    { role: "group", "aria-label": label },
    options.map(([value, text]) =>
      h("a", { href: href(value), "aria-current": value === (chosen ?? null) && "true", "data-key": text }, text),
    ),
  );
