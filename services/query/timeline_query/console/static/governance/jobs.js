// A job's status, and the wait for its end.

import { call, get, isOutage, path, pause } from "../app/api.js";
import { badge, fill, h } from "../ui/dom.js";
import { action, failure } from "../ui/states.js";

const TONES = { completed: "good", failed: "bad" };

const isRunning = (job) => job.status === "pending" || job.status === "running";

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

/** The three cells of a job's row that change while it runs: its size, status and actions. `draw` gives them once it has ended. */
export function following(first, route, cancelRoute, signal, draw, onEnd = () => {}) {
  const cells = [h("div"), h("div"), h("div.actions")];
  const cancel = action("Cancel", () => call("POST", cancelRoute), "small");
  function show(job) {
    const [count, status, actions] = isRunning(job) ? ["–", jobStatus(job), cancel] : draw(job);
    fill(cells[0], count);
    fill(cells[1], status);
    if (!isRunning(job) || !cancel.isConnected) fill(cells[2], actions);
  }
  show(first);
  if (isRunning(first)) ended(first, route, show, signal).then(onEnd, (error) => signal.aborted || fill(cells[1], failure(error)));
  return cells;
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
