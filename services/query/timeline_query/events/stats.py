"""Counts over the events that a filter matches."""

from collections import Counter
from datetime import datetime

from timeline_contracts.answers import Bucket, Stats, TopActor, TopResource
from timeline_contracts.scopes import TO_READ
from timeline_query.events import stats_sql
from timeline_query.events.counting_sql import Counts
from timeline_query.search.hints import explain
from timeline_query.search.parameters import HintedFilter
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.settings import Settings
from timeline_store.database import Database
from timeline_store.log.selection import checked_query

routes = Routes("/api/v1/audit", for_limited_callers=True)

_HOUR, _DAY = 3600, 86400
_BUCKET_SECONDS = (1, 10, 60, 300, 900, _HOUR, 3 * _HOUR, 6 * _HOUR, _DAY, 7 * _DAY, 28 * _DAY, 364 * _DAY)
_MAX_BUCKETS = 120


def _bucket_seconds(start: datetime, end: datetime) -> int:
    span = (end - start).total_seconds()
    return next((seconds for seconds in _BUCKET_SECONDS if span / seconds < _MAX_BUCKETS), _BUCKET_SECONDS[-1])


@routes.add("GET", "/stats", TO_READ, {200: Stats})
async def stats(call: Call, db: Database, settings: Settings, query: HintedFilter) -> Stats:
    """Exact counts of the events that match, the ten busiest actors and resources, and a histogram."""
    async with db.reading() as conn:
        log = call.reader(conn)
        wanted = await checked_query(log, query, settings, hinted=True)
        span = await stats_sql.span(log, wanted.predicate)
        seconds = _bucket_seconds(*span) if span else _BUCKET_SECONDS[0]
        questions = stats_sql.GROUPS, stats_sql.TOP_ACTORS, stats_sql.TOP_RESOURCES, stats_sql.histogram(seconds)
        counts = await Counts.of(log, wanted.predicate)
        groups, actors, resources, buckets = await counts.answer(*questions) if span else [[]] * len(questions)
        hints = await explain(log, wanted, settings, found=bool(groups)) if query.hints else []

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
        hints=hints,
    )
