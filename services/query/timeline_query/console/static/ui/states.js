// Loading, empty and failed: the states that anything fetched can be in.

import { button, fill, h } from "./dom.js";
import { icon } from "./icons.js";

export const empty = (symbol, title, advice, ...actions) => h("div.empty", icon(symbol), h("h2", title), advice && h("p.muted", advice), actions);

export const emptyCard = (symbol, title, advice) => h("div.card", empty(symbol, title, advice));

export const TOO_OLD = empty("warning", "This browser is too old", "It would round long numbers. Use a current one.");

const SYMBOLS = { good: "check", bad: "warning", warning: "warning", info: "info" };

export const notice = (tone, ...content) => h("div.notice", { "data-tone": tone, role: tone === "bad" ? "alert" : "status" }, icon(SYMBOLS[tone]), h("div", content));

/** A refusal of a word from a longer vocabulary suggests the nearest by itself. */
const MOST_LISTED = 12;

export function failure(error, retry) {
  const accepted = error.body?.accepted;
  const canPass = !(error.status >= 400 && error.status < 500) || error.status === 429;
  return notice(
    "bad",
    h("p", error.message),
    accepted?.length <= MOST_LISTED && h("p.muted", `Accepted: ${accepted.join(", ")}`),
    retry && canPass && button("Try again", retry, "small"),
  );
}

export const skeleton = () => h("div.skeleton", { role: "status", "aria-label": "Loading" }, h("i"), h("i"), h("i"));

/** A place for fetched content. Of several loads, only the latest is shown. */
export function region(pageSignal, selector = "div") {
  const element = h(selector);
  let loading = new AbortController();
  let shownKey;

  /** Keeps the keyboard's place, if the new content has an element with the same `data-key`. */
  function put(content) {
    const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
    fill(element, content);
    if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
  }

  async function load(render, { quietly = false } = {}) {
    loading.abort();
    loading = new AbortController();
    const signal = AbortSignal.any([pageSignal, loading.signal]);
    if (!element.hasChildNodes()) fill(element, skeleton());
    if (!quietly) element.ariaBusy = "true";
    let content;
    try {
      content = await render(signal);
    } catch (error) {
      content = failure(error, () => load(render));
    }
    if (signal.aborted) return;
    element.ariaBusy = null;
    put(content);
  }

  /** Load, unless what is shown was loaded for the same `key`. */
  function show(key, render) {
    if (shownKey !== (shownKey = JSON.stringify([key]))) return load(render);
  }

  return { element, load, show, put };
}

export function toast(tone, text) {
  document.querySelector(".toast")?.remove();
  const element = document.body.appendChild(h("div.toast", notice(tone, text)));
  setTimeout(() => element.remove(), tone === "good" ? 4000 : 10_000);
}

/** A button that is off while its work runs, and says so if that fails. */
export function action(content, work, kind, more) {
  const run = async () => {
    if (element.ariaDisabled) return;
    element.ariaDisabled = "true"; // `disabled` would take the keyboard's focus away.
    try {
      await work();
    } catch (error) {
      if (error.name !== "AbortError") toast("bad", error.message);
    }
    element.ariaDisabled = null;
  };
  const element = button(content, run, kind, more);
  return element;
}

export function copyButton(label, text) {
  const copy = () => navigator.clipboard.writeText(text()).then(() => toast("good", "Copied"));
  return navigator.clipboard && action([icon("copy"), label], copy, "small");
}
