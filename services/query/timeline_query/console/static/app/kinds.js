// The kinds of rule, source, destination and log file, with the schemas of their forms. The server makes them from its models.

import { request } from "./api.js";

/** The kinds, once `loadKinds` has ended. `console/kinds.py` says what each holds. */
export const KINDS = { rules: null, sources: null, destinations: null, formats: null };

export async function loadKinds(signal) {
  if (!KINDS.rules) Object.assign(KINDS, await (await request("GET", "/console/app/kinds.json", { signal })).json());
}
