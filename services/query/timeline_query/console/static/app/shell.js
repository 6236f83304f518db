// The frame around the pages: navigation, preferences, and the event pane that any page can open.

import { eventPane } from "../events/pane.js";
import { button, h } from "../ui/dom.js";
import { select } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { empty } from "../ui/states.js";
import { zoneName } from "../ui/times.js";
import { current, go, isForAnotherTenant, link } from "./address.js";
import { showKeys } from "./keyboard.js";
import { PAGES } from "./pages.js";
import { preferences, remember } from "./preferences.js";
import { may, session } from "./session.js";

export const brand = () => h("div.brand", h("img", { src: "styles/logo.svg", alt: "" }), h("span", "Timeline"));

function switchTheme() {
  const dark = preferences.theme ? preferences.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  remember({ theme: dark ? "light" : "dark" });
}

function tenantSwitcher() {
  const tenants = session.person?.tenants.map(({ tenantId }) => [tenantId, tenantId]) ?? [];
  if (tenants.length < 2) return h("strong.clip", { title: "Tenant" }, session.tenantId);
  return select("tenant", tenants, session.tenantId, { "aria-label": "Tenant", onchange: ({ target }) => go(link("", {}, target.value)) });
}

function who() {
  const { person, subject, roles, filter } = session;
  const name = h("span.clip", { title: person?.email ?? subject }, person?.name ?? person?.email ?? subject);
  return h("div.who", tenantSwitcher(), name, h("span.clip.roles", filter ? "viewer token" : roles.join(", ")));
}

function account({ redraw, signOut }) {
  const switchZone = () => {
    remember({ zone: preferences.zone === "utc" ? "local" : "utc" });
    redraw();
    document.querySelector(".zone").focus();
  };
  const tool = (name, title, onclick) => button(icon(name), onclick, `quiet square ${name}`, { title });
  return h(
    "div.account",
    who(),
    h(
      "div.tools",
      button(zoneName(), switchZone, "quiet zone", { title: "Switch between UTC and local time" }),
      tool("theme", "Switch between light and dark", switchTheme),
      tool("keyboard", "Keyboard shortcuts", showKeys),
      tool("leave", "Sign out", signOut),
    ),
  );
}

const LACKS_ROLE = ["Your role does not open this page", "An admin of this tenant can give you another."];
const LACKS_SCOPE = ["Your token does not open this page", "Ask for a token with the scope that it needs."];

const unavailable = (known) => () => ({
  element: known ? empty("holds", ...(session.person ? LACKS_ROLE : LACKS_SCOPE)) : empty("search", "There is no such page", "Choose one from the menu."),
});

function otherTenant({ switchTenant }) {
  const { page, params, tenant } = current();
  const choices = h(
    "div.actions",
    !session.person && button(`Sign in to ${tenant}`, switchTenant, "primary"),
    h("a.button", { href: link(page, { ...params, cursor: null, event: null, around: null }) }, `Open this view in ${session.tenantId}`),
  );
  const why = session.person ? "You have no role in it. Ask one of its admins." : `This tab is signed in to ${session.tenantId}.`;
  return empty("holds", `This link is for the tenant ${tenant}`, why, choices);
}

export function shell(signal, actions) {
  const pages = PAGES.filter((page) => page.needsAny.some(may));
  const inMenu = pages.filter((page) => page.group);
  const links = new Map(inMenu.map((page) => [page, h("a", { href: link(page.name) }, icon(page.name), page.title)]));
  const menu = [...Map.groupBy(inMenu, (page) => page.group)].map(([group, members]) => [h("h2", group), members.map((page) => links.get(page))]);
  const main = h("main", { tabindex: -1 });
  const pane = eventPane(signal);
  const skip = button("Skip to content", () => main.focus(), "skip");
  let shown;

  function update({ page: wanted, params }) {
    if (isForAnotherTenant()) {
      shown?.leaving.abort();
      shown = null;
      main.replaceChildren(otherTenant(actions));
      return pane.update({});
    }
    const name = wanted || pages[0].name;
    if (!current().tenant) history.replaceState(null, "", link(name, params));
    if (name !== shown?.name) {
      const page = pages.find((candidate) => candidate.name === name);
      const leaving = new AbortController();
      shown?.leaving.abort();
      const build = page?.build ?? unavailable(PAGES.some((candidate) => candidate.name === name));
      shown = { name, leaving, ...build(AbortSignal.any([signal, leaving.signal])) };
      main.replaceChildren(shown.element);
      main.scrollTo(0, 0);
      for (const [one, anchor] of links) anchor.ariaCurrent = one === page ? "page" : null;
      links.get(page)?.scrollIntoView({ block: "nearest", inline: "nearest" });
      document.title = [page?.title, session.tenantId, "Timeline"].filter(Boolean).join(" · ");
    }
    shown.update?.(params);
    pane.update(params);
  }

  const sidebar = h("header.sidebar", brand(), h("nav", { "aria-label": "Pages" }, menu), account(actions));
  return { element: h("div.shell", skip, sidebar, main, pane.element), update };
}
