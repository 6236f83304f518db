"""Replay: derive a correlation's ids and digests anew, and compare them with those that were recorded."""

from hashlib import sha256
from typing import Any

from timeline_chain.keys import Keyring
from timeline_contracts.causal import Replay, ReplayRequest
from timeline_contracts.jobs import JobView
from timeline_contracts.scopes import TO_EXPORT
from timeline_query.causal.traces import CRITICAL_PATH
from timeline_query.causal.walking import Walk, checked_input, recomputed
from timeline_query.jobs import Jobs
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.settings import Settings
from timeline_runtime.work.jobs import Run
from timeline_store.database import Database
from timeline_store.eventing.jobs import new_job

routes = Routes("/api/v1/timeline/hlc")

KIND = "replay"
_NAMED = 100


def _as_replay(job: JobView) -> Replay:
    return Replay(**dict(job), replay_id=job.id, mode=job.params["mode"], **job.result or {})


@routes.add("POST", "/{correlationId}/replay", TO_EXPORT, {202: Replay})
async def start_replay(
    call: Call, db: Database, jobs: Jobs, settings: Settings, correlationId: str, body: ReplayRequest
) -> Replay:
    """Check a correlation's events against the digests that were recorded when they arrived."""
    work = await checked_input(call, db, settings, correlationId, body)
    job = new_job(KIND, call.caller.subject, mode=body.mode)
    if body.mode == "dry-run":
        return _as_replay(await jobs.submit(call, job, work))
    return _as_replay(await jobs.submit_recorded(call, job, work, note=work))


@routes.add("GET", "/replay/{id}", TO_EXPORT, {200: Replay}, not_for=CRITICAL_PATH)
async def get_replay(call: Call, jobs: Jobs, id: str) -> Replay:
    """A replay's progress and result."""
    return _as_replay(await jobs.show(call, KIND, id))


@routes.add("POST", "/replay/{id}/cancel", TO_EXPORT, {200: Replay})
async def cancel_replay(call: Call, jobs: Jobs, id: str) -> Replay:
    """Stop a replay. One that has ended stays as it is."""
    return _as_replay(await jobs.cancel(call, KIND, id))


async def replay(keyring: Keyring, run: Run) -> None:
    walk, original, anew = Walk(run), sha256(), sha256()
    removed, changed = _EventCount(), _EventCount()
    async for events in walk.pages():
        for event, digest in zip(events, await recomputed(run.db, keyring, run.tenant, events), strict=True):
            original.update(event.digest)
            anew.update(digest)
            if digest != event.digest:
                changed.add(event.event_id)
            elif event.removed:
                removed.add(event.event_id)
        async with run.step(walk.progress):
            pass
    result: dict[str, Any] = {
        "correlationId": walk.wanted.correlation_id,
        "eventsProcessed": walk.count,
        "originalDigest": original.hexdigest(),
        "replayDigest": anew.hexdigest(),
        "deterministicMatch": not changed.count,
        "removedPayloads": removed.count,
        "removedEventIds": removed.first,
        "mismatches": changed.count,
        "mismatchedEventIds": changed.first,
    }
    if walk.is_whole:
        async with run.step() as conn:
            await run.complete(conn, result)


class _EventCount:
    """A count of events, which keeps the ids of the first few."""

    def __init__(self) -> None:
        self.count = 0
        self.first: list[str] = []

    def add(self, event_id: str) -> None:
        self.count += 1
        if self.count <= _NAMED:
            self.first.append(event_id)
