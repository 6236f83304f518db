// The system records that account for what an entry has lost, each proved in turn.

import { get, unless } from "../app/api.js";
import { parse } from "../app/json.js";
import { fetchProof, proveEntry } from "./entries.js";
import { Broken } from "./hashes.js";

const covers = (ranges, sequence) => ranges?.some(([first, last]) => first <= sequence && sequence <= last);

/** The ids and proofs of the records that may fit. A viewer cannot search for them, and gets them with the event's proof. */
async function* candidates({ link, records, signal }, action, fits, bounds) {
  if (records) return yield* records.map((claim) => [parse(claim.layers.header).id, claim]);
  const query = { modules: "_system", actions: action, fromSequence: link.sequence + 1, count: false, limit: 1000 };
  let page = { hasMore: true, cursor: null, items: [] };
  while (page.hasMore) {
    page = await get("audit/events", { ...query, ...bounds, cursor: page.cursor }, signal).catch(unless(["unknown_actions_filter"], { items: [] }));
    for (const { id } of page.items.filter((item) => item.details && fits(item.details))) yield [id, await fetchProof(id, signal)];
  }
}

/** The first later record of this action whose signed details satisfy `fits`. The list only says where to look. */
async function findRecord(subject, action, fits, bounds = {}) {
  for await (const [id, claim] of candidates(subject, action, fits, bounds)) {
    const record = await proveEntry(id, claim, subject.keys).catch((error) => {
      throw error instanceof Broken ? new Broken(`The ${action} record that names it is not genuine.`) : error;
    });
    const isSystem = record.link.classification === "system" && record.header?.module === "_system";
    const isLater = record.link.sequence > subject.link.sequence;
    if (isSystem && isLater && record.header.action === action && record.content && fits(record.content.details)) {
      return { id, sequence: record.link.sequence };
    }
  }
  return null;
}

export async function proveErasure(subject, layer) {
  const { sequence, classification } = subject.link;
  const fits = (details) => covers(details.ranges, sequence) && details.layers?.includes(layer);
  const record = !(classification === "system" && layer === "content") && (await findRecord(subject, "erase", fits));
  if (!record) throw new Broken(`Its ${layer} is gone, and no signed record authorises that.`);
  return record;
}

export async function provePurge(subject, removedBy) {
  const { link } = subject;
  const fits = (details) =>
    covers(details.ranges, link.sequence) && details.classification === link.classification && (details.countFrom === "event" ? link.timestamp : link.receivedAt) < details.cutoff;
  const bounds = { fromSequence: removedBy, toSequence: removedBy };
  const record = link.classification !== "system" && (await findRecord(subject, "purge", fits, bounds));
  if (!record) throw new Broken("It is gone, and no signed record authorises that.");
  return record;
}

/** The `resume` record that says that no valid checkpoint covered this entry, if there is one. */
export const findDoubt = (subject) => findRecord(subject, "resume", (details) => covers(details.unattested, subject.link.sequence));
