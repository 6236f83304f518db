"""The doctor's check of the jobs."""

from timeline_contracts.operations import Check
from timeline_query.operator.findings import check, listed
from timeline_store.database import Connection
from timeline_store.eventing import jobs


async def jobs_check(conn: Connection) -> Check:
    found = [f"{tenant} ({kind} {job_id}: {code})" for tenant, kind, job_id, code in await jobs.failing(conn)]
    remedy = "`timeline jobs list` and the worker's log say why. Each is tried again until `timeline jobs cancel`."
    return check("jobs", "No job keeps failing.", ("unhealthy", listed("Jobs that keep failing", found), remedy))
