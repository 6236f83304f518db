"""Removal in the causal timeline, as purge and erasure share it. An event keeps its place, and loses its content."""

from collections.abc import AsyncIterator, Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from timeline_contracts.timeline_events import Removal, TimelineEvent
from timeline_retention.ledger import Fence, Ledger
from timeline_store.causal.append import LockedTimeline
from timeline_store.causal.reader import TimelineReader
from timeline_store.database import Database
from timeline_store.governance import timeline_removal as removal

_PAGE = 500
_WINDOW = 50_000


async def pages_through(
    db: Database, tenant: str, last: int, *conditions: tuple[str, Any], after: int = 0
) -> AsyncIterator[list[TimelineEvent]]:
    """Read the events past `after` and up to `last` that meet the conditions, each of which is SQL and its value."""
    while after < last:
        async with db.reading() as conn:
            timeline = await TimelineReader.open(conn, tenant)
            where = timeline.window(after, min(after + _WINDOW, last))
            for condition in conditions:
                where.add(*condition)
            events, more = await timeline.page(where, "position", _PAGE)
        after = events[-1].position if more else after + _WINDOW
        yield events


async def pages_at(db: Database, tenant: str, positions: Collection[int]) -> AsyncIterator[list[TimelineEvent]]:
    """Read the events at these positions, in order."""
    ordered, done = sorted(positions), 0
    while asked := ordered[done : done + _PAGE]:
        async with db.reading() as conn:
            timeline = await TimelineReader.open(conn, tenant)
            where = timeline.window(0, asked[-1]).add("position = ANY({}::bigint[])", asked)
            events, more = await timeline.page(where, "position", _PAGE)
        done += asked.index(events[-1].position) + 1 if more else len(asked)
        yield events


@dataclass
class TimelineRemoval:
    """A removal takes the content of the events that it `wants`, and counts. Without a fence it only counts."""

    ledger: Ledger
    fence: Fence | None
    how: Removal
    wants: Callable[[TimelineEvent], bool]
    record_details: Callable[[], dict[str, Any]]
    """Gives the details of the system record. It is called under the lock, since a policy may change until then."""
    actors: Collection[int] = ()
    """The positions that lose their actor too."""

    removed: int = field(default=0, init=False)
    held: int = field(default=0, init=False)
    damaged: list[str] = field(default_factory=list, init=False)
    """The ids of events that are not as they were stored, and are left as evidence."""

    async def remove(self, events: list[TimelineEvent]) -> None:
        free = self._removable(events)
        if free and self.fence:
            async with self.ledger.locked() as log:
                await self.fence(log.conn)
                timeline = await LockedTimeline.lock(log.conn, self.ledger.tenant)
                # Again, by the rows, the policy and the holds as they are under the lock.
                free = self._removable(await timeline.at([event.position for event in free]))
                if free:
                    await removal.remove(log, timeline, free, self.how, self.record_details(), self.actors)
            self.ledger.wrote_removal(log)
        self.removed += len(free)

    def _removable(self, events: list[TimelineEvent]) -> list[TimelineEvent]:
        free = []
        for event in filter(self.wants, events):
            if event.recomputed(self.ledger.tenant) != event.digest:
                self.damaged.append(event.event_id)
            elif removal.keeps(self.ledger.holds.values(), event):
                self.held += 1
            else:
                free.append(event)
        return free
