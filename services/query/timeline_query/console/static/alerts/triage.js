// The controls that change alerts. They serve for one alert and for a selection alike.

import { knownPeople, nameOf } from "../access/names.js";
import { change } from "../app/address.js";
import { call } from "../app/api.js";
import { session } from "../app/session.js";
import { ask } from "../ui/dialog.js";
import { button, h } from "../ui/dom.js";
import { choice, field, input, radioGroup, suggestions } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { action } from "../ui/states.js";
import { counted } from "../ui/words.js";
import { ALERTS, VERDICTS } from "./labels.js";

const AT_ONCE = 500;

const sharedValue = (alerts, name) => (alerts.every((alert) => alert[name] === alerts[0][name]) ? alerts[0][name] : undefined);

/** A verdict that nobody touches stays as it is, also where the alerts differ in it or somebody sets it meanwhile. */
function askToClose(alerts, title, label, wanted, apply) {
  const before = sharedValue(alerts, "verdict");
  const radio = ([value, [name, about]]) => choice(name, about, { name: "verdict", value, checked: value === (before === null ? "" : before) });
  const content = [
    radioGroup("Verdict", [...VERDICTS].map(radio), radio(["", ["No verdict", null]])),
    field("Note", h("textarea", { name: "note", rows: 3, maxlength: 4000 }), "Optional. It is recorded in the log."),
  ];
  ask(title, content, label, ({ verdict, note }) => {
    const isChosen = verdict !== undefined && (verdict || null) !== before;
    const all = { ...wanted, ...(isChosen && { verdict: verdict || null }), ...(note.trim() && { note }) };
    return Object.keys(all).length ? apply(all) : null;
  });
}

async function askForAssignee(alerts, title, apply) {
  const before = sharedValue(alerts, "assignee") ?? session.subject;
  const [people, beforeName] = await Promise.all([knownPeople(), nameOf(before)]);
  const isUnique = (name) => people.filter((person) => person.name === name).length < 2;
  const labels = new Map([[before, beforeName], ...people.map(({ id, name, email }) => [id, isUnique(name) ? name : `${name} (${email ?? id})`])]);
  const idOf = (text) => [...labels].find(([, label]) => label === text)?.[0] ?? text;
  const name = input("assignee", labels.get(before), { maxlength: 256, list: "assignees" });
  const content = [field("Assignee", name, "A person, or a team’s name. Leave it empty for nobody."), suggestions("assignees", [...labels.values()])];
  ask(title, content, "Assign", ({ assignee }) => apply({ assignee: idOf(assignee.trim()) || null }));
  name.select();
}

async function inWords({ field: name, value }) {
  if (name === "status") return value === "open" ? "reopened it" : `${value} it`;
  if (name === "verdict") return value ? `set the verdict to “${VERDICTS.get(value)[0]}”` : "cleared the verdict";
  return value ? `assigned it to ${await nameOf(value)}` : "taken its assignee off";
}

/** Say what others have done meanwhile. From then on it counts as seen, so that sending the change again overrules it. */
async function explain(conflicts, seen) {
  for (const { id, field: name, value } of conflicts) seen[id][name] = value;
  const count = new Set(conflicts.map(({ id }) => id)).size;
  const done = [...new Set(await Promise.all(conflicts.map(inWords)))].join(" and ");
  const which = Object.keys(seen).length > 1 ? `${counted(count, "alert")} of these changed meanwhile: somebody` : "Meanwhile somebody else";
  return new Error(`${which} has ${done}. Your change was not made. Send it again to overrule theirs.`);
}

/** `onChange` is called after each change, also one that failed part of the way. */
export function triageButtons(alerts, onChange, size = "") {
  const seen = Object.fromEntries(alerts.map(({ id, status, assignee, verdict }) => [id, { status, assignee, verdict }]));
  async function apply(wanted, chosen = alerts) {
    try {
      for (let at = 0; at < chosen.length; at += AT_ONCE) {
        const ids = chosen.slice(at, at + AT_ONCE).map((alert) => alert.id);
        await call("POST", `${ALERTS}/bulk`, { body: { ids, ...wanted, expected: Object.fromEntries(ids.map((id) => [id, seen[id]])) } });
      }
    } catch (error) {
      throw error.body?.conflicts ? await explain(error.body.conflicts, seen) : error;
    } finally {
      await onChange();
    }
    if (wanted.verdict === "benign" && alerts.length === 1) change({ alert: alerts[0].id }); // Its page offers a mute.
  }
  const which = alerts.length === 1 ? "this alert" : counted(alerts.length, "alert");
  const open = alerts.filter((alert) => alert.status === "open");
  const isResolved = sharedValue(alerts, "status") === "resolved";
  const resolve = () => askToClose(alerts, `Resolve ${which}`, "Resolve", { status: "resolved" }, apply);
  const judge = () => askToClose(alerts, `Verdict on ${which}`, "Save", {}, apply);
  const key = (name) => ({ "data-key": name });
  return [
    open.length > 0 && action([icon("check"), "Acknowledge"], () => apply({ status: "acknowledged" }, open), `primary ${size}`, key("next")),
    !isResolved && button("Resolve…", resolve, `${open.length ? "" : "primary"} ${size}`, key(open.length ? "resolve" : "next")),
    open.length < alerts.length && action("Reopen", () => apply({ status: "open" }), size, key("reopen")),
    action("Assign…", () => askForAssignee(alerts, `Assign ${which}`, apply), size, key("assign")),
    (isResolved || alerts.length === 1) && button("Verdict…", judge, size, key("verdict")),
  ];
}
