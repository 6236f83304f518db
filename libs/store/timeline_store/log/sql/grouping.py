"""Exact counts of events by the values of any fields."""

from typing import NamedTuple

from timeline_contracts.search_answers import Aggregate, Group, GroupOrder
from timeline_search.fields import Field
from timeline_search.tree import Predicate
from timeline_store.log.questions import Grouping
from timeline_store.log.sql.columns import period_start, time_text
from timeline_store.log.sql.where import Scope, Where
from timeline_store.pages import page_query

_ORDERS: dict[GroupOrder, str] = {"-count": "count DESC, key", "count": "count, key", "key": "key"}


class _Dimension(NamedTuple):
    """The SQL of one thing that events are grouped by."""

    gathered: str
    """What the one pass over the events groups by: a column, or all of a field's values together."""
    join: str
    """What then gives each of those values a row."""
    value: str


def _dimension(where: Where, field: Field, name: str) -> _Dimension:
    if column := where.column(field):
        return _Dimension(f'{column} COLLATE "C" AS {name}', "", name)
    items = f"SELECT DISTINCT jsonb_array_elements_text({name}::jsonb) AS value"
    gathered = f'{where.json_list(field)}::text COLLATE "C" AS {name}'
    return _Dimension(gathered, f"LEFT JOIN LATERAL ({items}) of_{name} ON true", f"of_{name}.value")


async def aggregate(scope: Scope, predicate: Predicate, grouping: Grouping) -> Aggregate:
    """Count the events that match. Lists are opened only after the events are counted, so that pass can be parallel."""
    where = Where(scope, predicate)
    keys = [_dimension(where, field, f"field_{place}") for place, field in enumerate(grouping.by)]
    if grouping.interval_seconds:
        keys.insert(0, _Dimension(f"{period_start(grouping.interval_seconds)} AS period", "", time_text("period")))
    counted = _dimension(where, grouping.distinct, "counted") if grouping.distinct else None
    gathered = [dimension.gathered for dimension in (*keys, counted) if dimension]
    distinct = "NULL::bigint"
    if counted:
        distinct = f"(SELECT count(DISTINCT {counted.value}) FROM unnest(gathered) own (counted) {counted.join})"
    groups = f"""
        SELECT key, sum(events)::bigint AS count, {"array_agg(counted)" if counted else "NULL"} AS gathered,
               min(first) AS first, max(last) AS last, count(*) OVER () AS total_groups
        FROM keyed GROUP BY key ORDER BY {_ORDERS[grouping.order]} LIMIT {grouping.limit}
    """
    query = f"""
        WITH combinations AS MATERIALIZED (
            SELECT row_number() OVER () AS combination, * FROM (
                SELECT {"".join(f"{column}, " for column in gathered)}
                       count(*) AS events, min(timestamp) AS first, max(timestamp) AS last
                FROM timeline.unified_audit_events e WHERE {where}
                GROUP BY {", ".join(str(place + 1) for place in range(len(gathered))) or "()"} HAVING count(*) > 0
            ) gathered
        ), keyed AS MATERIALIZED (
            SELECT combination, events, first, last, {"counted," if counted else ""}
                   ARRAY[{", ".join(key.value for key in keys)}]::text[] COLLATE "C" AS key
            FROM combinations {" ".join(key.join for key in keys)}
        ), shown AS MATERIALIZED ({page_query(groups, order=_ORDERS[grouping.order], size="octet_length(key::text)")})
        SELECT key, count, {distinct} AS distinct, {time_text("first")} AS first_seen, {time_text("last")} AS last_seen,
               total_groups, (SELECT sum(events)::bigint FROM combinations) AS total_events,
               (SELECT sum(events)::bigint FROM (
                    SELECT DISTINCT combination, events FROM keyed WHERE (key IN (SELECT key FROM shown)) IS TRUE
                ) listed) AS shown_events
        FROM shown ORDER BY {_ORDERS[grouping.order]}
    """
    if not (rows := await where.fetch(query)):
        return Aggregate(total_events=0, other_count=0, total_groups=0, groups=[])
    return Aggregate(
        total_events=rows[0]["total_events"],
        other_count=rows[0]["total_events"] - rows[0]["shown_events"],
        total_groups=rows[0]["total_groups"],
        groups=[Group(**{name: row[name] for name in Group.model_fields}) for row in rows],
    )
