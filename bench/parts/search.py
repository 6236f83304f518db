"""Measures the first page of searches in the large log against the small one, and grouped counts against plain SQL."""

import statistics
import time
from datetime import timedelta

from bench.comparing import compare_times, querying
from bench.report import Figure
from bench.rig import LARGE, SIZES, TENANT
from timeline_contracts.times import format_time, now

COUNT_REPEATS = 5
GROUPED_PATH = "durationMs"

_BY_HAND = f"""
    SELECT content::jsonb #>> '{{details,{GROUPED_PATH}}}' AS key, count(*), min(timestamp), max(timestamp)
    FROM timeline.unified_audit_events WHERE tenant_id = $1 AND module <> '_system'
    GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10
"""


async def _searches(api):
    """Return a search of each kind. The rare terms are those of old events, which reading in order would not reach."""
    old = await api.get("events", endDate=format_time(now() - timedelta(days=20)), count="false")
    first, second = old["items"][0]["correlationId"], old["items"][-1]["correlationId"]
    searches = {
        "a rare term": first,
        "a common term": "project",
        "an OR of rare terms": f"{first} OR {second}",
        "an OR of common terms": "approve OR outcome:failure",
        "a term less a misspelled one, with its hint": "project -methd:GET",
        "a term less a wildcard that is nowhere": "project -zzz*",
        "a path that all events match": "details.method=POST",
        "a path that 1 event in 100 matches": "details.durationMs>=891",
        "an address range that all events match": "ip:203.0.113.0/24",
        "an address range that 1 event in 50 matches": "ip:203.0.113.8/30",
    }
    return {f"First page of {kind}": search for kind, search in searches.items()}


async def _first_page(api, search):
    """Ask for the page as the console does."""
    if not (await api.get("events", search=search, sort="-time", count="false"))["items"]:
        raise RuntimeError(f"{search} found nothing")


def first_pages(logs):
    return compare_times(logs, _searches, _first_page)


async def _count_seconds(api, conn):
    """Return the seconds of `/aggregate` and of the query by hand, after checking that they agree."""
    started = time.perf_counter()
    answer = await api.get("aggregate", groupBy=GROUPED_PATH)
    between = time.perf_counter()
    rows = await conn.fetch(_BY_HAND, TENANT)
    ended = time.perf_counter()
    if [group["count"] for group in answer["groups"]] != [row["count"] for row in rows]:
        raise RuntimeError(f"the counts differ: {answer} and {rows}")
    return between - started, ended - between


async def measure(rig):
    async with querying(rig, SIZES) as logs:
        async for figure in first_pages(logs):
            yield figure
        _, conn, _, api = logs[1]
        await conn.execute("SET jit = off")  # As the service runs its own, which is the faster way.
        pairs = [await _count_seconds(api, conn) for _ in range(COUNT_REPEATS)]
        ours, by_hand = map(statistics.median, zip(*pairs, strict=True))
        yield Figure(f"Count of {LARGE:,} by a path", f"{ours:.2f} s", ours / by_hand, "SQL by hand", at_most=1.5)
