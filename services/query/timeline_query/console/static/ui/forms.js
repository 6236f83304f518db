// Labelled fields, and forms that show why they were refused.

import { unless } from "../app/api.js";
import { button, fill, h } from "./dom.js";
import { failure } from "./states.js";
import { wallClock, zoneName } from "./times.js";

export const field = (label, control, hint) => h("div.field", h("label", h("span", label), control), hint && h("p.hint", hint));

export const input = (name, value, more = {}) => h("input", { name, value, autocomplete: "off", ...more });

export const timeField = (label, name, time, more = {}, hint = null) =>
  field(`${label} (${zoneName()})`, input(name, time && wallClock(time), { type: "datetime-local", step: 1, max: "9999-12-31T23:59:59", ...more }), hint);

/** `options` are pairs of a value and its label. */
export function select(name, options, value, more = {}) {
  const option = ([one, label]) => h("option", { value: one }, label);
  return h("select", { name, value, ...more }, options.map(option));
}

export const checkbox = (label, name, checked, value) => h("label.check", h("input", { type: "checkbox", name, checked, value }), label);

export const choices = (legend, ...boxes) => h("fieldset.choices", h("legend", legend), boxes);

/** One of a form's choices, with a line about it. It is a radio button, unless `attributes` give another type. */
export const choice = (label, about, attributes) => h("label.choice", h("input", { type: "radio", ...attributes }), h("strong", label), about && h("span.muted", about));

export const radioGroup = (label, ...options) => h("div.stack", { role: "radiogroup", "aria-label": label }, options);

/** The values that a control offers while one types, if its `list` is this id. */
export function suggestions(id, values) {
  const options = values.map((value) => h("option", { value }));
  return h("datalist", { id }, options);
}

export const pair = (...fields) => h("div.pair", fields);

/** The control for a field of the API. For `scope.terms.0` its name is that, or as much of it as fits, such as `terms`. */
function controlFor(element, apiField) {
  const parts = apiField.split(".");
  const names = parts.flatMap((_, from) => parts.slice(from).map((_, cut) => parts.slice(from, parts.length - cut).join(".")));
  return names.map((name) => element.querySelector(`:is(.field, .choices) [name="${CSS.escape(name)}"]`)).find((control) => control?.checkVisibility());
}

/** Shows the reason for a refusal beside the field that it names, until that is changed. Says whether there is such a field. */
function showBesideField(element, { field: apiField = null, reason = "" } = {}) {
  const control = apiField && controlFor(element, apiField);
  if (!control) return false;
  const message = h("p.refusal", { role: "alert" }, `${reason[0].toUpperCase()}${reason.slice(1)}.`);
  const holder = control.closest(".field, .choices");
  holder.append(message);
  holder.addEventListener("input", () => clearFaults(holder), { once: true });
  control.ariaInvalid = "true";
  control.focus();
  message.scrollIntoView({ block: "nearest" });
  return true;
}

function clearFaults(element) {
  for (const message of element.querySelectorAll(".refusal")) message.remove();
  for (const control of element.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

/** For a form's own checks: an error that the form shows beside the control with this name. */
export const fieldError = (name, reason) => Object.assign(new Error(`${name}: ${reason}.`), { body: { field: name, reason } });

/**
 * Lets a form save a thing that someone else may change meanwhile, and keeps what the user has typed if they do.
 * Gives `save(send)`, which calls `send` with the newest version that the user knows of. If that is refused as stale,
 * it loads the present version, and fails with `whatChanged(present, known)`. The next save replaces that version.
 */
export function versioned(known, load, whatChanged) {
  const STALE = Symbol();
  return async (send) => {
    const answer = await send(known).catch(unless(["changed_meanwhile"], STALE));
    if (answer !== STALE) return answer;
    const before = known;
    known = await load();
    throw new Error(`Someone else has ${whatChanged(known, before)}. Cancel to keep their change, or save again to use what you have here.`);
  };
}

/** `submit` gets the values by name, and the form's data for names that repeat. The form fires `saved` once it has succeeded. */
export function form(content, label, submit, { cancel = null, kind = "primary" } = {}) {
  const problem = h("div.problem");
  const go = h("button.button", { class: kind }, label);
  async function onsubmit(event) {
    event.preventDefault();
    const data = new FormData(event.target);
    go.disabled = true;
    fill(problem);
    clearFaults(element);
    try {
      await submit(Object.fromEntries(data), data);
      element.dispatchEvent(new Event("saved", { bubbles: true }));
    } catch (error) {
      if (!showBesideField(element, error.body)) fill(problem, failure(error)).scrollIntoView({ block: "nearest" });
    }
    go.disabled = false;
  }
  const element = h("form.form", { onsubmit }, content, problem, h("div.actions", cancel && button("Cancel", cancel), go));
  return element;
}

/** Links of which one is the current choice. `options` are pairs of a value and its label. */
export function segments(label, options, chosen, href) {
  const segment = ([value, text]) => h("a", { href: href(value), "aria-current": value === (chosen ?? null) && "true", "data-key": text }, text);
  return h("div.segments", { role: "group", "aria-label": label }, options.map(segment));
}
