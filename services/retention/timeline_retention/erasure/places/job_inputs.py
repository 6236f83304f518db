"""The inputs of jobs that have not ended as a place of personal data, such as the filter of a waiting export."""

from collections.abc import AsyncIterator
from typing import Any

from timeline_retention.erasure.places.place import Found, Place
from timeline_retention.erasure.search import Search

_INPUTS = """SELECT id, input FROM timeline.job_work WHERE tenant_id = $1 AND id <> $2
             UNION ALL SELECT id, input FROM timeline.deferred_erasures WHERE tenant_id = $1 AND id <> $2"""


class JobInputs(Place[Found]):
    """An input goes when its job ends, and changing it would change the job. So it is only reported.

    The order of another erasure is base64 in its signature's envelope, and is decoded like any other text.
    """

    name = "runningJobs"
    tables = ("timeline.job_work", "timeline.deferred_erasures")

    async def find(self, search: Search, earlier: Found | None) -> Found:
        async with search.db.reading() as conn:
            rows = await conn.fetch(_INPUTS, search.tenant, search.order.job_id)
        found = Found()
        for job_id, text in rows:
            found.keep(self.name, "running_job" if search.person.trace_in(text, "running_job") else None, job_id)
        return found

    async def remove(self, search: Search, found: Found) -> int:
        return 0

    async def report(self, search: Search, found: Found) -> AsyncIterator[dict[str, Any]]:
        for job_id in sorted(found.every_key()):
            yield {"why": found.why(job_id), "item": {"id": job_id}}
