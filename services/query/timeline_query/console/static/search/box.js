// The search box, with its completions and the place where a search went wrong.

import { pause } from "../app/api.js";
import { dialog } from "../ui/dialog.js";
import { button, facts, fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { bothEnds } from "../ui/names.js";
import { completions } from "./completion.js";
import { withZones } from "./times.js";

const TYPING_MILLISECONDS = 120;
const EXAMPLES = [
  ["disk full", "Both words, anywhere in the event"],
  ['"wrong password"', "These words, in this order"],
  ["action:(login OR logout)", "Either one. AND, OR and NOT are in capitals"],
  ["-outcome:success", "Leaves out what matches"],
  ["userIdentity.type=IAMUser", "A path in the details, and its whole value"],
  ['tag=="aB3x"', "The same, in this letter case only"],
  ["errorCode:*", "The field has a value"],
  ["action:delete_*", "A wildcard"],
  ["ip:10.0.0.0/8", "An address, or a range of them"],
  ["severity>=error", "Also numbers and times"],
];

function showSyntax() {
  const examples = facts(EXAMPLES.map(([term, finds]) => [h("code", term), finds]));
  dialog("Search", () => h("div.form", examples, h("p.hint", "In the box, ↓ lists the fields, and after a colon their values.")), "syntax");
}

/** The search again, with the text at the error's position marked, and the reason under it. */
function fault(search, { message, body: { position } }) {
  const characters = [...search];
  const [before, rest] = [characters.slice(0, position).join(""), characters.slice(position).join("")];
  const [offending] = rest.match(/^\S*/);
  return [h("div.echo", before, h("mark", offending || " "), rest.slice(offending.length)), h("p", message.replace(/^At character \d+: /, ""))];
}

/** `context()` gives the filter within which to complete. `onSearch` gets the text, and `onClear` its removal. */
export function searchBox({ context, onSearch, onClear }) {
  const list = h("ul.completions", { id: "completions", role: "listbox", "aria-label": "Completions", hidden: true });
  const problem = h("div.fault", { id: "search-fault", role: "alert", hidden: true });
  const input = h("input", {
    type: "search",
    role: "combobox",
    placeholder: "Search words or field:value",
    spellcheck: "false",
    autocomplete: "off",
    "aria-label": "Search events",
    "aria-controls": list.id,
    "aria-describedby": problem.id,
    "aria-autocomplete": "list",
    "aria-expanded": "false",
  });
  let [choices, active, asking] = [[], -1, new AbortController()];

  function offer(found) {
    asking.abort();
    choices = found;
    const option = (choice, at) =>
      h("li", { id: `completion-${at}`, role: "option", title: choice.label, onclick: () => accept(choice) }, bothEnds(choice.label), h("span.muted", choice.note));
    fill(list, choices.map(option)).hidden = !choices.length;
    input.ariaExpanded = String(choices.length > 0);
    activate(-1);
  }

  function activate(at) {
    active = at;
    for (const [place, option] of [...list.children].entries()) option.ariaSelected = String(place === at);
    input.setAttribute("aria-activedescendant", list.children[at]?.id ?? "");
  }

  /** Completion is a convenience, so when it fails there is simply none. The search itself then says why. */
  async function complete(delay = 0) {
    asking.abort();
    const { signal } = (asking = new AbortController());
    const ask = async () => completions(input.value.slice(0, input.selectionStart), context(), signal);
    const found = await pause(delay, signal)
      .then(ask)
      .catch(() => []);
    if (!signal.aborted) offer(found);
  }

  function accept({ from, text, goesOn }) {
    const [restOfWord] = input.value.slice(input.selectionStart).match(/^[^\s()]*\s?/);
    input.setRangeText(text, from, input.selectionStart + (goesOn ? 0 : restOfWord.length), "end");
    offer([]);
    if (goesOn) complete();
  }

  input.oninput = () => {
    offer([]); // Choices for the text before this key would be put in the wrong place.
    if (!input.value.trim()) onClear();
    else if (/\S$/.test(input.value.slice(0, input.selectionStart))) complete(TYPING_MILLISECONDS);
  };
  input.onclick = () => (input.value ? offer([]) : complete());
  input.onblur = () => offer([]);
  input.onkeydown = (event) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (by && !choices.length) complete();
    else if (by) activate(((active + 1 + by + choices.length + 1) % (choices.length + 1)) - 1);
    else if (["Enter", "Tab"].includes(event.key) && active >= 0) accept(choices[active]);
    else if (event.key === "Escape" && choices.length) offer([]);
    else if (event.key === "Escape")
      input.blur(); // Left to the browser, it would clear the search.
    else return void (["ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key) && offer([]));
    event.preventDefault();
    event.stopPropagation();
  };
  list.onmousedown = (event) => event.preventDefault(); // The focus stays in the box.

  function submit() {
    offer([]);
    onSearch((input.value = withZones(input.value.trim())));
  }
  function onsubmit(event) {
    event.preventDefault();
    submit();
  }

  let searched;
  /** Runs a search that was typed and not entered, and says whether there was one. */
  function enterTyped() {
    const isTyped = input.value.trim() !== searched.trim();
    if (isTyped) submit();
    return isTyped;
  }

  function update(search = "") {
    if (searched !== (searched = search) && input.value.trim() !== search) input.value = search;
  }

  function showFault(error) {
    problem.hidden = !error;
    input.ariaInvalid = error ? "true" : null;
    fill(problem, error && fault(searched, error));
  }

  const help = button(icon("info"), showSyntax, "quiet square small", { title: "How to search" });
  return { element: h("form.search", { role: "search", onsubmit }, icon("search"), input, help, list, problem), update, showFault, enterTyped };
}
