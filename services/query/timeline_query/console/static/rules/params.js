// The form fields for a rule's params. One that is left empty gets its default from the server.

import { given } from "../app/json.js";
import { FIELDS as FILTERS } from "../events/filters.js";
import { h } from "../ui/dom.js";
import { checkbox, choices, field, input, select } from "../ui/forms.js";
import { lines, sentenceCase } from "../ui/words.js";
import { KINDS } from "./kinds.js";

const GROUPS = ["actor", "address", "source", "resource", "correlation", "module", "action"];

const numeric = (label, step = 1) => ({
  label,
  draw: (name, value) => field(label, input(name, value, { type: "number", min: 1, step, placeholder: "Default" })),
  read: (data, name) => (data.get(name) ? Number(data.get(name)) : null),
});

const list = (label, hint) => ({
  label,
  draw: (name, value) => h("div.wide", field(label, h("textarea.mono", { name, rows: 3, value: value?.join("\n"), placeholder: "Default" }), hint)),
  read: (data, name, before) => (data.get(name).trim() ? lines(data.get(name)) : before?.length === 0 ? [] : null),
});

const FIELDS = {
  yaml: {
    label: "Sigma rule",
    draw: (name, value) => h("div.wide", field("Sigma rule", h("textarea.mono", { name, rows: 14, value, required: true, spellcheck: "false", placeholder: "title: …" }), "One rule, in YAML. The fields below tune it, and outlast its upgrades.")),
    read: (data, name) => data.get(name),
  },
  unless: {
    label: "Except",
    draw: (name, value) => h("div.wide", field("Except", input(name, value, { class: "mono" }), "Optional: a search for the events to leave out.")),
    read: (data, name) => data.get(name).trim() || null,
  },
  patterns: list("Patterns", "One module:action on each line. A * stands for any text."),
  ignore_actor_types: list("Actor types to ignore", "One on each line."),
  min_count: numeric("At least this many events"),
  window_minutes: numeric("Within minutes"),
  max_gap_minutes: numeric("Most minutes between steps"),
  max_chains: numeric("Most chains in a window"),
  min_samples: numeric("Active hours to learn from"),
  multiplier: numeric("Times the 95th percentile", "any"),
  z_threshold: numeric("Deviations above the mean", "any"),
  max_affected_events: numeric("Most events named in an alert"),
  group_by: {
    label: "Count separately by",
    draw: (name, value = ["actor"]) => choices("Count separately by", GROUPS.map((one) => checkbox(one, name, value.includes(one), one))),
    read: (data, name) => data.getAll(name),
  },
  filter: {
    label: "Search",
    draw(name, { search, ...others } = {}) {
      const kept = Object.entries(given(others)).map(([key, value]) => checkbox(`${FILTERS.get(key)?.[0] ?? key}: ${[value].flat().join(", ")}`, "kept", true, key));
      const control = input(name, search, { class: "mono", spellcheck: "false", placeholder: "outcome:denied -actor:backup" });
      return [h("div.wide", field("Search", control, "Only the events that match it count.")), kept.length > 0 && choices("And only", kept)];
    },
    read(data, name, before) {
      const filter = given({ ...Object.fromEntries(data.getAll("kept").map((key) => [key, before[key]])), search: data.get(name).trim() || null });
      return Object.keys(filter).length ? filter : null;
    },
  },
  then_success: {
    label: "Alert on a successful login",
    draw: (name, value) => h("div.wide", checkbox("Alert on a successful login after such a burst instead", name, value)),
    read: (data, name) => data.has(name),
  },
  of: {
    label: "Actions",
    draw: (name, value) => field("Actions", select(name, [["destructive", "Destructive"], ["denied", "Denied, other than logins"]], value), "Failed and denied logins have a kind of their own."),
    read: (data, name) => data.get(name),
  },
};

export const labelOf = (name) => FIELDS[name]?.label ?? sentenceCase(name);

/** For `catch`: a refusal of one of a rule's params is told by that field's label, and a form puts it beside the field. */
export const inWords = (rule) => (error) => {
  const byCode = { invalid_sigma: "yaml", invalid_pattern: "patterns", unknown_actions_filter: "filter", unknown_modules_filter: "filter", invalid_search: rule.ruleKind === "sigma" ? "unless" : "filter" };
  const name = error.body?.field?.match(/params\.(\w+)/)?.[1] ?? byCode[error.code];
  if (name in FIELDS) {
    const reason = error.body.reason ?? error.message.replace(/\.$/, "");
    Object.assign(error, { message: `${labelOf(name)}: ${reason}.`, body: { field: name, reason } });
  }
  throw error;
};

export const paramFields = (kind, params) => KINDS.get(kind).params.map((name) => FIELDS[name].draw(name, params[name]));

export const readParams = (kind, data, before) =>
  given(Object.fromEntries(KINDS.get(kind).params.map((name) => [name, FIELDS[name].read(data, name, before[name])])));
