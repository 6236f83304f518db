"""Counts that show what a hold or a policy would do, before anyone relies on it.

They take the tables' word. What is really removed is decided on verified entries, by the retention service.
"""

from collections.abc import Iterable

from timeline_contracts.governance import TIMELINE_CLASS, Coverage, HoldScope
from timeline_store.causal.reader import BY_POSITION, TimelineReader
from timeline_store.database import Connection, Database
from timeline_store.expiry import Arguments, Columns, Expiry, PurgeCounts, count_covered, count_expiring
from timeline_store.log.reader import LogReader

MOST_COVERED = 100_000
_WINDOW = 100_000  # So many are counted in one transaction, to stay well within its time limit.

_OF_TIMELINE = Columns(
    actor="e.actor",
    resource="CASE e.envelope WHEN 'disposition' THEN e.correlation_id END",
    correlation="e.correlation_id",
    time="e.ts_wall",
    sequence="0",
    count_from={"received": "e.received_at", "event": "e.ts_wall"},
)
_TIMELINE_EVENTS = f"timeline.events e WHERE tenant_id = $1 AND {BY_POSITION} AND removed IS DISTINCT FROM 'purged'"


async def coverage(conn: Connection, tenant: str, hold: HoldScope) -> Coverage:
    """Count the stored events that a hold covers, up to `MOST_COVERED` in each log."""
    await TimelineReader.open(conn, tenant)
    events = await LogReader(conn, tenant).count_held(hold, MOST_COVERED + 1)
    causal = await count_covered(conn, tenant, _TIMELINE_EVENTS, _OF_TIMELINE, hold, MOST_COVERED + 1)
    exact = max(events, causal) <= MOST_COVERED
    return Coverage(events=min(events, MOST_COVERED), timeline_events=min(causal, MOST_COVERED), exact=exact)


async def count_expired(
    db: Database, tenant: str, classification: str, proposed: Expiry, current: Expiry, holds: Iterable[HoldScope]
) -> PurgeCounts:
    """Count what a purge would take and what holds would keep under a proposed policy, and what it takes anyway."""
    is_causal, policies, holds = classification == TIMELINE_CLASS, (proposed, current), list(holds)
    async with db.reading() as conn:
        timeline = await TimelineReader.open(conn, tenant)
        end = await (timeline.last_position() if is_causal else LogReader(conn, tenant).last_link())
    windows = []
    for first in range(1, end + 1, _WINDOW):
        last = first + _WINDOW - 1
        async with db.reading() as conn:
            if is_causal:
                await TimelineReader.open(conn, tenant)
                rows = f"{_TIMELINE_EVENTS} AND position BETWEEN $2::bigint AND $3::bigint"
                counts = count_expiring(conn, rows, Arguments([tenant, first, last]), _OF_TIMELINE, policies, holds)
            else:
                counts = LogReader(conn, tenant).count_expiring(classification, first, last, policies, holds)
            windows.append(await counts)
    return PurgeCounts(*map(sum, zip(*windows, strict=True)))
