// Editing a rule, beside its backtest.

import { call, get, path, unless } from "../app/api.js";
import { given } from "../app/json.js";
import { KINDS, loadKinds } from "../app/kinds.js";
import { filterBody, filterOf } from "../events/filters.js";
import { SEVERITIES } from "../events/rows.js";
import { ask } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { checkbox, field, fieldError, input, pair, select } from "../ui/forms.js";
import { notice, toast } from "../ui/states.js";
import { sentenceCase } from "../ui/words.js";
import { backtestPanel, backtestStart } from "./backtest.js";
import { conflictNotice } from "./conflict.js";
import { inWords, paramsForm } from "./params.js";

export const RULES = "audit/anomalies/rules";

export const newRule = (ruleKind, params = {}) => ({ ruleKind, enabled: true, params });

/** Start a rule from the events view's search and filters. Its range is left out: a rule is about what comes. */
export function ruleFromSearch(params, signal) {
  const { range, startDate, endDate, fromSequence, toSequence, ...filter } = filterOf(params);
  return editRule(newRule("event_match", { filter: filterBody(filter) }), signal);
}

/** A rule that is given no name is called by its kind and what it looks for, so that alerts and mutes need not show its id. */
function nameFor(kind, params) {
  const sought = params.filter?.search ?? (kind === "event_match" && params.patterns?.join(", "));
  return kind === "sigma" ? null : [KINDS.rules[kind].label, sought].filter(Boolean).join(": ").slice(0, 200);
}

/** A rule without an id is a draft. `onChange` is called after each try to save it. */
export async function editRule(rule, pageSignal, onChange = () => {}) {
  let [stored, shown] = [rule, rule]; // The version that a save replaces, and the one from which the fields were drawn.
  let paramFields;
  function read(data) {
    const ruleKind = data.get("kind");
    const params = given(paramFields.read(data));
    const name = data.get("name").trim() || nameFor(ruleKind, params);
    return given({ ruleKind, name, severity: data.get("severity") || null, enabled: data.has("enabled"), params });
  }
  const [start] = await Promise.all([backtestStart(pageSignal), loadKinds(pageSignal)]);
  const backtest = backtestPanel(start, read, pageSignal);
  const [fields, news] = [h("div.form"), h("div")];
  if (rule.paused) fill(news, notice("warning", h("strong", "This rule is paused, and judges no events. "), rule.paused));

  function draw() {
    const name = input("name", shown.name, { maxlength: 200 });
    const [params, severity] = [h("div"), h("div")];
    function showKind(kind) {
      const isSigma = kind === "sigma";
      const severities = SEVERITIES.toReversed().map((value) => [value, sentenceCase(value)]);
      const chosen = isSigma && !stored.id ? "" : (severity.querySelector("select")?.value ?? shown.severity);
      name.placeholder = isSigma ? "The rule’s title" : "";
      fill(severity, field("Severity", select("severity", isSigma ? [["", "From the rule’s level"], ...severities] : severities, chosen || (isSigma ? "" : "warning"))));
      paramFields = paramsForm(kind, kind === shown.ruleKind ? shown.params : {});
      fill(params, paramFields.element);
    }
    showKind(shown.ruleKind);
    const labels = Object.entries(KINDS.rules).map(([kind, { label }]) => [kind, label]);
    const kinds = select("kind", labels, shown.ruleKind, { onchange: ({ target }) => showKind(target.value) });
    fill(fields, field("Name", name), pair(field("Kind", kinds), severity), params, checkbox("Enabled", "enabled", shown.enabled));
  }

  /** Shows what has become of the rule since it was opened. The user's edits stay in the form. */
  async function showConflict(route) {
    const theirs = await get(route).catch(unless(["rule_not_found"], null));
    const mine = () => read(new FormData(fields.closest("form")));
    function onMerged(merged) {
      [stored, shown] = [theirs, merged];
      draw();
      fields.querySelector("input").dispatchEvent(new Event("input", { bubbles: true })); // The dialog has unsaved text again.
      fill(news, notice("info", "The form now has both changes. Check it, and save."));
      fill(fields.closest("form").querySelector(".problem"));
    }
    const show = () => fill(news, conflictNotice(stored, mine(), theirs, onMerged));
    if (theirs) show();
    else fill(news, notice("warning", "Someone else has deleted this rule. Save again to add yours as a new one."));
    fields.oninput = () => theirs && stored !== theirs && show();
    if (!theirs) stored = {};
    requestAnimationFrame(() => news.scrollIntoView({ block: "nearest" }));
  }

  async function submit(_, data) {
    const [route, body] = [RULES + (stored.id ? path`/${stored.id}` : ""), read(data)];
    const { filter, patterns, min_count: count = 1 } = body.params;
    if (body.enabled && body.ruleKind === "event_match" && !filter && !patterns && count === 1) {
      throw fieldError("filter", "give a search, patterns or a count above 1, or this rule would alert on every event");
    }
    try {
      const { hints } = await call(stored.id ? "PUT" : "POST", route, { body, etag: stored.etag })
        .catch(inWords(body))
        .finally(onChange);
      if (hints) toast("warning", `Rule saved, but check its search. ${hints.map((hint) => hint.detail).join(" ")}`);
      else toast("good", "Rule saved");
    } catch (error) {
      if (!["changed_meanwhile", "rule_not_found"].includes(error.code)) throw error;
      await showConflict(route);
      throw new Error("The rule is not saved, because of the change above.");
    }
  }

  draw();
  // A backtest's result must not outlive the rule or the range that it is about.
  const content = [news, h("div.editor", { oninput: backtest.clear }, fields, backtest.element)];
  ask(rule.id ? "Edit rule" : "New rule", content, "Save rule", submit, { width: "broad" });
  if (!rule.id) fields.querySelector("[name=yaml]")?.focus();
}
