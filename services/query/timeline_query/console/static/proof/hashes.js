// SHA-256, and the Merkle proofs of RFC 9162.

/** The log is not what it claims to be. Any other error means only that it could not be checked. */
export class Broken extends Error {}

export const utf8 = (text) => new TextEncoder().encode(text);
export const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
export const fromBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));

export async function sha256(...parts) {
  if (!crypto.subtle) throw new Error("Browsers offer WebCrypto only over HTTPS or on localhost.");
  const joined = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return new Uint8Array(await crypto.subtle.digest("SHA-256", joined));
}

export const digest = async (text) => hex(await sha256(utf8(text)));

const parent = (left, right) => sha256([1], left, right);
const half = (index) => Math.floor(index / 2);

/**
 * Walk a proof up from the node at `index` of a level that ends at `last`. Gives the root, and the root of the tree
 * that ends with that node; or null if the proof's length is wrong.
 */
async function climb(node, index, last, proof) {
  let [root, earlier] = [node, node];
  for (const sibling of proof) {
    if (last === 0) return null;
    if (index % 2 === 1 || index === last) {
      [root, earlier] = [await parent(sibling, root), await parent(sibling, earlier)];
      while (index % 2 === 0 && index > 0) [index, last] = [half(index), half(last)];
    } else {
      root = await parent(root, sibling);
    }
    [index, last] = [half(index), half(last)];
  }
  return last === 0 ? { root: hex(root), earlier: hex(earlier) } : null;
}

/** A tree is `{ size, root }`. */
export async function includes(tree, index, data, proof) {
  if (!(index >= 0 && index < tree.size)) return false;
  return (await climb(await sha256([0], data), index, tree.size - 1, proof))?.root === hex(tree.root);
}

export async function startsWith(tree, old, proof) {
  if (old.size >= tree.size) return old.size === tree.size && !proof.length && hex(old.root) === hex(tree.root);
  let [index, last] = [old.size - 1, tree.size - 1];
  while (index % 2 === 1) [index, last] = [half(index), half(last)];
  const [first, ...rest] = index === 0 ? [old.root, ...proof] : proof;
  const roots = first && (await climb(first, index, last, rest));
  return roots?.root === hex(tree.root) && roots.earlier === hex(old.root);
}
