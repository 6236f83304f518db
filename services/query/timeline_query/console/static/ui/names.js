// Long ids in little room. They tell themselves apart at both ends: by an account or a host, and by their last part.

import { h } from "./dom.js";

const KEPT_END = 12;
const ARN = /^arn:[^:\s]*:([^:\s]*):[^:\s]*:([^:\s]*):(\S.*)$/s;
const UNDER_A_HOST = /^(?:[a-z]+:)?(?:\/\/)?([a-z0-9-]+(?:\.[a-z0-9-]+)+(?::\d+)?)\/(\S+)$/;

/** An id's `scope`, which is an ARN's account (or else its service) or a path's host, and its `name` within that. */
export function split(id) {
  const [, service, account, resource] = id?.match(ARN) ?? [];
  if (resource) return { scope: account || service, name: resource };
  const [, host, path] = id?.match(UNDER_A_HOST) ?? [];
  return path ? { scope: host, name: path } : { name: id };
}

/** A text with each ARN in it cut down to its account and its resource. */
export const shortened = (text) => text?.replace(/\barn:[^:\s]*:([^:\s]*):[^:\s]*:([^:\s]*):(?=\S)/g, (_, service, account) => `${account || service}:`);

/** One line that loses its middle when there is no room. Text that is not ASCII may not be cut, and loses its end. */
export function bothEnds(text, kept = KEPT_END) {
  if (!/^[ -~]*$/.test(text) || text.length < 2 * kept) return h("span.clip", { dir: "auto" }, text);
  return h("span.ends", h("span", text.slice(0, -kept)), h("span", text.slice(-kept)));
}
