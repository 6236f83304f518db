// Signed checkpoints, and the keys that they are checked with.

import { get } from "../app/api.js";
import { preferences } from "../app/preferences.js";
import { Broken, fromBase64, hex, sha256, utf8 } from "./hashes.js";

export async function parseKey(text) {
  const [, name, id, encoded] = text.match(/^([^+\s]+)\+([0-9a-f]{8})\+(A[A-Za-z0-9+/]{43})$/) ?? [];
  const bytes = name && fromBase64(encoded);
  if (!name || bytes[0] !== 1 || hex(await sha256(utf8(`${name}\n`), bytes)).slice(0, 8) !== id) {
    throw new Error("That is not a verifier key. One has the form name+id+key, as `timeline chain keys` prints it.");
  }
  return { name, id, key: await crypto.subtle.importKey("raw", bytes.slice(1), "Ed25519", false, ["verify"]) };
}

/** Those that the reader has pinned, or else those that the server names. */
export async function trustedKeys(signal) {
  const texts = preferences.pinnedKeys ?? (await get("audit/chain/keys", {}, signal)).keys;
  return Promise.all(texts.map(parseKey));
}

async function signerOf(body, signatures, keys) {
  for (const [, name, encoded] of signatures.matchAll(/^— (\S+) ([A-Za-z0-9+/]{91}=)$/gm)) {
    const bytes = fromBase64(encoded);
    const signer = keys.find((key) => key.name === name && key.id === hex(bytes.slice(0, 4)));
    if (signer && (await crypto.subtle.verify("Ed25519", signer.key, bytes.slice(4), utf8(body)))) return signer;
  }
  const which = preferences.pinnedKeys ? "a key that you pinned" : "a key that the server trusts";
  throw new Broken(`The checkpoint is not signed by ${which}.`);
}

export async function openCheckpoint(note, keys, tenant) {
  const end = note.lastIndexOf("\n\n") + 1;
  const body = note.slice(0, end);
  const [, log, owner, epoch, size, root] = body.match(/^(.+)\/([^/\n]+)\/(\d+)\n([1-9]\d*)\n([A-Za-z0-9+/]{43}=)\n/) ?? [];
  if (!log) throw new Broken("The checkpoint cannot be read.");
  const signer = await signerOf(body, note.slice(end), keys);
  if (log !== signer.name || owner !== tenant) throw new Broken(`The checkpoint is that of ${log}/${owner}.`);
  return { note, log, signer, epoch: Number(epoch), size: Number(size), root: fromBase64(root) };
}
