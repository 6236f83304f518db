"""The aggregates behind `/stats`."""

import asyncpg

from timeline_contracts.answers import Bucket, TopActor, TopResource
from timeline_contracts.filters import Selection
from timeline_store.log.reader import LogReader
from timeline_store.log.rows import time_text
from timeline_store.log.selection import Where

_TOP = 10


async def _select(log: LogReader, selection: Selection, columns: str, rest: str) -> list[asyncpg.Record]:
    where = Where(log, selection)
    query = f"SELECT {columns}, count(*) FROM timeline.unified_audit_events e WHERE {where} {rest}"
    return await log.conn.fetch(query, *where.args)


async def groups(log: LogReader, selection: Selection) -> list[asyncpg.Record]:
    """The count and the first and last time of each module, action, severity and outcome that occur together."""
    facets = "module, action, severity, outcome"
    times = f"{time_text('min(timestamp)')} AS first, {time_text('max(timestamp)')} AS last"
    return await _select(log, selection, f"{facets}, {times}", f"GROUP BY {facets} ORDER BY {facets}")


async def top_actors(log: LogReader, selection: Selection) -> list[TopActor]:
    rest = f"AND actor_id IS NOT NULL GROUP BY 1 ORDER BY count DESC, 1 LIMIT {_TOP}"
    return [TopActor(**row) for row in await _select(log, selection, "actor_id AS id", rest)]


async def top_resources(log: LogReader, selection: Selection) -> list[TopResource]:
    rest = f"AND resource_id IS NOT NULL GROUP BY 1, 2 ORDER BY count DESC, 1, 2 LIMIT {_TOP}"
    return [
        TopResource(**row) for row in await _select(log, selection, "resource_id AS id, resource_type AS type", rest)
    ]


async def histogram(log: LogReader, selection: Selection, seconds: int) -> list[Bucket]:
    # The origin is a Monday, and no event is earlier.
    start = f"date_bin('{seconds} seconds', timestamp, '0001-01-01 00:00+00')"
    rows = await _select(log, selection, f"{time_text(start)} AS start", f"GROUP BY {start} ORDER BY {start}")
    return [Bucket(**row) for row in rows]
