"""A temporal store's history as a whole: its size, its compaction, and whether it still gives the current table."""

import base64
import json
from datetime import datetime
from hashlib import sha256
from typing import Any

from timeline_contracts.storage import ReplayCheck, TemporalEvent
from timeline_contracts.times import now
from timeline_store.database import Connection

TABLES = [f"timeline.temporal_{name}" for name in ("transactions", "events", "current")]
_BATCH = 5000

_FACTS = """
    SELECT (SELECT max(name) FROM timeline.schema_migrations) AS schema_version,
           (SELECT count(*) FROM timeline.temporal_transactions WHERE store = $1) AS transactions,
           (SELECT count(*) FROM timeline.temporal_current WHERE store = $1) AS subjects,
           e.*, s.compaction_floor, s.last_compaction, s.last_replay_check
    FROM (
        SELECT count(*) AS events, max(tx_id) AS as_of_tx_id,
               coalesce(sum(pg_column_size(e.*)), 0)::bigint AS size_bytes
        FROM timeline.temporal_events e WHERE store = $1
    ) e LEFT JOIN timeline.temporal_stores s ON s.store = $1
"""
_REPLAY = """
    SELECT count(*), count(*) FILTER (WHERE (r.value, r.tx_id) IS DISTINCT FROM (c.value, c.as_of_tx_id))
    FROM (
        SELECT * FROM (
            SELECT DISTINCT ON (tenant_id, subject_id) * FROM timeline.temporal_events WHERE store = $1
            ORDER BY tenant_id, subject_id, tx_id DESC
        ) last WHERE value IS NOT NULL
    ) r FULL JOIN (SELECT * FROM timeline.temporal_current WHERE store = $1) c USING (tenant_id, subject_id)
"""
# Of a subject's events up to the floor, the last stays as its snapshot. A retraction goes once it is the only one.
_COMPACT = f"""
    WITH old AS (
        SELECT e.ctid, e.tx_id, e.value, e.event_kind, lead(e.tx_id) OVER subject AS next, lag(e.tx_id) OVER subject
        FROM timeline.temporal_events e JOIN timeline.temporal_transactions t USING (tx_id)
        WHERE e.store = $1 AND t.tx_time <= $2 WINDOW subject AS (PARTITION BY e.tenant_id, subject_id ORDER BY e.tx_id)
    ), subsumed AS (
        DELETE FROM timeline.temporal_events WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM old WHERE next IS NOT NULL OR (value IS NULL AND lag IS NULL) LIMIT {_BATCH}
        )) RETURNING 1
    ), snapshots AS (
        UPDATE timeline.temporal_events SET event_kind = 'compacted_snapshot' WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM old WHERE next IS NULL AND value IS NOT NULL AND event_kind <> 'compacted_snapshot'
            LIMIT {_BATCH}
        )) RETURNING 1
    )
    SELECT (SELECT count(*) FROM subsumed), (SELECT count(*) FROM snapshots)
"""
_EMPTY_TRANSACTIONS = """
    DELETE FROM timeline.temporal_transactions t WHERE store = $1 AND tx_time <= $2
       AND NOT EXISTS (SELECT FROM timeline.temporal_events e WHERE e.tx_id = t.tx_id)
"""


async def facts(conn: Connection, store: str) -> dict[str, Any]:
    row = dict((await conn.fetch(_FACTS, store))[0])
    return row | {key: json.loads(row[key] or "null") for key in ("last_compaction", "last_replay_check")}


async def note(conn: Connection, store: str, column: str, value: object) -> None:
    query = f"""INSERT INTO timeline.temporal_stores (store, {column}) VALUES ($1, $2)
                ON CONFLICT (store) DO UPDATE SET {column} = excluded.{column}"""
    await conn.execute(query, store, value)


async def applied_profiles(conn: Connection) -> dict[str, str]:
    query = "SELECT store, profile FROM timeline.temporal_stores WHERE profile IS NOT NULL"
    return {store: profile for store, profile in await conn.fetch(query)}  # noqa: C416


async def compacted_stores(conn: Connection) -> list[Any]:
    query = "SELECT store FROM timeline.temporal_stores WHERE compaction_floor IS NOT NULL ORDER BY 1"
    return [row[0] for row in await conn.fetch(query)]


async def replay_check(conn: Connection, store: str) -> ReplayCheck:
    subjects, mismatches = (await conn.fetch(_REPLAY, store))[0]
    return ReplayCheck(checked_at=now(), equivalent=not mismatches, subjects=subjects, mismatches=mismatches)


async def compact_some(conn: Connection, store: str, floor: datetime) -> int | None:
    """The number of events that went, or None when nothing up to `floor` is left to do."""
    dropped, marked = (await conn.fetch(_COMPACT, store, floor))[0]
    if dropped:
        raise_floor = "UPDATE timeline.temporal_stores SET compaction_floor = greatest(compaction_floor, $2)"
        await conn.execute(f"{raise_floor} WHERE store = $1", store, floor)
        await conn.execute(_EMPTY_TRANSACTIONS, store, floor)
    return int(dropped) if dropped or marked else None


async def redacted_events(
    conn: Connection, store: str | None, correlation: str | None, limit: int, before: tuple[int, str] | None = None
) -> list[TemporalEvent]:
    """Newest first."""
    query = """
        SELECT e.store AS store_id, tx_id, tx_time, e.tenant_id, subject_id, event_kind, correlation_id,
               record_sequence, value
        FROM timeline.temporal_transactions t JOIN timeline.temporal_events e USING (tx_id)
        WHERE ($1::text IS NULL OR t.store = $1) AND ($2::text IS NULL OR correlation_id = $2)
          AND ($4::bigint IS NULL OR (tx_id, subject_id) < ($4, $5))
        ORDER BY tx_id DESC, subject_id DESC LIMIT $3
    """
    events = []
    correlation = correlation and correlation.replace("\0", "\ufffd")
    for row in map(dict, await conn.fetch(query, store, correlation, limit, *(before or (None, None)))):
        value = row.pop("value")
        digest = value and "sha256:" + base64.urlsafe_b64encode(sha256(value.encode()).digest()).decode().rstrip("=")
        events.append(TemporalEvent(**row, value_fields=value and sorted(json.loads(value)), value_digest=digest))
    return events
