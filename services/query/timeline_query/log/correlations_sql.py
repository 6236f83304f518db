"""Finding clusters of events that share a correlation id."""

from datetime import datetime

import asyncpg

from timeline_contracts.filters import Selection
from timeline_store.log.reader import LogReader
from timeline_store.log.rows import time_text
from timeline_store.log.selection import Where


async def newest(log: LogReader, selection: Selection, limit: int, after: tuple[datetime, str] | None) -> list[str]:
    """Ids of clusters of several events, one of which matches, by their first event's time, newest first."""
    where = Where(log, selection)
    keyset = ""
    if after:
        time, correlation_id = where.bind(after[0]), where.bind(after[1])
        keyset = f"AND min(timestamp) <= {time} AND (min(timestamp) < {time} OR correlation_id > {correlation_id})"
    query = f"""
        SELECT correlation_id FROM timeline.unified_audit_events e
        WHERE tenant_id = $1 AND correlation_id IS NOT NULL
        GROUP BY correlation_id HAVING count(*) > 1 AND bool_or({where}) {keyset}
        ORDER BY min(timestamp) DESC, correlation_id LIMIT {limit}
    """
    return [row[0] for row in await log.conn.fetch(query, *where.args)]


async def summaries(log: LogReader, ids: list[str]) -> list[asyncpg.Record]:
    query = f"""
        SELECT correlation_id, count(*), array_agg(DISTINCT module) AS modules,
               {time_text("min(timestamp)")} AS first, {time_text("max(timestamp)")} AS last,
               sum(coalesce(octet_length(identity), 0) + coalesce(octet_length(content), 0)) AS bytes
        FROM timeline.unified_audit_events WHERE tenant_id = $1 AND correlation_id = ANY($2::text[])
        GROUP BY correlation_id ORDER BY min(timestamp) DESC, correlation_id
    """
    return await log.conn.fetch(query, log.tenant, ids)
