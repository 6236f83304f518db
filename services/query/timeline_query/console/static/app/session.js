// Who is signed in, and what they may do.

import { call, credential, get } from "./api.js";

const NEEDS = {
  read: [["timeline:read"]],
  triage: [["timeline:triage"], ["timeline:write"]],
  export: [
    ["timeline:read", "timeline:export"],
    ["timeline:read", "timeline:write"],
  ],
  save: ["write", "triage", "admin"].map((scope) => ["timeline:read", `timeline:${scope}`]),
  upload: [["audit:ingest"], ["timeline:write"], ["timeline:admin"]],
  oversee: [["timeline:access-log"], ["timeline:admin"]],
  administer: [["timeline:admin"]],
};
const NOBODY = { subject: null, tenantId: null, scopes: [], roles: [], filter: null, person: null };

/** `person` is set for somebody who came through the identity provider, and `filter` for a viewer token. */
export const session = { ...NOBODY, embedded: false };

/** Whether this installation has an identity provider, and who has signed in through it. */
export const fetchSignIn = () => get("/auth/session");

/** Without a token, a gateway in front of the service may still vouch for the caller. */
export async function signIn(token) {
  if (token && !/^[!-~]+$/.test(token)) throw new Error("That is not a token: it has spaces or unusual characters.");
  Object.assign(credential, { token, tenant: null });
  Object.assign(session, NOBODY, await get("audit/whoami"));
}

/** The cookie is the credential, so each request has to say which tenant it means. */
export async function openTenant(person, tenant, signal) {
  Object.assign(credential, { token: null, tenant });
  const identity = await get("audit/whoami", {}, signal);
  signal.throwIfAborted();
  Object.assign(session, NOBODY, identity, { person });
}

export function forgetSession() {
  Object.assign(credential, { token: null, tenant: null });
  Object.assign(session, NOBODY);
}

export const endSession = () => call("POST", "/auth/logout");

export const isMemberOf = (tenant, person = session.person) => Boolean(person?.tenants.some(({ tenantId }) => tenantId === tenant));

/** An embedded view only reads, but a viewer token may export what it shows. */
const isOffered = (action) => !session.embedded || action === "read" || (action === "export" && Boolean(session.filter));

export const may = (action) => isOffered(action) && NEEDS[action].some((scopes) => scopes.every((scope) => session.scopes.includes(scope)));
