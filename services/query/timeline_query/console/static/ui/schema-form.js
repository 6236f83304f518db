// Makes a form's fields from a model's JSON schema, and reads them back.
// A field's title is its label, and its description is its hint. `Look` in `field_docs.py` explains the rest.

import { isGiven } from "../app/json.js";
import { h } from "./dom.js";
import { checkbox, choices, field, fieldError, input, select, timeField } from "./forms.js";
import { fromWallClock, wallClock } from "./times.js";
import { lines, sentenceCase } from "./words.js";

const LIST_ROWS = 3;

const wide = (...content) => h("div.wide", content);
const newSigningKey = () => `whsec_${btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))))}`;
const textarea = (name, value, rows, attributes) => h("textarea.mono", { name, value, rows, ...attributes });

/**
 * The controls for each sort of field. `draw` gets the field as `fieldsOf` gives it, its value, and the attributes of
 * its control. `read` gets the field, the form's data and the value that was drawn, and gives null for an empty field.
 */
const CONTROLS = {
  text: {
    draw({ name, label, hint, rows, format, control, isSecret, isEdit }, value, attributes) {
      if (rows) return wide(field(label, textarea(name, value, rows, attributes), hint));
      const isKey = control === "signing-key";
      const look = isSecret && !isKey ? { type: "password", autocomplete: "new-password" } : { type: format === "uri" && "url", class: control && "mono" };
      return wide(field(label, input(name, isKey && !isEdit ? newSigningKey() : value, { ...attributes, ...look }), hint));
    },
    read: ({ name, rows }, data) => (data.get(name).trim() ? (rows ? data.get(name) : data.get(name).trim()) : null),
  },
  number: {
    draw: ({ name, label, hint, type, minimum, exclusiveMinimum }, value, attributes) =>
      field(label, input(name, value, { ...attributes, type: "number", min: minimum ?? exclusiveMinimum, step: type === "integer" ? 1 : "any" }), hint),
    read: ({ name }, data) => (data.get(name) ? Number(data.get(name)) : null),
  },
  time: {
    draw: ({ name, label, hint }, value, { required }) => wide(timeField(label, name, value, { required }, hint)),
    // The control shows whole seconds, so a time that the user has left alone keeps its fraction.
    read: ({ name }, data, before) => (before && fromWallClock(data.get(name)) === fromWallClock(wallClock(before)) ? before : fromWallClock(data.get(name))),
  },
  flag: { draw: ({ name, label, hint, byDefault }, value) => wide(checkbox(label, name, value ?? byDefault), hint && h("p.hint", hint)), read: ({ name }, data) => data.has(name) },
  oneOf: {
    draw({ name, label, hint, enum: values, choices: labels, byDefault, required, placeholder = "None" }, value) {
      const options = Object.keys({ ...labels, ...Object.fromEntries(values.map((one) => [one])) }).map((one) => [one, labels?.[one] ?? sentenceCase(one)]);
      if (!required && !isGiven(byDefault)) options.unshift(["", placeholder]);
      return field(label, select(name, options, value ?? byDefault), hint);
    },
    read: ({ name }, data) => data.get(name) || null,
  },
  someOf: {
    draw({ name, label, hint, items, choices: labels, byDefault }, value) {
      const boxes = items.enum.map((one) => checkbox(labels?.[one] ?? one, name, (value ?? byDefault)?.includes(one), one));
      return wide(choices(label, boxes), hint && h("p.hint", hint));
    },
    read: ({ name }, data) => data.getAll(name),
  },
  list: {
    draw({ name, label, hint, rows = LIST_ROWS, byDefault }, value, attributes) {
      if (rows === 1) return wide(field(label, input(name, value?.join(", "), attributes), hint));
      const placeholder = value?.length === 0 ? "None" : (byDefault?.join("\n") ?? attributes.placeholder);
      const whole = byDefault?.length > rows && h("details.hint", h("summary", `All ${byDefault.length} of the default`), h("p.mono", byDefault.join(", ")));
      return wide(field(label, textarea(name, value?.join("\n"), rows, { ...attributes, placeholder }), hint), whole);
    },
    read({ name, rows }, data, before) {
      const items = lines(rows === 1 ? data.get(name).replace(/[\s,;]+/g, "\n") : data.get(name));
      return items.length || before?.length === 0 ? items : null;
    },
  },
  pairs: {
    draw({ name, label, hint, rows = LIST_ROWS }, value, attributes) {
      const text = Object.entries(value ?? {}).map((pair) => pair.join(": "));
      return wide(field(label, textarea(name, text.join("\n"), rows, attributes), hint));
    },
    read({ name }, data) {
      const pairs = lines(data.get(name)).map((line) => line.match(/^([^:]+):(.*)$/));
      if (pairs.includes(null)) throw fieldError(name, "write each on a line of its own, as Name: value");
      return pairs.length ? Object.fromEntries(pairs.map(([, key, value]) => [key.trim(), value.trim() || null])) : null;
    },
  },
};

