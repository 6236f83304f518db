// The form for a rule's params. One that is left empty gets its default from the server.

import { given } from "../app/json.js";
import { KINDS } from "../app/kinds.js";
import { FIELDS as FILTERS } from "../events/filters.js";
import { h } from "../ui/dom.js";
import { checkbox, choices, field, input } from "../ui/forms.js";
import { fieldsOf, schemaForm } from "../ui/schema-form.js";

/** The control for an event filter: its search, and a box for each other condition that the rule has already. */
const filter = {
  draw({ name, label, hint }, value) {
    const { search, ...others } = value ?? {};
    const kept = Object.entries(given(others)).map(([key, one]) => checkbox(`${FILTERS.get(key)?.[0] ?? key}: ${[one].flat().join(", ")}`, "kept", true, key));
    const control = input(name, search, { class: "mono", spellcheck: "false", placeholder: "outcome:denied -actor:backup" });
    return h("div.wide.form", field(label, control, hint), kept.length > 0 && choices("And only", kept));
  },
  read({ name }, data, before) {
    const conditions = given({ ...Object.fromEntries(data.getAll("kept").map((key) => [key, before[key]])), search: data.get(name).trim() });
    return Object.keys(conditions).length ? conditions : null;
  },
};

export const paramsForm = (kind, params) => schemaForm(KINDS.rules[kind].params, params, { controls: { filter } });

/** The label of a param, in whichever kind has it. */
export function labelOf(name) {
  const fields = Object.values(KINDS.rules).flatMap(({ params }) => fieldsOf(params));
  return fields.find(({ key }) => key === name)?.label;
}

/** For `catch`: a refusal of one of a rule's params is told by that field's label, and a form puts it beside the field. */
export const inWords = (rule) => (error) => {
  const byCode = {
    invalid_sigma: "yaml",
    invalid_pattern: "patterns",
    unknown_actions_filter: "filter",
    unknown_modules_filter: "filter",
    invalid_search: rule.ruleKind === "sigma" ? "unless" : "filter",
  };
  const name = error.body?.field?.match(/params\.(\w+)/)?.[1] ?? byCode[error.code];
  const label = labelOf(name);
  if (label) {
    const reason = error.body.reason ?? error.message.replace(/\.$/, "");
    Object.assign(error, { message: `${label}: ${reason}.`, body: { field: name, reason } });
  }
  throw error;
};
