// The form that adds or changes a source or a destination, and the test that follows it.
//
// A `role` is `{ noun, plural, whenAdded(kind, name), tested(result, { connector, changed, close }) }`. The functions are optional.

import { call, get, path } from "../app/api.js";
import { given, isNumber } from "../app/json.js";
import { KINDS, loadKinds } from "../app/kinds.js";
import { ask, dialog } from "../ui/dialog.js";
import { button, h } from "../ui/dom.js";
import { field, input, versioned } from "../ui/forms.js";
import { fieldsOf, schemaForm } from "../ui/schema-form.js";
import { notice, region } from "../ui/states.js";

export const listRoute = (role) => `audit/${role.plural}`;
export const routeOf = (role, connector) => listRoute(role) + path`/${connector.id}`;

/** What a PUT takes of a connector as it was read. */
export function definitionOf({ id, etag, status, createdAt, updatedAt, externalId, ...definition }) {
  return definition;
}

/** Names each field in which two versions of a connector differ, with its present value. */
function differences(role, present, before) {
  const kind = KINDS[role.plural][present.kind];
  const inWords = (value) => (typeof value === "boolean" ? (value ? "on" : "off") : isNumber(value) ? Number(value) : `“${value ?? ""}”`);
  const among = (fields, now, then) => fields.filter(({ key }) => inWords(now[key]) !== inWords(then[key])).map(({ key, label }) => `${label} is now ${inWords(now[key])}`);
  const found = [...among([{ key: "name", label: "Name" }, ...fieldsOf(kind.options)], present, before), ...among(fieldsOf(kind.config), present.config, before.config)];
  if (present.enabled !== before.enabled) found.push(present.enabled ? "it is resumed" : "it is paused");
  return found.join("; ") || "its secret, or a setting that is not shown here";
}

/** `versioned` for a connector. */
export const saverOf = (role, connector) =>
  versioned(
    connector,
    () => get(routeOf(role, connector)),
    (present, before) => `changed this ${role.noun}: ${differences(role, present, before)}`,
  );

/** Without a `connector`, it adds one of this kind. `changed` is called once the server has it. */
export function edit(role, kindName, connector, changed) {
  const kind = KINDS[role.plural][kindName];
  const common = { isEdit: Boolean(connector), marksOptional: true };
  const config = schemaForm(kind.config, connector?.config ?? {}, { ...common, prefix: "config." });
  const secret = schemaForm(kind.secret, {}, { ...common, prefix: "secret.", isSecret: true });
  const options = schemaForm(kind.options, connector ?? {}, { ...common, implied: kind.implied });
  const content = [
    h("p.muted", kind.about),
    field("Name", input("name", connector?.name ?? kind.label, { required: true, maxlength: 200 })),
    config.element,
    secret.element,
    connector && !secret.element.hidden && h("p.hint", "What you leave empty stays as it is. Another address needs every secret again."),
    options.element,
  ];
  const save = connector && saverOf(role, connector);
  async function submit({ name }, data) {
    const secrets = given(secret.read(data));
    const typed = { name, ...kind.implied, ...options.read(data), secret: Object.keys(secrets).length ? secrets : null };
    // What the form does not show is kept from `base`.
    const bodyOver = (base) => given({ ...base, ...typed, config: given({ ...base?.config, ...config.read(data) }) });
    const replace = (known) => call("PUT", routeOf(role, known), { body: bodyOver(definitionOf(known)), etag: known.etag });
    const saving = connector ? save(replace) : call("POST", listRoute(role), { body: bodyOver(role.whenAdded?.(kindName, name)) });
    const saved = await saving.finally(changed);
    setTimeout(() => test(role, saved, changed));
  }
  ask(connector ? `Edit ${connector.name}` : `Add: ${kind.label}`, content, "Save and test", submit);
}

export async function chooseKind(role, changed) {
  await loadKinds();
  dialog(`Add a ${role.noun}`, (close) => {
    const choose = (name) => {
      close();
      edit(role, name, null, changed);
    };
    const choice = ([name, { label, about }]) => button([h("strong", label), h("span.muted", about)], () => choose(name), "kind");
    return h("div.kinds", Object.entries(KINDS[role.plural]).map(choice));
  });
}

export function test(role, connector, changed) {
  const trust = connector.externalId && h("p", "The role’s trust policy must ask for the external id ", h("code", connector.externalId), ".");
  dialog(`Test of ${connector.name}`, (close) => {
    const result = region(new AbortController().signal);
    result.load(async (signal) => {
      const answer = await call("POST", `${routeOf(role, connector)}/test`, { signal }).finally(changed);
      return [notice(answer.ok ? "good" : "bad", answer.detail), role.tested?.(answer, { connector, changed, close })];
    });
    const mend = button("Edit", () => {
      close();
      edit(role, connector.kind, connector, changed);
    });
    return h("div.form", result.element, trust, h("div.actions", mend, button("Close", close, "primary")));
  });
}
