// Modal dialogs.

import { button, h } from "./dom.js";
import { form } from "./forms.js";
import { icon } from "./icons.js";

/** `content` gets the function that closes it. */
export function dialog(title, content, kind) {
  const close = () => element.close();
  const element = h(
    "dialog",
    { "aria-label": title, class: kind, onclose: () => element.remove() },
    h("header", h("h2", title), button(icon("close"), close, "quiet square", { title: "Close" })),
    content(close),
  );
  addEventListener("hashchange", close, { once: true });
  document.body.append(element);
  element.showModal();
  element.querySelector("input, select, textarea")?.focus();
}

/** A dialog with a form, which closes once `submit` has succeeded. */
export function ask(title, content, label, submit, { width, ...options } = {}) {
  const build = (cancel) => form(content, label, async (...values) => cancel(await submit(...values)), { cancel, ...options });
  dialog(title, build, width);
}
