// The view's state, as `#/page?name=value`. A fragment is never sent to a server, so it reaches no log.

import { given } from "./json.js";

export function current() {
  const [, page = "", query] = location.hash.match(/^#?(?:\/([^?]*))?\??(.*)$/s);
  return { page, params: given(Object.fromEntries(new URLSearchParams(query))) };
}

export function link(page, params = {}) {
  const query = new URLSearchParams(given(params)).toString().replaceAll("%3A", ":").replaceAll("%2C", ",");
  return `#/${page}${query && "?"}${query}`;
}

/** The current address with these parameters changed; null removes one. */
export function linkWith(changes) {
  const { page, params } = current();
  return link(page, { ...params, ...changes });
}

export function go(href) {
  location.hash = href;
}

export const change = (changes) => go(linkWith(changes));

/** Take parameters out of the address and out of this step of the history. */
export function take(...names) {
  const { params } = current();
  const taken = names.filter((name) => name in params);
  if (taken.length) history.replaceState(null, "", linkWith(Object.fromEntries(taken.map((name) => [name, null]))));
  return Object.fromEntries(taken.map((name) => [name, params[name]]));
}
