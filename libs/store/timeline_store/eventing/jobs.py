"""A job's rows: its history, what it needs while it has not ended, and the file that it leaves."""

import uuid
import zlib
from typing import Any

from timeline_contracts import subjects
from timeline_contracts.backoff import Backoff
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.jobs import Failure, Job, JobView, Status
from timeline_contracts.times import now
from timeline_store.database import Connection
from timeline_store.eventing import outbox
from timeline_store.eventing.temporal import Change, Store

VIEWER = "viewer"
"""The parameter, and the label, of a job that a viewer token asked for. It is a digest."""


def _labels(job: Job) -> list[str]:
    viewer = [f"{VIEWER}:{job.params[VIEWER]}"] if VIEWER in job.params else []
    return [f"kind:{job.kind}", f"status:{job.status}", *viewer]


JOBS = Store("jobs", Job, lambda job: job.created_at, _labels)
TOPIC = "jobs"
_ONE = "tenant_id = $1 AND id = $2"

# A restart or a short outage costs a job an attempt or two. With more than these it is said to keep failing.
_EXCUSED_ATTEMPTS = 3
_KEEPS_FAILING = f"attempts > {_EXCUSED_ATTEMPTS} AND retry_at IS NOT NULL"
_BACKOFF = Backoff(first=0.25, longest=64)
_INTERRUPTED = Failure(code="job_interrupted", detail="Its worker stops before it ends; see the service's log.")


def new_job(kind: str, by: str | None, **params: Any) -> Job:
    """`params` stay in its history, so they hold nothing personal."""
    return Job(id=str(uuid.uuid4()), kind=kind, created_at=now(), requested_by=by, params=params)


async def submit(
    conn: Connection, tenant: str, job: Job, work: str, limit: int | None, *, is_brief: bool = False
) -> None:
    """Queue a job, unless the tenant has `limit` of its kind. One that `is_brief` passes those that are not."""
    query = "SELECT count(*) FROM timeline.job_work WHERE tenant_id = $1 AND kind = $2"
    if limit and await conn.fetchval(query, tenant, job.kind) >= limit:
        detail = f"The tenant has {limit} such jobs that have not ended (TIMELINE_MAX_WAITING_JOBS)."
        raise Refusal(429, "too_many_jobs", detail)
    await JOBS.write(conn, tenant, Change("submitted", job.requested_by, job.record), {job.id: job})
    query = "INSERT INTO timeline.job_work (tenant_id, id, kind, input, is_brief) VALUES ($1, $2, $3, $4, $5)"
    await conn.execute(query, tenant, job.id, job.kind, work, is_brief)
    await outbox.enqueue(conn, TOPIC, outbox.Outgoing(tenant, subjects.job(job.kind, tenant), job.id))


async def waiting(conn: Connection, kind: str) -> list[tuple[str, str]]:
    """Give the id and tenant of each tenant's next job of this kind, so that one tenant's many keep no other waiting.

    That is the oldest, but one that is to be tried again rests first, and then goes to the back of the queue.
    Brief jobs have a queue of their own.
    """
    query = """SELECT id, tenant_id FROM (
                   SELECT DISTINCT ON (tenant_id, is_brief) id, tenant_id, coalesce(retry_at, created_at) AS queued_at
                   FROM timeline.job_work WHERE kind = $1 AND coalesce(retry_at <= clock_timestamp(), true)
                   ORDER BY tenant_id, is_brief, queued_at
               ) next ORDER BY queued_at"""
    return [(row[0], row[1]) for row in await conn.fetch(query, kind)]


async def start(conn: Connection, tenant: str, job_id: str) -> tuple[Job, str, int] | None:
    """The job, its input and the number of this attempt. None if it has ended."""
    job = await JOBS.get(conn, tenant, job_id, lock=True)
    if job is None or job.has_ended:
        await conn.execute(f"DELETE FROM timeline.job_work WHERE {_ONE}", tenant, job_id)
        return None
    query = f"""UPDATE timeline.job_work SET attempts = attempts + 1, retry_at = NULL
                WHERE {_ONE} RETURNING input, attempts"""
    row = await conn.fetchrow(query, tenant, job_id)
    # A job that kills its worker records no failure, so a repeated attempt books its rest beforehand.
    if row and row["attempts"] > 1:
        await _put_off(conn, tenant, job_id, row["attempts"] - 1)
    if row and job.status == "pending":
        job.status = "running"
        await JOBS.write(conn, tenant, Change("started"), {job_id: job})
    return (job, row[0], row[1]) if row else None


async def rest(conn: Connection, tenant: str, job_id: str, failure: Failure | None) -> None:
    """Note why an attempt failed, and put off the next. Without a failure the job only starts over, at once."""
    query = f"""UPDATE timeline.job_work SET failure_code = $3, failure_detail = $4, retry_at = NULL
                WHERE {_ONE} RETURNING attempts"""
    attempts = await conn.fetchval(query, tenant, job_id, failure and failure.code, failure and failure.detail)
    if failure and attempts is not None:
        await _put_off(conn, tenant, job_id, attempts)


