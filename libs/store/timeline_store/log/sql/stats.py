"""The counts behind `/stats`: facets, the busiest actors and resources, and a histogram."""

from collections import Counter
from datetime import datetime

from timeline_contracts.answers import Bucket, Stats, TopActor, TopResource
from timeline_contracts.search_answers import Sort
from timeline_contracts.times import parse_time
from timeline_search.tree import Predicate, split_time_range
from timeline_store.log.questions import SORTS
from timeline_store.log.sql import listing
from timeline_store.log.sql.columns import period_start, time_text
from timeline_store.log.sql.counting import ACTORS, FACETS, RESOURCES, Counts, Question
from timeline_store.log.sql.where import Scope
from timeline_store.pages import PAGE_BYTES

_HOUR, _DAY = 3600, 86400
_BUCKET_SECONDS = (1, 10, 60, 300, 900, _HOUR, 3 * _HOUR, 6 * _HOUR, _DAY, 7 * _DAY, 28 * _DAY, 364 * _DAY)
_MAX_BUCKETS = 120
_TOP = 10
_COUNT = "sum(events)::bigint AS count"
_COUNT_OF_ID = "nullif(sum(sum(events)) OVER (PARTITION BY resource_id), sum(events))::bigint AS count_of_id"
_FACETS = "module, action, severity, outcome"

_GROUPS = Question(FACETS, f"{_FACETS}, {_COUNT}", f"GROUP BY {_FACETS} ORDER BY {_FACETS}")
"""The count of each module, action, severity and outcome that occur together."""
_TOP_ACTORS = Question(ACTORS, f"actor_id AS id, {_COUNT}", f"GROUP BY 1 ORDER BY count DESC, 1 LIMIT {_TOP}")
_TOP_RESOURCES = Question(
    RESOURCES,
    f"resource_id AS id, resource_type AS type, {_COUNT}, {_COUNT_OF_ID}",
    f"GROUP BY 1, 2 ORDER BY count DESC, 1, 2 LIMIT {_TOP}",
)


def _histogram(seconds: int) -> Question:
    start = period_start(seconds)
    return Question(FACETS, f"{time_text(start)} AS start, {_COUNT}", f"GROUP BY {start} ORDER BY {start}", seconds)


async def _span(scope: Scope, predicate: Predicate) -> tuple[datetime, datetime] | None:
    """Return the predicate's own bounds, or else the times of its first and last events. None if it has no event."""

    async def first_time(sort: Sort) -> datetime | None:
        found, _ = await listing.page(scope, predicate, SORTS[sort], 1, None, PAGE_BYTES)
        return parse_time(found[0].event_time) if found else None

    start, end, _ = split_time_range(predicate)
    if (start := start or await first_time("time")) and (end := end or await first_time("-time")):
        return start, end
    return None


def _bucket_seconds(start: datetime, end: datetime) -> int:
    span = (end - start).total_seconds()
    return next((seconds for seconds in _BUCKET_SECONDS if span / seconds < _MAX_BUCKETS), _BUCKET_SECONDS[-1])


async def stats(scope: Scope, predicate: Predicate) -> Stats:
    span = await _span(scope, predicate)
    seconds = _bucket_seconds(*span) if span else _BUCKET_SECONDS[0]
    questions = _GROUPS, _TOP_ACTORS, _TOP_RESOURCES, _histogram(seconds)
    counts = await Counts.of(scope, predicate)
    groups, actors, resources, buckets = await counts.answer(*questions) if span else [[]] * len(questions)

    def count_by(field: str) -> dict[str, int]:
        totals: Counter[str] = Counter()
        for group in groups:
            totals[group[field]] += group["count"]
        return {value: count for value, count in totals.most_common() if value is not None}

    return Stats(
        total_events=sum(group["count"] for group in groups),
        by_module=count_by("module"),
        by_action=count_by("action"),
        by_severity=count_by("severity"),
        by_outcome=count_by("outcome"),
        top_actors=[TopActor(**row) for row in actors],
        top_resources=[TopResource(**row) for row in resources],
        histogram=[Bucket(**row) for row in buckets],
        bucket_seconds=seconds if groups else _BUCKET_SECONDS[0],
        hints=[],
    )
