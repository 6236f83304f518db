// The pages before the console: signing in, and having no role anywhere.

import { button, facts, h } from "../ui/dom.js";
import { field, form } from "../ui/forms.js";
import { notice } from "../ui/states.js";
import { current } from "./address.js";
import { brand } from "./shell.js";

const page = (title, ...content) => h("main.sign-in", h("div.card", brand(), h("h1", title), content));

const WANTED_LINK = "timeline.wantedLink";

/** The provider's way back is this very link. The tab keeps it too, for a sign-in that outlasts its cookie. */
function goToProvider() {
  sessionStorage.setItem(WANTED_LINK, location.hash);
  location.assign(`../auth/login?${new URLSearchParams({ next: `/console/${location.hash}` })}`);
}

// The page of a failed sign-in leads back here, without the link if the server no longer knew it.
if (!location.hash && sessionStorage.getItem(WANTED_LINK)) history.replaceState(null, "", sessionStorage.getItem(WANTED_LINK));
sessionStorage.removeItem(WANTED_LINK);

function tokenForm(label, onToken) {
  const token = h("input", { name: "token", type: "password", required: true, autocomplete: "off" });
  return form(field("Access token", token), label, (values) => onToken(values.token.trim().replace(/^bearer\s+/i, "")));
}

/** `problem` is why the last credential was refused, if there was one. */
export function signInPage(problem, canSignIn, onToken) {
  const { tenant } = current();
  if (canSignIn) {
    return page(
      "Sign in",
      h("p.muted", tenant ? ["This link is for the tenant ", h("strong", tenant), "."] : "Use your organisation’s account."),
      problem && notice(problem.status === 401 ? "info" : "bad", problem.message),
      h("div.actions", button("Sign in with your identity provider", goToProvider, "primary")),
      h("details", h("summary", "Use a token instead"), tokenForm("Use token", onToken)),
    );
  }
  const expired = problem?.status === 401 && /expired/i.test(problem.message);
  const invitation = tenant ? ["This link is for the tenant ", h("strong", tenant), ". Paste a token of it."] : "Paste a token to open your tenant’s log.";
  return page(
    expired ? "Your token has expired" : "Sign in",
    h("p.muted", expired ? "Paste a new one to go on where you were." : invitation),
    problem && !expired && notice("bad", problem.message),
    tokenForm("Sign in", onToken),
    h("p.hint", "Your identity provider issues tokens. On a local stack:"),
    h("pre", "timeline token --tenant demo --scope timeline:read"),
  );
}

export function noRolePage(/** @type {Members} */ { person, contact }, { checkAgain, signOut }) {
  const groups = person.groups.join(", ") || null;
  return page(
    "You have no role yet",
    h("p.muted", `Ask ${contact ?? "an admin of your team’s tenant, or whoever runs Timeline,"} for one. They need one of these:`),
    facts([
      ["E-mail", person.email],
      ["Id", person.subject],
      ["Groups", groups],
    ]),
    !person.email && h("p.hint", "Your provider has not vouched for an e-mail address, so a role that was given to one does not count."),
    h("div.actions", button("Check again", checkAgain, "primary"), button("Sign out", signOut)),
  );
}
