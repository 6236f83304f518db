// Proving that today's log starts with a checkpoint that the reader saved earlier.

import { get } from "../app/api.js";
import { session } from "../app/session.js";
import { dialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field } from "../ui/forms.js";
import { region } from "../ui/states.js";
import { number } from "../ui/words.js";
import { openCheckpoint, trustedKeys } from "./checkpoints.js";
import { Broken, fromBase64, startsWith } from "./hashes.js";
import { isBreak, verdict } from "./verdict.js";

const MAX_BYTES = 65_536;

async function compare(file, signal) {
  const keys = await trustedKeys(signal);
  // A wrong file says nothing about the log.
  const saved = await openCheckpoint(await file.slice(0, MAX_BYTES).text(), keys, session.tenantId);
  try {
    const answer = await get("audit/chain/consistency", { from: saved.size }, signal).catch((error) => {
      throw ["sequence_beyond_head", "log_empty"].includes(error.code) ? new Broken(error.message) : error;
    });
    const newest = await openCheckpoint(answer.checkpoint, keys, session.tenantId);
    if (!(await startsWith(newest, saved, answer.proof.map(fromBase64)))) {
      throw new Broken(`Its first ${number(saved.size)} entries are not those that you saved.`);
    }
    const proved = `Today’s ${number(newest.size)} entries start with the ${number(saved.size)} that it signs.`;
    return verdict("good", "The log extends your checkpoint", h("p", proved));
  } catch (error) {
    if (!isBreak(error)) throw error;
    return verdict("bad", "The log does not extend your checkpoint", h("p", error.message));
  }
}

export function compareWithSaved(pageSignal) {
  const result = region(pageSignal);
  const onchange = ({ target }) => target.files[0] && result.load((signal) => compare(target.files[0], signal));
  const file = field("Checkpoint file", h("input", { type: "file", onchange }), "It is checked here, and not uploaded.");
  dialog("Compare with a saved checkpoint", () => h("div.form", file, result.element));
}
