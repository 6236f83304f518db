// The page that makes, lists and revokes API keys.

import { call, path, serverNow } from "../app/api.js";
import { session } from "../app/session.js";
import { ask, dialog } from "../ui/dialog.js";
import { badge, button, h, heading } from "../ui/dom.js";
import { choice, field, input, select } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { pagedTable } from "../ui/paged.js";
import { copyButton, emptyCard, notice, region } from "../ui/states.js";
import { DAY, shortTime } from "../ui/times.js";
import { named } from "./names.js";

const SCOPES = {
  "audit:ingest": "Append events.",
  "timeline:read": "Read and verify events and alerts.",
  "timeline:export": "Export, together with timeline:read.",
  "timeline:triage": "Triage alerts.",
  "timeline:access-log": "See who looked, together with timeline:read.",
  "timeline:delegate": "Make viewer tokens, for any events.",
  "timeline:admin": "Administer the tenant.",
};
const LIVES = [
  ["30", "In 30 days"],
  ["90", "In 90 days"],
  ["365", "In a year"],
  ["730", "In two years"],
];

export const revokeKey = (key) => call("DELETE", path`audit/api-keys/${key.id}`);

function showOnce({ name, key }) {
  const warning = notice("warning", "Copy the key now. Timeline keeps only its hash, and cannot show it again.");
  const secret = field(name, h("textarea.mono", { readonly: true, rows: 2, onfocus: ({ target }) => target.select() }, key));
  const copy = copyButton("Copy key", () => key);
  dialog("Your new key", (close) => h("div.form", warning, secret, h("div.actions", copy, button("Done", close, "primary"))));
}

function createKey(reload) {
  const offered = Object.entries(SCOPES).filter(([scope]) => scope === "audit:ingest" || session.scopes.includes(scope));
  const box = ([value, about]) => choice(value, about, { type: "checkbox", name: "scopes", value, checked: value === "audit:ingest" });
  const content = [
    h("div.pair", field("Name", input("name", "", { required: true })), field("Expires", select("days", LIVES, "365"))),
    h("div.stack.tight", { role: "group", "aria-label": "Scopes" }, offered.map(box)),
  ];
  async function submit({ name, days }, data) {
    if (!data.has("scopes")) throw new Error("Choose at least one scope.");
    const expiresAt = new Date(serverNow() + days * DAY).toISOString();
    showOnce(await call("POST", "audit/api-keys", { body: { name, scopes: data.getAll("scopes"), expiresAt } }));
    reload();
  }
  ask("Make an API key", content, "Make key", submit);
}

function cells(key, reload) {
  const hasExpired = Date.parse(key.expiresAt) <= serverNow();
  const warning = h("p", "Within five seconds it stops working, and so do the viewer tokens that it made. Keys that were made with it can then only append.");
  const revoke = () => ask(`Revoke ${key.name}?`, warning, "Revoke key", () => revokeKey(key).then(reload), { kind: "danger" });
  return [
    [h("strong", key.name), h("div.muted", h("code", `tlk_${key.id}_…`))],
    key.scopes.length ? key.scopes.map((scope) => h("div.unbroken", h("code", scope))) : h("span.muted", "None: its maker lost them"),
    [shortTime(key.createdAt), h("div.muted", named(key.createdBy))],
    key.lastUsedAt ? shortTime(key.lastUsedAt) : h("span.muted", "Never"),
    key.revokedAt ? badge("info", "revoked") : hasExpired ? badge("warning", "expired") : shortTime(key.expiresAt),
    h("div.actions", !key.revokedAt && !hasExpired && button("Revoke", revoke, "small", { "data-row": true })),
  ];
}

export function keysPage(pageSignal) {
  const list = region(pageSignal);
  const columns = ["Key", "Scopes", "Made", "Last used", "Expires", ""];
  const none = emptyCard("api-keys", "No API keys yet", "Give each producer and script its own, so that you can revoke it alone.");
  const reload = () => list.load((signal) => pagedTable("audit/api-keys", signal, { columns, cells: (key) => cells(key, reload), none }));
  reload();
  const create = button([icon("plus"), "Make a key"], () => createKey(reload), "primary");
  return { element: h("div.page.narrow", heading("API keys", "Bearer tokens for producers and scripts.", create), list.element) };
}
