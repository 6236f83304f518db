// Modal dialogs. One whose form has been typed into asks before it throws that away.

import { button, fill, h } from "./dom.js";
import { form } from "./forms.js";
import { icon } from "./icons.js";
import { notice } from "./states.js";

const TYPED = "form :is(textarea, input:not([type=checkbox], [type=radio], [type=file], [type=search]))";

/** `content` gets two functions: `close`, and `dismiss`, which first asks if there is unsaved text. */
export function dialog(title, content, kind) {
  const closed = new AbortController();
  const question = h("div.unsaved");
  const typedInto = new Set();
  const hasUnsaved = () => element.isConnected && [...typedInto].some((control) => control.isConnected && control.value.trim());
  const close = () => element.close();

  function keepEditing() {
    fill(question);
    [...typedInto].at(-1).focus();
  }

  function dismiss() {
    if (!hasUnsaved()) return close();
    const keep = button("Keep editing", keepEditing, "small primary");
    fill(question, notice("warning", h("p", "What you typed here is not saved."), h("div.actions", keep, button("Discard", close, "small"))));
    keep.focus();
  }

  const element = h(
    "dialog",
    {
      "aria-label": title,
      class: kind,
      onclose: () => {
        closed.abort();
        element.remove();
      },
      oninput: ({ target }) => target.matches(TYPED) && typedInto.add(target),
      onsaved: () => typedInto.clear(),
    },
    h("header", h("h2", title), button(icon("close"), dismiss, "quiet square", { title: "Close" })),
    question,
    content(close, dismiss),
  );

  /** It listens for the key, because a browser lets a page refuse only the first of several `cancel` events. */
  function guardEscape(event) {
    const isOnTop = [...document.querySelectorAll("dialog[open]")].at(-1) === element;
    if (event.key !== "Escape" || event.defaultPrevented || !isOnTop || !hasUnsaved()) return;
    event.preventDefault();
    dismiss();
  }

  const { signal } = closed;
  addEventListener("keydown", guardEscape, { signal });
  addEventListener("hashchange", dismiss, { signal });
  addEventListener("beforeunload", (event) => hasUnsaved() && event.preventDefault(), { signal });
  document.body.append(element);
  element.showModal();
  element.querySelector("input, select, textarea")?.focus();
}

/** A dialog with a form, which closes once `submit` has succeeded. */
export function ask(title, content, label, submit, { width = null, kind = "primary" } = {}) {
  const build = (close, cancel) => form(content, label, async (...values) => close(await submit(...values)), { cancel, kind });
  dialog(title, build, width);
}
