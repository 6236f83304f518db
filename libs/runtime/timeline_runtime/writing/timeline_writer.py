"""The writer of the causal timeline."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from timeline_contracts.errors import Refusal
from timeline_contracts.timeline_intake import Draft
from timeline_runtime.settings import Settings
from timeline_runtime.sharing.meter import Meter
from timeline_runtime.telemetry.metrics import Metrics
from timeline_runtime.writing.group_commit import GroupCommit
from timeline_store.causal.append import ClockPlace, LockedTimeline
from timeline_store.database import Database
from timeline_store.outcomes import Stored

_ROW_BYTES = 512  # About what an event takes apart from its payload and attributes.


class TimelineWriter(GroupCommit[Draft, ClockPlace]):
    """Appends timeline events by group commit, under the lock of the tenant's clock."""

    def __init__(self, db: Database, settings: Settings, metrics: Metrics, meter: Meter) -> None:
        super().__init__(_size, metrics.timeline_events, meter)
        self._db, self._max_skew_seconds = db, settings.max_clock_skew_seconds

    @asynccontextmanager
    async def locked(self, tenant: str) -> AsyncIterator[LockedTimeline]:
        """Open a transaction that holds the tenant's clock."""
        async with self._db.writing() as conn:
            yield await LockedTimeline.lock(conn, tenant)

    async def append_locked(self, locked: LockedTimeline, drafts: list[Draft]) -> list[Stored[ClockPlace] | Refusal]:
        return await locked.append(drafts, self._max_skew_seconds)


def _size(draft: Draft) -> int:
    return len(draft.event.payload or "") + len(draft.event.attributes or "") + _ROW_BYTES
