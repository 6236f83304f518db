"""The routes that list and cancel a tenant's unfinished jobs, of every kind."""

from timeline_contracts.answers import Page
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.jobs import JobView
from timeline_contracts.scopes import TO_ADMINISTER
from timeline_query.jobs import Jobs
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_store.database import Database
from timeline_store.eventing.jobs import JOBS, unfinished

routes = Routes("/api/v1/audit/jobs")


@routes.add("GET", "", TO_ADMINISTER, {200: Page[JobView]})
async def list_jobs(call: Call, db: Database) -> Page[JobView]:
    """The jobs that have not ended, oldest first. One that keeps failing says why in `failing`."""
    async with db.reading() as conn:
        return Page[JobView](items=await unfinished(conn, call.tenant), cursor=None, has_more=False)


@routes.add("POST", "/{id}/cancel", TO_ADMINISTER, {200: JobView})
async def cancel_job(call: Call, db: Database, jobs: Jobs, id: str) -> JobView:
    """Stop a job of any kind. One that has ended stays as it is. What an erasure has already recorded still goes."""
    async with db.reading() as conn:
        job = await JOBS.get(conn, call.tenant, id)
    if job is None:
        raise Refusal(404, "job_not_found", f"There is no job {quoted(id)}.")
    return await jobs.cancel(call, job.kind, id)
