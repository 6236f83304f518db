"""Merges new search terms into their index on another connection, so that a tenant's appends do not wait for that.

It is a third of an append's time in PostgreSQL. Searches find a term whether or not it has been merged, so a merge that
fails or never runs costs only speed.
"""

import asyncio
import contextvars

from timeline_runtime.loops import log_failures
from timeline_store.database import Database
from timeline_store.log.search_index import PendingTerms, merge_pending

MERGE_BYTES = 768 * 1024
"""So much search text makes a pending list of about 2 MB. Searches read through it, so it is kept that short."""


class IndexMerger:
    def __init__(self, db: Database) -> None:
        self._db, self._pending = db, PendingTerms()
        self._merging: asyncio.Task[None] | None = None

    def note(self, stored: PendingTerms) -> None:
        """Count what a commit has stored, and start a merge if one is due."""
        self._pending.size += stored.size
        self._pending.months |= stored.months
        if self._pending.size >= MERGE_BYTES and (self._merging is None or self._merging.done()):
            months, self._pending = self._pending.months, PendingTerms()
            self._merging = asyncio.create_task(self._merge(months), context=contextvars.Context())

    async def finish(self) -> None:
        """Wait for the merge that is running."""
        if self._merging:
            await self._merging

    async def _merge(self, months: set[str]) -> None:
        with log_failures("index_merge"):
            await merge_pending(self._db, months)
