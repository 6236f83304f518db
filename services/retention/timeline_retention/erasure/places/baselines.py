"""What the anomaly rules remember as a place of personal data: digests of addresses and user agents.

The anomaly service forgets these too when it reads an erasure's record. It may be behind or stopped, though, and it
hears nothing of events that were purged.
"""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any

import msgspec

from timeline_detection.baselines import ActorDay
from timeline_detection.events import DAY, to_time
from timeline_detection.state import of_actor
from timeline_retention.erasure.places.place import Found, Place
from timeline_retention.erasure.search import Search
from timeline_store.anomaly.rule_state import forget_addresses, subject_digest

_OF_ACTOR = "tenant_id = $1 AND subject = $2"
_DAYS = f"SELECT bucket, value FROM timeline.anomaly_cells WHERE {_OF_ACTOR} ORDER BY bucket"
_LOCK_DAY = f"SELECT value FROM timeline.anomaly_cells WHERE {_OF_ACTOR} AND bucket = $3 FOR UPDATE"
_SET_DAY = f"UPDATE timeline.anomaly_cells SET value = $4 WHERE {_OF_ACTOR} AND bucket = $3"
_BY_ADDRESS = """SELECT encode(subject, 'hex') || bucket FROM timeline.anomaly_cells
                 WHERE tenant_id = $1 AND sequences && $2::bigint[]"""


@dataclass
class FoundBaselines(Found):
    """Its keys are the numbers of the actor's days, and texts that stand for cells of their addresses."""

    days: dict[int, ActorDay] = field(default_factory=dict)


class Baselines(Place[FoundBaselines]):
    name = "baselines"
    tables = ("timeline.anomaly_cells",)

    async def find(self, search: Search, earlier: FoundBaselines | None) -> FoundBaselines:
        found = FoundBaselines()
        async with search.db.reading() as conn:
            for day, value in await conn.fetch(_DAYS, search.tenant, _subject(search)):
                found.days[day] = record = msgspec.msgpack.decode(value, type=ActorDay)
                sightings = (seen for facts in record.groups.values() for seen in (facts.addresses, facts.agents))
                if {sequence for seen in sightings for _, sequence in seen.values()} - search.kept_entries:
                    found.removable.add(day)
            found.removable.update(row[0] for row in await conn.fetch(_BY_ADDRESS, search.tenant, _erased(search)))
        return found

    async def remove(self, search: Search, found: FoundBaselines) -> int:
        assert search.fence
        for day in found.removable & found.days.keys():
            cell = search.tenant, _subject(search), day
            async with search.db.writing() as conn:
                await search.fence(conn)
                if value := await conn.fetchval(_LOCK_DAY, *cell):
                    record = msgspec.msgpack.decode(value, type=ActorDay)
                    record.forget_identity()
                    await conn.execute(_SET_DAY, *cell, msgspec.msgpack.encode(record))
        async with search.db.writing() as conn:
            await search.fence(conn)
            await forget_addresses(conn, search.tenant, _erased(search))
        return len(found.removable)

    async def report(self, search: Search, found: FoundBaselines) -> AsyncIterator[dict[str, Any]]:
        for day, record in found.days.items():
            actions = sorted({action for action, _ in record.groups})
            item = {"day": f"{to_time(day * DAY):%F}", "eventsByHour": record.hours, "actions": actions}
            yield {"why": ["own"], "item": item}


def _subject(search: Search) -> bytes:
    return subject_digest(search.tenant, of_actor(search.order.actor_id))


def _erased(search: Search) -> list[int]:
    return sorted(search.identities - search.kept_entries)
