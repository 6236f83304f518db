// The page that shows who looked at what, and turns that record on and off.

import { link, linkWith } from "../app/address.js";
import { call, get } from "../app/api.js";
import { may } from "../app/session.js";
import { ask } from "../ui/dialog.js";
import { badge, button, h, heading } from "../ui/dom.js";
import { pagedTable } from "../ui/paged.js";
import { emptyCard, region } from "../ui/states.js";
import { shortTime } from "../ui/times.js";
import { named } from "./names.js";

const MODULE = "timeline.access";
const DEEDS = {
  search: "Searched",
  count: "Counted",
  complete: "Completed a field",
  tail: "Followed the log",
  read: "Opened",
  prove: "Proved",
  export: "Exported",
  download: "Downloaded",
};
// A page of the console counts, completes and proves by itself, which would bury what people did.
const QUERY = { modules: MODULE, search: "-action:count -action:complete -action:prove", sort: "-sequence", count: false };

function question({ details, resource }) {
  const { filters, sort, count, limit, cursor, hints, ...asked } = details?.asked ?? {};
  const parts = Object.entries({ ...asked, ...filters }).map(([name, value]) => `${name}: ${value}`);
  if (resource) parts.unshift([resource.type, resource.id].filter(Boolean).join(" "));
  return parts.length ? parts.map((part) => h("div", part)) : h("span.muted", details ? "Everything" : "Erased");
}

function cells(event) {
  if (event.damaged) return [badge("bad", "damaged"), "", "", event.detail];
  const { id, name, email, type } = event.actor ?? {};
  return [
    h("a", { href: linkWith({ event: event.id }), "data-row": true }, shortTime(event.timestamp)),
    [h("strong", name ?? email ?? (type === "viewer" ? id : named(id))), h("div.muted.unbroken", type === "viewer" ? "Viewer token" : name && email)],
    h("span.unbroken", DEEDS[event.action] ?? event.action),
    question(event),
  ];
}

export function accessLogPage(pageSignal) {
  const [state, list] = [region(pageSignal), region(pageSignal)];
  const columns = ["When", "Who", "Did", "What"];
  const none = emptyCard("access-log", "No reads on record", "While the access log is on, each search, opened event, export and download appears here.");

  function toggle({ enabled, etag }) {
    const effect = enabled ? "Reads are then not recorded. Turning it off is." : "Each read becomes an event, and one that cannot be recorded is refused.";
    const submit = () => call("PUT", "audit/access-log", { body: { enabled: !enabled }, etag }).finally(reload);
    ask(`Turn the access log ${enabled ? "off" : "on"}?`, h("p", effect), "Confirm", submit);
  }

  function reload() {
    state.load(async (signal) => {
      const setting = await get("audit/access-log", {}, signal);
      const change = may("administer") && button(setting.enabled ? "Turn off" : "Turn on", () => toggle(setting), setting.enabled ? "" : "primary");
      return h("div.actions", badge(setting.enabled ? "good" : "warning", setting.enabled ? "Recording" : "Off"), change);
    });
    if (may("read")) list.load((signal) => pagedTable("audit/events", signal, { columns, cells, none, query: QUERY }));
  }

  reload();
  const more = may("read") && h("p.hint", "Counts, completions and proofs are recorded too. ", h("a", { href: link("events", { modules: MODULE }) }, "Search all of it"), ".");
  return { element: h("div.page.narrow", heading("Access log", "Who looked at what.", state.element), list.element, more) };
}
