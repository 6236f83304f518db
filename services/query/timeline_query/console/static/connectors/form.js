// The form that adds or changes a source or a destination, and the test that follows it.
//
// A `role` is `{ noun, route, kinds, options(kind, connector), body(values, kind, connector),
// tested(result, { connector, changed, close }) }`.
// A kind is `{ label, about, config, secret }`. Its fields are `[name, label, { hint, optional, rows, ...attributes }]`,
// and one with `rows` takes several lines. `keptHint` is a secret's hint while a connector is edited.
// One with `required: false` may be left empty, but is not called optional, because that depends on another field.

import { call, path } from "../app/api.js";
import { given } from "../app/json.js";
import { ask, dialog } from "../ui/dialog.js";
import { button, h } from "../ui/dom.js";
import { field, fieldError, input } from "../ui/forms.js";
import { notice, region } from "../ui/states.js";
import { lines } from "../ui/words.js";

export const BUCKET = {
  config: [
    ["bucket", "Bucket", { hint: "Its name alone, in lower case, such as acme-logs." }],
    ["prefix", "Prefix", { optional: true }],
    ["region", "Region", { optional: true, placeholder: "us-east-1" }],
    ["endpoint", "Endpoint", { optional: true, type: "url", hint: "Only for MinIO and other compatible stores." }],
    ["roleArn", "Role to assume", { optional: true, placeholder: "arn:aws:iam::123456789012:role/timeline", hint: "In place of keys, where the operator allows it." }],
  ],
  secret: [
    ["accessKeyId", "Access key id", { required: false, hint: "Both keys are needed, unless a role is assumed." }],
    ["secretAccessKey", "Secret access key", { required: false }],
  ],
};

export const routeOf = (role, connector) => `${role.route}/${path`${connector.id}`}`;

/** What a PUT takes of a connector as it was read. */
export function definitionOf({ id, etag, status, createdAt, updatedAt, externalId, ...definition }) {
  return definition;
}

function control(part, [name, label, { hint, keptHint, optional, fresh, ...attributes } = {}], connector) {
  const isKept = part === "secret" && connector;
  const value = isKept ? null : (connector?.config[name] ?? fresh?.());
  const more = { required: !optional && !isKept, spellcheck: "false", ...attributes };
  if (isKept) more.placeholder = "Unchanged";
  if (part === "secret" && !fresh && !more.rows) Object.assign(more, { type: "password", autocomplete: "new-password" });
  const text = Array.isArray(value) ? value.join(", ") : value;
  const element = more.rows ? h("textarea", { name: `${part}.${name}`, ...more }, text) : input(`${part}.${name}`, text, more);
  return field(optional ? `${label} (optional)` : label, element, isKept ? (keptHint ?? hint) : hint);
}

function header(line) {
  const [, name, value] = line.match(/^([^:]+):(.*)$/) ?? [];
  if (!name) throw fieldError("secret.headers", "write each header on a line of its own, as Name: value");
  return [name.trim(), value.trim() || null];
}

function partOf(values, part, fields = []) {
  const typed = given(Object.fromEntries(fields.map(([name]) => [name, values[`${part}.${name}`].trim()])));
  return typed.headers ? { ...typed, headers: Object.fromEntries(lines(typed.headers).map(header)) } : typed;
}

/** Without a `connector`, it adds one of this kind. `changed` is called once the server has it. */
export function edit(role, kindName, connector, changed) {
  const kind = role.kinds[kindName];
  const content = [
    h("p.muted", kind.about),
    field("Name", input("name", connector?.name ?? kind.label, { required: true, maxlength: 200 })),
    kind.config?.map((spec) => control("config", spec, connector)),
    kind.secret?.map((spec) => control("secret", spec, connector)),
    connector && kind.secret && h("p.hint", "What you leave empty stays as it is. Another address needs every secret again."),
    role.options(kind, connector),
  ];
  async function submit(values) {
    const secret = partOf(values, "secret", kind.secret);
    // Fields of the config that the form does not show are kept.
    const unshown = Object.entries(connector?.config ?? {}).filter(([name]) => !(`config.${name}` in values));
    const body = {
      ...(connector && definitionOf(connector)),
      ...role.body(values, kind, connector),
      name: values.name,
      kind: kindName,
      config: { ...Object.fromEntries(unshown), ...partOf(values, "config", kind.config) },
      secret: Object.keys(secret).length ? secret : null,
    };
    const saving = connector ? call("PUT", routeOf(role, connector), { body, etag: connector.etag }) : call("POST", role.route, { body });
    const saved = await saving.finally(changed);
    setTimeout(() => test(role, saved, changed));
  }
  ask(connector ? `Edit ${connector.name}` : `Add: ${kind.label}`, content, "Save and test", submit);
}

export function chooseKind(role, changed) {
  const choice = (close, [name, { label, about }]) =>
    button([h("strong", label), h("span.muted", about)], () => (close(), edit(role, name, null, changed)), "kind");
  dialog(`Add a ${role.noun}`, (close) => h("div.kinds", Object.entries(role.kinds).map((kind) => choice(close, kind))));
}

export function test(role, connector, changed) {
  const trust = connector.externalId && h("p", "The role’s trust policy must ask for the external id ", h("code", connector.externalId), ".");
  dialog(`Test of ${connector.name}`, (close) => {
    const result = region(new AbortController().signal);
    result.load(async (signal) => {
      const answer = await call("POST", `${routeOf(role, connector)}/test`, { signal }).finally(changed);
      return [notice(answer.ok ? "good" : "bad", answer.detail), role.tested?.(answer, { connector, changed, close })];
    });
    const mend = button("Edit", () => (close(), edit(role, connector.kind, connector, changed)));
    return h("div.form", result.element, trust, h("div.actions", mend, button("Close", close, "primary")));
  });
}
