"""The aggregates behind `/stats`."""

from datetime import datetime

from timeline_contracts.search_answers import Sort
from timeline_contracts.times import parse_time
from timeline_query.events.counting_sql import Question
from timeline_query.search import listing_sql
from timeline_search.tree import Predicate, split_time_range
from timeline_store.log.reader import LogReader
from timeline_store.log.rows import time_text
from timeline_store.log.tallies import ACTORS, FACETS, RESOURCES, period_start

_TOP = 10
_COUNT = "sum(events)::bigint AS count"
_COUNT_OF_ID = "nullif(sum(sum(events)) OVER (PARTITION BY resource_id), sum(events))::bigint AS count_of_id"
_FACETS = "module, action, severity, outcome"

GROUPS = Question(FACETS, f"{_FACETS}, {_COUNT}", f"GROUP BY {_FACETS} ORDER BY {_FACETS}")
"""The count of each module, action, severity and outcome that occur together."""
TOP_ACTORS = Question(ACTORS, f"actor_id AS id, {_COUNT}", f"GROUP BY 1 ORDER BY count DESC, 1 LIMIT {_TOP}")
TOP_RESOURCES = Question(
    RESOURCES,
    f"resource_id AS id, resource_type AS type, {_COUNT}, {_COUNT_OF_ID}",
    f"GROUP BY 1, 2 ORDER BY count DESC, 1, 2 LIMIT {_TOP}",
)


def histogram(seconds: int) -> Question:
    start = period_start(seconds)
    return Question(FACETS, f"{time_text(start)} AS start, {_COUNT}", f"GROUP BY {start} ORDER BY {start}", seconds)


async def span(log: LogReader, predicate: Predicate) -> tuple[datetime, datetime] | None:
    """Return the predicate's own bounds, or else the times of its first and last events. None if it has no event."""

    async def first_time(sort: Sort) -> datetime | None:
        rows, _ = await listing_sql.page(log, predicate, listing_sql.SORTS[sort], 1)
        return parse_time(rows[0]["event_time"]) if rows else None

    start, end, _ = split_time_range(predicate)
    if (start := start or await first_time("time")) and (end := end or await first_time("-time")):
        return start, end
    return None
