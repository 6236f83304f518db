// The page on which an admin gives roles to people and to groups.

import { call, credential, path } from "../app/api.js";
import { session } from "../app/session.js";
import { ask, dialog } from "../ui/dialog.js";
import { badge, button, fill, h, heading } from "../ui/dom.js";
import { choice, field, form, input, radioGroup, select } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { pagedTable } from "../ui/paged.js";
import { action, emptyCard, notice, region } from "../ui/states.js";
import { shortTime } from "../ui/times.js";
import { revokeKey } from "./keys.js";
import { named } from "./names.js";

const ROLES = {
  viewer: "Reads and verifies events and alerts.",
  analyst: "Also triages alerts and saves searches.",
  auditor: "Reads, verifies, exports and sees who looked. Changes nothing.",
  admin: "All of that, and rules, retention, members and keys.",
};
const KINDS = [
  ["subject", "A person"],
  ["group", "A group of the identity provider"],
];
const KEYS_FOLLOW = "When somebody loses a scope, so do their API keys. Keys that append events go on doing that.";
/** @type {Record<string, [label: string, about: string]>} */
const DESTINATION_CHOICES = {
  pause: ["Pause", "Nothing more is sent, and nothing is lost. An admin can look at each and resume it."],
  adopt: ["Adopt", "They go on receiving, and you answer for them."],
};

const nameOf = (member) => member.subject ?? member.group;

/** Whether the member stands for whoever is looking: by their id, their address or one of their groups. */
function isOwn({ subject, group }) {
  const { person } = session;
  if (!person) return subject === session.subject;
  return group ? person.groups.includes(group) : subject === person.subject || subject.toLowerCase() === person.email?.toLowerCase();
}

function ownRoleWarning(member) {
  const whose = member.group ? "You are in this group." : "This is you.";
  return member.role === "admin" && isOwn(member) && notice("warning", `${whose} Once you are no longer an admin, you cannot undo this yourself.`);
}

function destinationsQuestion({ destinations, accepted }) {
  const radio = ([value, [label, about]]) => accepted.includes(value) && choice(label, about, { name: "destinations", value, required: true });
  const names = destinations.map(({ name, kind }) => h("p", h("strong", name), ` (${kind})`));
  return [
    notice("warning", h("p", "This member chose where events go. Decide about these destinations first:"), names),
    radioGroup("Their destinations", Object.entries(DESTINATION_CHOICES).map(radio)),
  ];
}

/** A dialog that takes a role away with `send`. If the member has destinations, it stays open and asks about them. */
function askToTakeRole(title, content, label, send, kind) {
  const question = h("div.form");
  async function submit(values, close) {
    try {
      await send(values);
      close();
    } catch (problem) {
      if (problem.code !== "member_has_destinations") throw problem;
      fill(question, destinationsQuestion(problem.body));
    }
  }
  dialog(title, (close, cancel) => form([content, question], label, (values) => submit(values, close), { cancel, kind }));
}

function roleChoice(chosen) {
  const radio = ([value, about]) => choice(value, about, { name: "role", value, checked: value === chosen });
  return radioGroup("Role", Object.entries(ROLES).map(radio));
}

function addMember(reload) {
  const hint = "A person’s verified e-mail address, or their id at the provider. A group as the provider’s tokens spell it.";
  const content = [field("Who", select("kind", KINDS, "subject")), field("Name", input("name", "", { required: true }), hint), roleChoice("viewer")];
  const submit = ({ kind, name, role }) => call("POST", "audit/members", { body: { [kind]: name, role } }).then(reload);
  ask("Add a member", content, "Add member", submit);
}

function changeRole(member, reload) {
  const send = ({ role, destinations }) => call("PUT", path`audit/members/${member.id}`, { body: { role }, query: { destinations }, etag: member.etag }).finally(reload);
  const content = [ownRoleWarning(member), roleChoice(member.role), member.role === "admin" && h("p.hint", KEYS_FOLLOW)];
  askToTakeRole(`The role of ${nameOf(member)}`, content, "Change role", send);
}

function showKeysLeft(member, keys) {
  function line(key) {
    const revoke = action("Revoke", () => revokeKey(key).then(() => revoke.replaceWith(badge("info", "revoked"))), "small danger");
    return h("div.spread", h("div", h("strong", key.name), h("div.muted", key.scopes.join(", "))), revoke);
  }
  const warning = notice("warning", `These keys of ${nameOf(member)} keep the scopes shown, until you revoke them.`);
  dialog("Their API keys", (close) => h("div.form", warning, keys.map(line), h("div.actions", button("Done", close))));
}

function removeMember(member, reload) {
  async function send({ destinations }) {
    const { keys } = await call("DELETE", path`audit/members/${member.id}`, { query: { destinations }, etag: member.etag }).finally(reload);
    const working = keys.filter(({ scopes }) => scopes.length);
    if (working.length) showKeysLeft(member, working);
  }
  const content = [ownRoleWarning(member), h("p", `The role ${member.role} ends within five seconds. ${KEYS_FOLLOW}`)];
  askToTakeRole(`Remove ${nameOf(member)}?`, content, "Remove member", send, "danger");
}

const cells = (member, reload) => [
  [h("strong", named(member.subject) ?? member.group), h("div.muted", member.subject ? "Person" : "Group", isOwn(member) && (member.group ? ", one of yours" : ", you"))],
  badge("info", member.role),
  [shortTime(member.createdAt), h("div.muted", named(member.createdBy))],
  h(
    "div.actions",
    button("Change role", () => changeRole(member, reload), "small", { "data-row": true }),
    button("Remove", () => removeMember(member, reload), "small"),
  ),
];

export function membersPage(pageSignal) {
  const list = region(pageSignal);
  const columns = ["Member", "Role", "Added", ""];
  const none = emptyCard("members", "No members yet", "Until there are, only tokens with scopes open this tenant.");
  const load = () => list.load((signal) => pagedTable("audit/members", signal, { columns, cells: (member) => cells(member, reload), none }));
  function reload() {
    load();
    credential.onDoubt(); // An admin may have changed their own role.
  }
  load();
  const add = button([icon("plus"), "Add a member"], () => addMember(reload), "primary");
  return { element: h("div.page.narrow", heading("Members", "Who may sign in to this tenant, and as what.", add), list.element) };
}