async def _put_off(conn: Connection, tenant: str, job_id: str, attempts: int) -> None:
    query = f"UPDATE timeline.job_work SET retry_at = clock_timestamp() + make_interval(secs => $3) WHERE {_ONE}"
    await conn.execute(query, tenant, job_id, _BACKOFF.pause(attempts))


async def failing(conn: Connection) -> list[tuple[str, str, str, str]]:
    """List the tenant, kind, id and error code of every job that keeps failing."""
    query = f"""SELECT tenant_id, kind, id, coalesce(failure_code, $1) FROM timeline.job_work
                WHERE {_KEEPS_FAILING} ORDER BY created_at"""
    return [(row[0], row[1], row[2], row[3]) for row in await conn.fetch(query, _INTERRUPTED.code)]


async def unfinished(conn: Connection, tenant: str) -> list[JobView]:
    """List the tenant's jobs that have not ended, oldest first."""
    ids = [row[0] for row in await conn.fetch("SELECT id FROM timeline.job_work WHERE tenant_id = $1", tenant)]
    found = sorted((await JOBS.get_many(conn, tenant, ids)).values(), key=JOBS.time)
    return [await view(conn, tenant, job) for job in found]


async def advance(conn: Connection, tenant: str, job_id: str, progress: float | None, work: str | None = None) -> bool:
    """False if the job has ended. Otherwise it cannot end before this transaction does."""
    query = f"""UPDATE timeline.job_work SET progress = coalesce($3, progress), input = coalesce($4, input)
                WHERE {_ONE}"""
    await JOBS.get(conn, tenant, job_id, lock=True)
    return await conn.execute(query, tenant, job_id, progress, work) == "UPDATE 1"


async def end(conn: Connection, tenant: str, job: Job, status: Status, by: str | None = None, **fields: Any) -> Job:
    """End a job whose lock the caller holds. It is read again, since an erasure may have changed it while it ran."""
    job = await JOBS.get(conn, tenant, job.id) or job
    job = job.model_copy(update={"status": status, "finished_at": job.finished_at or now(), **fields})
    await JOBS.write(conn, tenant, Change(status, by), {job.id: job})
    await conn.execute(f"DELETE FROM timeline.job_work WHERE {_ONE}", tenant, job.id)
    if status != "completed":
        await discard_file(conn, tenant, job.id)
    return job


async def find(conn: Connection, tenant: str, kind: str, job_id: str, *, lock: bool = False) -> Job:
    job = await JOBS.get(conn, tenant, job_id, lock=lock)
    if job is None or job.kind != kind:
        raise Refusal(404, "job_not_found", f"There is no {kind} job {quoted(job_id)}.")
    return job


async def view(conn: Connection, tenant: str, job: Job) -> JobView:
    query = f"SELECT progress, {_KEEPS_FAILING}, failure_code, failure_detail FROM timeline.job_work WHERE {_ONE}"
    progress, keeps_failing, code, detail = await conn.fetchrow(query, tenant, job.id) or (0, False, None, None)
    failure = (Failure(code=code, detail=detail) if code else _INTERRUPTED) if keeps_failing else None
    done = job.status in ("completed", "expired")
    overdue = {"status": "expired"} if job.expires_at and job.expires_at <= now() else {}
    return JobView(**dict(job) | overdue, progress=1 if done else round(progress, 4), failing=failure)


def pack(data: bytes) -> bytes:
    return zlib.compress(data, 1)


async def add_part(conn: Connection, tenant: str, job_id: str, number: int, packed: bytes) -> None:
    await conn.execute("INSERT INTO timeline.job_files VALUES ($1, $2, $3, $4)", tenant, job_id, number, packed)


async def read_part(conn: Connection, tenant: str, job_id: str, number: int) -> bytes | None:
    query = f"SELECT data FROM timeline.job_files WHERE {_ONE} AND part = $3"
    packed = await conn.fetchval(query, tenant, job_id, number)
    return None if packed is None else zlib.decompress(packed)


async def discard_file(conn: Connection, tenant: str, job_id: str) -> None:
    await conn.execute(f"DELETE FROM timeline.job_files WHERE {_ONE}", tenant, job_id)


async def with_files(conn: Connection, tenant: str | None = None) -> list[tuple[str, str]]:
    """The tenant and id of each job that has a file, whole or begun."""
    query = "SELECT tenant_id, id FROM timeline.job_files WHERE part = 0 AND ($1::text IS NULL OR tenant_id = $1)"
    return [(row[0], row[1]) for row in await conn.fetch(query, tenant)]


async def expire(conn: Connection, tenant: str, job_id: str, *, early: bool = False) -> None:
    """Delete a completed job's file if its time has come, or `early`."""
    job = await JOBS.get(conn, tenant, job_id, lock=True)
    if job and job.status == "completed" and job.expires_at and (early or job.expires_at <= now()):
        await end(conn, tenant, job, "expired")


async def expire_all(conn: Connection, tenant: str) -> None:
    """For an erasure: any of the tenant's files may hold a copy of what it removes."""
    for _, job_id in await with_files(conn, tenant):
        await expire(conn, tenant, job_id, early=True)
