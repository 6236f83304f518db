"""Finding clusters of events that share a correlation id."""

from collections.abc import Sequence
from datetime import datetime

from timeline_search.tree import EVERYTHING, Predicate
from timeline_store.log.questions import Cluster, Nearby
from timeline_store.log.sql.columns import ENTRY_BYTES, time_text
from timeline_store.log.sql.where import Scope, Where

_EVENTS_PER_CLUSTER = 20
"""A first try looks at so many of the newest events for each cluster that is wanted, which is usually enough."""


async def newest(scope: Scope, predicate: Predicate, limit: int, after: tuple[datetime, str] | None) -> list[str]:
    found = await _newest(scope, predicate, limit, after, _EVENTS_PER_CLUSTER * limit)
    return found if len(found) == limit else await _newest(scope, predicate, limit, after, None)


async def _newest(
    scope: Scope, predicate: Predicate, limit: int, after: tuple[datetime, str] | None, window: int | None
) -> list[str]:
    """Find the newest clusters. With a `window`, find only those that began among so many of the newest events."""
    where = Where(scope, EVERYTHING)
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


async def summaries(scope: Scope, ids: Sequence[str]) -> list[Cluster]:
    where = Where(scope, EVERYTHING)
    query = f"""
        SELECT correlation_id, count(*), array_agg(DISTINCT module) AS modules,
               {time_text("min(timestamp)")} AS first, {time_text("max(timestamp)")} AS last,
               sum({ENTRY_BYTES})
        FROM timeline.unified_audit_events e WHERE {where} AND correlation_id = ANY({where.bind(ids)}::text[])
        GROUP BY correlation_id ORDER BY min(timestamp) DESC, correlation_id
    """
    return [Cluster(*row) for row in await where.fetch(query)]


async def nearby(scope: Scope, asked: Sequence[Nearby]) -> set[Nearby]:
    query = """
        SELECT asked.place FROM unnest($2::text[], $3::text[], $4::timestamptz[], $5::timestamptz[])
             WITH ORDINALITY AS asked (id, correlation_id, earliest, latest, place),
        LATERAL (
            SELECT FROM timeline.unified_audit_events event
            WHERE event.correlation_id = asked.correlation_id COLLATE "C" AND event.tenant_id = $1
              AND event.timestamp BETWEEN asked.earliest AND asked.latest AND event.id <> asked.id
            LIMIT 1
        ) other
    """
    return {asked[row[0] - 1] for row in await scope.conn.fetch(query, scope.tenant, *zip(*asked, strict=True))}
