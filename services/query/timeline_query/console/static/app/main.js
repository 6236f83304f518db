// The console's start: sign in, then keep the page in step with the address and with the person's roles.

import { h } from "../ui/dom.js";
import { TOO_OLD, toast } from "../ui/states.js";
import { current, isForAnotherTenant, take } from "./address.js";
import { credential } from "./api.js";
import { supported } from "./json.js";
import { listenToKeys } from "./keyboard.js";
import { followOtherTabs, recall } from "./preferences.js";
import { endSession, fetchSignIn, forgetSession, isMemberOf, openTenant, session, signIn } from "./session.js";
import { shell } from "./shell.js";
import { noRolePage, signInPage } from "./sign-in.js";
import { askOtherTabs, keepToken, keptToken, listenToOtherTabs, signOutOtherTabs } from "./tabs.js";

const RECHECK_MILLISECONDS = 15_000;

let view = null;
let leaving = new AbortController();
let waitingForTabs = false;
/** @type {Members} The last answer of `fetchSignIn`. */
let signedIn = { canSignIn: false, person: null };

function replace(build) {
  leaving.abort();
  leaving = new AbortController();
  view = build(leaving.signal);
  document.body.replaceChildren(view.element);
  view.update?.(current());
}

function askToSignIn(problem) {
  waitingForTabs = false;
  signedIn.person = null;
  forgetSession();
  credential.onRefused = () => {};
  if (!problem || problem.status === 401 || problem.status === 403) keepToken(null);
  replace(() => ({ element: signInPage(problem, signedIn.canSignIn, enter) }));
  document.title = "Timeline";
  document.querySelector(signedIn.canSignIn ? "button" : "input").focus();
}

/** Nobody is told that they are signed out while the server still has their session. */
async function signOut() {
  try {
    if (signedIn.canSignIn) await endSession();
  } catch (problem) {
    return toast("bad", `You are still signed in. ${problem.message}`);
  }
  signOutOtherTabs();
  history.replaceState(null, "", "#/");
  askToSignIn();
}

function askForLinksToken(problem) {
  askToSignIn(problem);
  waitingForTabs = true;
  askOtherTabs(current().tenant);
}

const redraw = () => replace((signal) => shell(signal, { redraw, signOut, switchTenant: () => askForLinksToken() }));

async function enter(token) {
  waitingForTabs = false;
  await signIn(token);
  keepToken(token);
  credential.onRefused = askToSignIn;
  redraw();
}

/** Opens the link's tenant for the person who has signed in, or else the one that was open, or else their first. */
async function enterAsPerson() {
  const { person } = signedIn;
  const choices = [current().tenant, session.tenantId, person.tenants[0]?.tenantId];
  const tenant = choices.find((choice) => isMemberOf(choice, person));
  keepToken(null);
  credential.onRefused = askToSignIn;
  if (!tenant) {
    forgetSession();
    return replace(() => ({ element: noRolePage(signedIn, { checkAgain: start, signOut }) }));
  }
  replace(() => ({ element: h("div") })); // Nothing of one tenant stays, or goes on loading, under another's name.
  try {
    await openTenant(person, tenant, leaving.signal);
    redraw();
  } catch (problem) {
    if (problem.name !== "AbortError") askToSignIn(problem);
  }
}

/** Follows a change of the person's roles, and the end of their session. An outage changes nothing. */
async function recheck() {
  const before = signedIn.person;
  if (!before || credential.token) return;
  const now = await fetchSignIn().catch(() => signedIn);
  if (signedIn.person !== before || JSON.stringify(now.person) === JSON.stringify(before)) return;
  signedIn = now;
  if (now.person) enterAsPerson();
  else askToSignIn({ status: 401, message: "Your session has ended." });
}

async function start() {
  const token = take("token").token ?? keptToken();
  signedIn = await fetchSignIn().catch(() => signedIn);
  if (!token && signedIn.person) return enterAsPerson();
  if (!token && signedIn.hasGateway === false) return askForLinksToken();
  try {
    await enter(token);
  } catch (problem) {
    if (token) askToSignIn(problem);
    else askForLinksToken(problem.status === 401 ? null : problem);
  }
}

function followAddress() {
  if (current().params.token) start();
  else if (session.person && signedIn.person && (isForAnotherTenant() || !view.update) && isMemberOf(current().tenant)) enterAsPerson();
  else view?.update?.(current());
}

if (supported) {
  recall();
  followOtherTabs();
  listenToKeys();
  listenToOtherTabs({ onToken: (token) => waitingForTabs && enter(token).catch(askToSignIn), onSignOut: askToSignIn });
  addEventListener("hashchange", followAddress);
  addEventListener("visibilitychange", recheck);
  setInterval(() => document.hidden || recheck(), RECHECK_MILLISECONDS);
  credential.onDoubt = recheck;
  start();
} else {
  document.body.replaceChildren(TOO_OLD);
}
