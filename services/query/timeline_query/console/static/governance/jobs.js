// A job's status, and the wait for its end.

import { get, isOutage, path, pause } from "../app/api.js";
import { badge, h } from "../ui/dom.js";

const TONES = { completed: "good", failed: "bad" };

export const isRunning = (job) => job.status === "pending" || job.status === "running";

export function jobStatus(job) {
  if (job.failing) return [badge("bad", "keeps failing"), h("div.muted", `${job.failing.detail} It is tried again.`)];
  if (!isRunning(job)) return [badge(TONES[job.status] ?? "info", job.status), job.error && h("div.muted", job.error.detail)];
  return [h("progress", { value: Number(job.progress), "aria-label": "Progress" }), h("div.muted", `${job.status}, ${Math.floor(100 * job.progress)}%`)];
}

/** The job once it has ended. An outage does not end the wait, because the job goes on. */
export async function ended(job, route, onProgress, signal) {
  while (isRunning(job)) {
    await pause(500, signal);
    job = await get(route, {}, signal).catch((error) => (isOutage(error) ? job : Promise.reject(error)));
    onProgress(job);
  }
  return job;
}

/** The job once it has its result. Throws why, if it ends without one. */
export async function completed(job, route, onProgress, signal) {
  job = await ended(job, route, onProgress, signal);
  if (!job.result) throw new Error(job.error?.detail ?? `The job was ${job.status}.`);
  return job;
}

/** A request to erase is answered with the result, or with a job if that takes longer. */
export const erasureResult = async (answer, onProgress, signal) =>
  answer.jobId ? answer : (await completed(answer, path`audit/erasures/${answer.id}`, onProgress, signal)).result;
