"""Running durable jobs. A job whose worker dies is taken up by another when its lease ends."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from timeline_contracts import subjects
from timeline_contracts.errors import Refusal
from timeline_contracts.jobs import Failure, Job
from timeline_contracts.times import now
from timeline_runtime.loops import Task
from timeline_runtime.messaging.broker import Broker
from timeline_runtime.settings import Settings
from timeline_runtime.telemetry.logs import log
from timeline_runtime.work.pool import DueTask, WorkerPool
from timeline_store.database import Connection, Database
from timeline_store.eventing import jobs
from timeline_store.eventing.leases import Lease, LeaseLost

_ATTEMPTS = 8  # A job that may give up does so after this many, since it may be what kills its worker.
_INTERNAL_ERROR = Failure(code="internal_error", detail="The job failed; the service's log says where.")


class _Ended(Exception):
    """The job was cancelled."""


@dataclass
class Run:
    """One attempt at a job. Locks are taken in the order head, lease, job."""

    db: Database
    settings: Settings
    lease: Lease
    job: Job
    input: str

    @property
    def tenant(self) -> str:
        return self.lease.tenant

    async def fence(self, conn: Connection, progress: float | None = None, keep: str | None = None) -> None:
        """Let this transaction commit only if the job is still ours. `keep` replaces its input for later attempts."""
        await self.lease.hold(conn)
        if not await jobs.advance(conn, self.tenant, self.job.id, progress, keep):
            raise _Ended

    @asynccontextmanager
    async def step(self, progress: float | None = None, keep: str | None = None) -> AsyncIterator[Connection]:
        async with self.db.writing() as conn:
            await self.fence(conn, progress, keep)
            yield conn

    async def show_progress(self, progress: float) -> None:
        async with self.step(progress):
            pass

    async def complete(self, conn: Connection, result: dict[str, Any], *, has_file: bool = False) -> None:
        await self.fence(conn)
        expires = now() + timedelta(hours=self.settings.export_hours) if has_file else None
        await jobs.end(conn, self.tenant, self.job, "completed", result=result, expires_at=expires)


class JobFile:
    """The file that a job leaves. `begin` drops what an earlier attempt wrote."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._parts = self._bytes = 0
        self.digest = hashlib.sha256()

    async def begin(self) -> None:
        async with self._run.step(0) as conn:
            await jobs.discard_file(conn, self._run.tenant, self._run.job.id)

    async def write(self, data: bytes, progress: float) -> None:
        packed = await asyncio.to_thread(jobs.pack, data)
        async with self._run.step(progress) as conn:
            if data or not self._parts:
                await jobs.add_part(conn, self._run.tenant, self._run.job.id, self._parts, packed)
                self._parts += 1
        self._bytes += len(data)
        self.digest.update(data)

    def summary(self) -> dict[str, Any]:
        return {"bytes": self._bytes, "sha256": self.digest.hexdigest()}


Work = Callable[[Run], Awaitable[None]]
"""Work ends by calling `Run.complete`. If it returns before that, or raises a retryable `Refusal`, it is rerun."""


def job_tasks(
    db: Database, broker: Broker, settings: Settings, kind: str, work: Work, *, gives_up: bool = True, slots: int = 2
) -> list[Task]:
    """Give the background tasks that run the jobs of one kind. Unless it `gives_up`, a job is tried until it ends.

    A job that fails rests for longer each time, and lets the others pass. At most `slots` jobs run at once.
    """

    async def due(conn: Connection) -> list[DueTask]:
        return [DueTask(f"job/{job_id}", tenant) for job_id, tenant in await jobs.waiting(conn, kind)]

    pool = WorkerPool(db, settings, due, partial(_attempt, db, settings, work, gives_up), slots=slots)
    return [pool.run, partial(pool.wake_on, broker, subjects.job(kind, "*"))]


async def _attempt(db: Database, settings: Settings, work: Work, gives_up: bool, lease: Lease) -> bool:
    async with db.writing() as conn:
        await lease.hold(conn)
        started = await jobs.start(conn, lease.tenant, lease.name.removeprefix("job/"))
    if started is None:
        return True
    job, given, attempt = started
    run = Run(db, settings, lease, job, given)
    with suppress(_Ended):
        failure: Failure | None
        if gives_up and attempt > _ATTEMPTS:
            failure = Failure(code="job_interrupted", detail=f"It was interrupted {_ATTEMPTS} times; see the log.")
            is_final = True
        else:
            failure, is_final = await _failure_of(work, run, gives_up)
        async with run.step() as conn:
            if is_final:
                await jobs.end(conn, lease.tenant, job, "failed", error=failure)
            else:
                await jobs.rest(conn, lease.tenant, job.id, failure)
    return True


async def _failure_of(work: Work, run: Run, gives_up: bool) -> tuple[Failure | None, bool]:
    """Make an attempt. Return why it failed, if it did, and whether that ends the job."""
    try:
        await work(run)
    except (_Ended, LeaseLost):
        raise
    except Refusal as refusal:
        if refusal.retryable:
            log.warning("work_waiting", work=run.lease.name, tenant=run.tenant, error_code=refusal.error_code)
        return Failure(code=refusal.error_code, detail=refusal.detail), not refusal.retryable
    except Exception:
        log.exception("job_failed", kind=run.job.kind, tenant=run.tenant)
        return _INTERNAL_ERROR, gives_up
    return None, False
