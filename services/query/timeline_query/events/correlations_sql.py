"""Finding clusters of events that share a correlation id."""

from datetime import datetime

import asyncpg

from timeline_search.tree import EVERYTHING, Predicate
from timeline_store.log.reader import LogReader
from timeline_store.log.rows import time_text
from timeline_store.log.selection import Where

_EVENTS_PER_CLUSTER = 20


async def newest(log: LogReader, predicate: Predicate, limit: int, after: tuple[datetime, str] | None) -> list[str]:
    """Ids of clusters of several events, one of which matches, by their first event's time, newest first."""
    found = await _newest(log, predicate, limit, after, _EVENTS_PER_CLUSTER * limit)
    return found if len(found) == limit else await _newest(log, predicate, limit, after, None)


async def _newest(
    log: LogReader, predicate: Predicate, limit: int, after: tuple[datetime, str] | None, window: int | None
) -> list[str]:
    """With a window, only the clusters that began after the oldest of so many newest events."""
    where = Where(log, EVERYTHING)
    events = f"timeline.unified_audit_events e WHERE {where} AND correlation_id IS NOT NULL"
    having, before, recent, among = "", "", "", ""
    if after:
        time, correlation_id = where.bind(after[0]), where.bind(after[1])
        having = f"AND min(timestamp) <= {time} AND (min(timestamp) < {time} OR correlation_id > {correlation_id})"
        before = f"AND timestamp <= {time}"
    if window:
        recent = f"""WITH recent AS (
            SELECT correlation_id, timestamp FROM {events} {before} ORDER BY timestamp DESC LIMIT {window})"""
        among = "AND correlation_id = ANY(ARRAY(SELECT DISTINCT correlation_id FROM recent))"
        having += " AND min(timestamp) > (SELECT min(timestamp) FROM recent)"
    query = f"""
        {recent} SELECT correlation_id FROM {events} {among}
        GROUP BY correlation_id HAVING count(*) > 1 AND bool_or({where.test(predicate)}) {having}
        ORDER BY min(timestamp) DESC, correlation_id LIMIT {limit}
    """
    return [row[0] for row in await where.fetch(query)]


async def summaries(log: LogReader, ids: list[str]) -> list[asyncpg.Record]:
    where = Where(log, EVERYTHING)
    query = f"""
        SELECT correlation_id, count(*), array_agg(DISTINCT module) AS modules,
               {time_text("min(timestamp)")} AS first, {time_text("max(timestamp)")} AS last,
               sum(coalesce(octet_length(identity), 0) + coalesce(octet_length(content), 0)) AS bytes
        FROM timeline.unified_audit_events e WHERE {where} AND correlation_id = ANY({where.bind(ids)}::text[])
        GROUP BY correlation_id ORDER BY min(timestamp) DESC, correlation_id
    """
    return await where.fetch(query)