function sortOf({ type, format, items, enum: values }) {
  if (values) return "oneOf";
  if (type === "array") return items.enum ? "someOf" : "list";
  if (format === "date-time") return "time";
  return { boolean: "flag", integer: "number", number: "number", object: "pairs" }[type] ?? "text";
}

/** The fields that a schema's form shows, in order. Each is its property's schema and look in one flat object. */
export function fieldsOf(schema) {
  const resolved = (one) => one && { ...schema.$defs?.[one.$ref?.split("/").at(-1)], ...one };
  const fields = Object.entries(schema.properties).map(([key, property]) => {
    const flat = { ...resolved(property.anyOf?.[0]), ...resolved(property) };
    const label = property.title ?? sentenceCase(key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));
    const own = { key, label, hint: property.description, byDefault: property.default, items: resolved(flat.items) };
    return { order: 0, ...flat, ...own, required: schema.required?.includes(key), ...flat["x-form"] };
  });
  return fields.filter(({ hidden }) => !hidden).sort((a, b) => a.order - b.order);
}

/**
 * Gives the `element` with a schema's fields, and `read(data)`, which gives their values with null for an empty one.
 *
 * @param {Members} schema
 * @param {Members} values What the fields start with.
 * @param {object} [options]
 * @param {string} [options.prefix] Goes before each control's name, as in the API's refusals.
 * @param {Record<string, string>} [options.implied] The values of fields that are not asked for.
 * @param {boolean} [options.isEdit] The thing exists already.
 * @param {boolean} [options.isSecret] The values are never shown, and an edit may leave them out.
 * @param {boolean} [options.marksOptional] The label of a text that may stay empty says so.
 * @param {Members} [options.controls] Further controls, for the fields whose `control` names them.
 */
export function schemaForm(schema, values, { prefix = "", implied = {}, isEdit, isSecret, marksOptional, controls = {} } = {}) {
  const isKept = isSecret && isEdit;
  const element = h("div.pair", { onchange: showThoseThatApply });
  const currentValue = (key) => implied[key] ?? element.querySelector(`[name="${prefix}${key}"]`)?.value ?? values[key];
  const holds = (condition) => Object.entries(condition ?? {}).some(([key, value]) => currentValue(key) === value);

  function draw(one) {
    const { key, label, hint, hint_on_edit, byDefault, required, placeholder } = one;
    const control = controls[one.control] ?? CONTROLS[sortOf(one)];
    const isOptional = marksOptional && required !== true && !schema.required?.includes(key) && [CONTROLS.text, CONTROLS.pairs].includes(control);
    const spec = { ...one, name: prefix + key, label: isOptional ? `${label} (optional)` : label, hint: (isEdit && hint_on_edit) || hint, isSecret, isEdit };
    const shownDefault = isGiven(byDefault) && typeof byDefault !== "object" ? byDefault : placeholder;
    const attributes = { required: !isKept && (required === true || holds(required)), placeholder: isKept ? "Unchanged" : shownDefault, spellcheck: "false" };
    return { spec, control, part: element.appendChild(control.draw(spec, values[key], attributes)) };
  }

  function showThoseThatApply() {
    for (const { spec, part } of drawn) {
      part.hidden = holds(spec.unless);
      for (const control of part.querySelectorAll("[name]")) control.disabled = part.hidden; // So that it cannot keep the form from being sent.
    }
  }

  const asked = fieldsOf(schema).filter(({ key, once }) => !(key in implied) && !(once && isEdit));
  const drawn = asked.map(draw);
  showThoseThatApply();
  element.hidden = !drawn.length;
  const read = (data) => Object.fromEntries(drawn.map(({ spec, control, part }) => [spec.key, part.hidden ? null : control.read(spec, data, values[spec.key])]));
  return { element, read };
}
