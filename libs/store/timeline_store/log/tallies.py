"""Keeping the tallies: counts of events by period, which trail the log and leave out Timeline's own."""

from collections.abc import Sequence
from typing import Any

from timeline_chain.verifier import Broken, Reason
from timeline_contracts.names import OWN_MODULES
from timeline_store.database import Connection, Database
from timeline_store.eventing import positions
from timeline_store.eventing.positions import TALLIES, Position
from timeline_store.log.sql.columns import period_start
from timeline_store.log.sql.counting import ACTORS, FACETS, RESOURCES, THROUGH, Kind

_LEVELS = [(kind, hours) for kind in (FACETS, ACTORS, RESOURCES) for hours in kind.hours]

_CHECKED_ROWS = 100_000  # A span of about so many rows is checked in one snapshot.
_CHECK_SECONDS = 300  # A span is at least one period, and a busy day may hold many millions of events.

_DROP = "DELETE FROM timeline.audit_tallies WHERE ctid = ANY($1::tid[])"


def _counted(kind: Kind, hours: int, which: str) -> str:
    columns, start = ", ".join(kind.columns), period_start(hours * 3600)
    return f"""
        SELECT {start} AS timestamp, {columns}, count(*) AS events FROM timeline.unified_audit_events
        WHERE tenant_id = $1 AND {which} AND module NOT IN {OWN_MODULES} AND {kind.columns[0]} IS NOT NULL
        GROUP BY {start}, {columns}
    """


async def _change(conn: Connection, tenant: str, sign: int, which: str, *args: Any) -> None:
    for kind, hours in _LEVELS:
        columns = ", ".join(kind.columns)
        query = f"""
            WITH changed AS (
                INSERT INTO timeline.audit_tallies AS t (tenant_id, kind, hours, timestamp, digest, {columns}, events)
                SELECT $1, {kind.number}, {hours}, timestamp,
                       substr(sha256(convert_to(ROW({columns})::text, 'UTF8')), 1, 16), {columns}, {sign} * events
                FROM ({_counted(kind, hours, which)}) counted
                ON CONFLICT (tenant_id, kind, hours, timestamp, digest)
                DO UPDATE SET events = t.events + excluded.events
                RETURNING ctid AS place, events
            ) SELECT place FROM changed WHERE events = 0
        """
        if empty := await conn.fetch(query, tenant, *args):
            await conn.execute(_DROP, [row[0] for row in empty])


async def add(conn: Connection, tenant: str, first: int, last: int) -> None:
    """Count these entries, in the transaction that moves the position past them. It does not hold up appends."""
    await _change(conn, tenant, 1, "sequence_number BETWEEN $2 AND $3", first, last)


async def subtract(conn: Connection, tenant: str, sequences: Sequence[int]) -> None:
    """Take these events out of the tallies, in the transaction that deletes them, before it does."""
    through = (await positions.lock(conn, TALLIES, tenant) or Position()).sequence
    if counted := [sequence for sequence in sequences if sequence <= through]:
        await _change(conn, tenant, -1, "sequence_number = ANY($2::bigint[])", counted)


async def forget(conn: Connection, tenant: str) -> None:
    """Drop the tenant's tallies, so that counting starts again from the first entry."""
    await positions.move(conn, TALLIES, tenant, Position())
    await conn.execute("DELETE FROM timeline.audit_tallies WHERE tenant_id = $1", tenant)


async def check(db: Database, tenant: str) -> None:
    """Raise `Broken` unless the tallies are those of the stored events.

    Each kind's shortest periods are held against the events, and its longer ones against those. That is done a span of
    time after another, each in a transaction of its own, so that no snapshot is held for long.
    """
    for kind, hours in _LEVELS:
        start: str | None = "-infinity"
        while start is not None:
            async with db.reading() as conn:
                start = await _check_span(conn, tenant, kind, hours, start)


def _stored(kind: Kind, hours: int) -> str:
    """Return SQL for the stored tallies of one level. Those of Timeline's own modules are left out, as in answers."""
    return f"""timeline.audit_tallies WHERE tenant_id = $1 AND kind = {kind.number} AND hours = {hours}
               AND (module IN {OWN_MODULES}) IS NOT TRUE"""


async def _check_span(conn: Connection, tenant: str, kind: Kind, hours: int, start: str) -> str | None:
    """Check the whole periods that hold about `_CHECKED_ROWS` rows from `start` on. Return the next span's start."""
    columns, period, shortest = ", ".join(kind.columns), period_start(hours * 3600), kind.hours[-1]
    source = "timeline.unified_audit_events WHERE tenant_id = $1" if hours == shortest else _stored(kind, shortest)
    # Times go to and fro as JSON spells them, which is the same whatever the server's settings, and has any year.
    find_end = f"""
        SELECT to_json({period} + interval '{hours} hours') #>> '{{}}' FROM (
            SELECT timestamp FROM {source} AND timestamp >= $2::text::timestamptz AND timestamp < 'infinity'
            ORDER BY timestamp OFFSET {_CHECKED_ROWS} LIMIT 1
        ) last WHERE isfinite(timestamp)
    """
    end: str | None = await conn.fetchval(find_end, tenant, start)
    within = "timestamp >= $2::text::timestamptz AND ($3::text IS NULL OR timestamp < $3::text::timestamptz)"
    if hours == shortest:
        expected = _counted(kind, hours, f"{within} AND sequence_number <= ({THROUGH})")
    else:
        expected = f"SELECT {period} AS timestamp, {columns}, events FROM {source} AND {within}"
    differs = f"""
        SELECT true FROM (
            {expected} UNION ALL SELECT timestamp, {columns}, -events FROM {_stored(kind, hours)} AND {within}
        ) both_sides GROUP BY timestamp, {columns} HAVING sum(events) <> 0 LIMIT 1
    """
    await conn.execute(f"SET LOCAL statement_timeout = '{_CHECK_SECONDS}s'")
    if await conn.fetchval(differs, tenant, start, end, timeout=_CHECK_SECONDS + 5):
        detail = "The entries are intact, but totals and stats are wrong. Run `timeline chain reindex`."
        raise Broken(Reason.TALLIES_CHANGED, None, detail)
    return end
