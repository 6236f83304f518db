// The read-only events view for a frame. Its token stays in memory, and the framing page renews it.

import { eventsPage } from "../events/page.js";
import { eventPane } from "../events/pane.js";
import { button, h } from "../ui/dom.js";
import { empty, failure, notice, TOO_OLD } from "../ui/states.js";
import { current, isForAnotherTenant, link, take } from "./address.js";
import { credential, holderOf } from "./api.js";
import { given, supported } from "./json.js";
import { listenToKeys } from "./keyboard.js";
import { apply } from "./preferences.js";
import { renewal } from "./renewal.js";
import { session } from "./session.js";

const IS_TOKEN = /^[!-~]+$/;

let parts = [];
let leaving = new AbortController();
/** The parameters of the view that is shown, and those that the host opened it with. */
let [lastView, opened] = /** @type {Members[]} */ ([{}, {}]);
/** Who the last token that worked stands for, and a count of the tokens that have come. */
let [reader, arrivals] = [null, 0];

const tokens = renewal({ onDelay: sayDelay, onGiveUp: giveUp });
const tryAgain = (kind) => button("Try again", tokens.askHost, kind);
const signedOut = (advice) => empty("holds", "This view is not signed in", advice, tryAgain());
const delayNotice = h("div.renewing", notice("warning", h("div.spread", "This view’s sign-in has expired. It goes on when a new one arrives.", tryAgain("small"))));

function replace(...content) {
  leaving.abort();
  leaving = new AbortController();
  parts = [];
  for (const open of document.querySelectorAll("dialog")) open.close();
  document.body.replaceChildren(...content);
}

function update() {
  for (const part of parts) part.update(current().params);
}

/** An open dialog covers all else, so the notice goes into that. */
function sayDelay() {
  if (parts.length) (document.querySelector("dialog[open]") ?? document.querySelector("main")).prepend(delayNotice);
}

function giveUp() {
  replace(signedOut("Its tokens keep being refused, or none arrives."));
}

/** A host may move a filter's dates with each token, and that is still the same reader. */
function readerOf({ tenantId, subject, filter }) {
  const { startDate, endDate, ...confined } = filter ?? {};
  return JSON.stringify([tenantId, subject, confined]);
}

/** A request is sent again only for the reader who made it. A new token may have come while it was on its way. */
const renewFor = (asker) => async (refused, signal) => {
  if (refused === credential.token) await tokens.wait(signal);
  if (reader !== asker) throw new DOMException("The view now has another reader.", "AbortError");
};

function showView() {
  if (isForAnotherTenant()) return replace(empty("holds", `This view is for the tenant ${current().tenant}`, "Its token is of another."));
  replace();
  parts = [eventsPage(leaving.signal), eventPane(leaving.signal)];
  document.body.append(h("div.shell.embedded", h("main", parts[0].element), parts[1].element));
  update();
}

/** A view that is shown stays as it is. What a failing token route gives in place of a token is asked for again. */
function refuse(problem, retry) {
  if (tokens.hasGivenUp()) return;
  if (!parts.length) replace(problem.status === 401 ? signedOut("It has asked for a new token.") : failure(problem, retry));
  if (problem.status === 401 || parts.length) tokens.start();
}

/** `fresh` has the parameters with which another reader starts, if the address still has those of the last one. */
async function enter(token, fresh) {
  const arrival = ++arrivals;
  const holder = token === null || IS_TOKEN.test(token) ? await holderOf(token).catch((problem) => problem) : { status: 401 };
  if (arrival !== arrivals) return;
  if ("status" in holder) return refuse(holder, () => enter(token, fresh));
  const isAnother = reader !== null && reader !== readerOf(holder);
  if (isAnother && fresh) history.replaceState(null, "", link("events", (lastView = fresh), null));
  reader = readerOf(holder);
  Object.assign(credential, { token, renew: renewFor(reader) });
  Object.assign(session, { roles: [], filter: null }, holder);
  delayNotice.remove();
  tokens.succeed();
  if (isAnother || !parts.length || isForAnotherTenant()) showView();
  else update();
}

function follow() {
  const hasToken = /[#?&]token=/.test(location.hash);
  const { token = "", ...look } = take("token", "theme", "zone");
  apply(look);
  // A token that comes alone is a renewal, and keeps the view. An error page in its place may read as any parameters.
  const { page, params } = current();
  const isAlone = hasToken && (!Object.keys(params).length || (!page && arrivals > 0 && !IS_TOKEN.test(token)));
  // A host may also answer an ask with the whole address that it opened the view with.
  const isRepeat = hasToken && tokens.isWaiting() && JSON.stringify(params) === JSON.stringify(opened);
  const fresh = (isRepeat && opened) || (isAlone && given({ range: opened.range, sort: opened.sort, columns: opened.columns }));
  if (fresh) history.replaceState(null, "", link("events", lastView));
  else if (hasToken) opened = params;
  lastView = current().params;
  if (hasToken) enter(token, fresh);
  else if (!parts.length || isForAnotherTenant()) enter(credential.token);
  else update();
}

if (supported) {
  session.embedded = true;
  listenToKeys();
  addEventListener("hashchange", follow);
  follow();
} else {
  document.body.replaceChildren(TOO_OLD);
}
