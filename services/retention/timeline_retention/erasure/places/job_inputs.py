"""The inputs of jobs that have not ended as a place of personal data, such as the filter of a waiting export."""

import base64
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import msgspec

from timeline_chain.dsse import Envelope
from timeline_retention.erasure.places.place import Found, Place
from timeline_retention.erasure.search import Search
from timeline_store.governance.messages import texts_of

_INPUTS = "SELECT id, input FROM timeline.job_work WHERE tenant_id = $1 AND id <> $2"


class JobInputs(Place[Found]):
    """An input goes when its job ends, and changing it would change the job. So it is only reported."""

    name = "runningJobs"
    tables = ("timeline.job_work",)

    async def find(self, search: Search, earlier: Found | None) -> Found:
        async with search.db.reading() as conn:
            rows = await conn.fetch(_INPUTS, search.tenant, search.order.job_id)
        found = Found()
        for job_id, text in rows:
            given = text.encode()
            with suppress(ValueError):  # The order of another erasure is inside its signature's envelope.
                given = base64.b64decode(msgspec.json.decode(given, type=Envelope).payload)
            found.keep(self.name, "running_job" if search.person.is_named_in(texts_of(given)) else None, job_id)
        return found

    async def remove(self, search: Search, found: Found) -> int:
        return 0

    async def report(self, search: Search, found: Found) -> AsyncIterator[dict[str, Any]]:
        for job_id in sorted(found.every_key()):
            yield {"why": found.why(job_id), "item": {"id": job_id}}
