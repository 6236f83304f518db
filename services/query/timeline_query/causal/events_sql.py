"""One correlation's events in HLC order, where its time went, and the indexer's list."""

from datetime import datetime, timedelta
from typing import Any

from timeline_contracts.causal import CriticalPath, HlcRange, Stage
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.hlc import Hlc
from timeline_contracts.limits import Limits
from timeline_contracts.names import header_value
from timeline_contracts.timeline_events import TimelineEvent
from timeline_store.causal.reader import BY_TIME, TimelineReader, Where

STAMP = "hlc_millis, hlc_counter, hlc_node"
HLC_ORDER = f"{STAMP}, event_id"
Key = tuple[int, int, str, str]
_MILLISECOND = timedelta(milliseconds=1)


def as_stored(text: str | None, limits: Limits) -> str | None:
    return text and header_value(text, limits.max_field_bytes)


def key_of(event: TimelineEvent) -> Key:
    return (*event.stamp, event.event_id)


def of_correlation(timeline: TimelineReader, correlation_id: str, limits: Limits, between: HlcRange) -> Where:
    where = timeline.where().add("correlation_id = {}", as_stored(correlation_id, limits))
    first, last = (Hlc.parse(text) if text else None for text in (between.from_hlc, between.to_hlc))
    if first and last and first > last:
        raise Refusal(400, "invalid_hlc_range", "fromHlc is after toHlc.")
    for operator, stamp in ((">=", first), ("<=", last)):
        if stamp:
            where.add(f"({STAMP}) {operator} ({{}}, {{}}, {{}})", *stamp)
    return where


def named(where: Where, column: str, values: list[str] | None) -> Where:
    return where.add(f"{column} = ANY({{}}::text[])", values and [value.replace("\0", "\ufffd") for value in values])


async def require_correlation(timeline: TimelineReader, correlation_id: str, limits: Limits) -> None:
    where = of_correlation(timeline, correlation_id, limits, HlcRange())
    if not await timeline.conn.fetchval(f"SELECT true FROM timeline.events WHERE {where} LIMIT 1", *where.values):
        raise Refusal(404, "correlation_not_found", f"No timeline event has the correlation {quoted(correlation_id)}.")


async def extent(timeline: TimelineReader, where: Where) -> tuple[int, int]:
    """Count the events that match, and find the last position among them."""
    query = f"SELECT count(*), coalesce(max(position), 0) FROM timeline.events WHERE {where}"
    [(count, last)] = await timeline.conn.fetch(query, *where.values)
    return count, last


async def in_hlc_order(
    timeline: TimelineReader, where: Where, limit: int, after: Key | None, offset: int = 0
) -> tuple[list[TimelineEvent], bool]:
    if after:
        where.add(f"({HLC_ORDER}) > ({{}}, {{}}, {{}}, {{}})", *after)
    return await timeline.page(where, HLC_ORDER, limit, offset)


async def newest_first(
    timeline: TimelineReader,
    equal: dict[str, list[str] | None],
    times: tuple[datetime | None, datetime | None],
    limit: int,
    before: tuple[Any, ...] | None,
) -> tuple[list[TimelineEvent], bool]:
    where = timeline.where().add(BY_TIME).add("ts_wall >= {}", times[0]).add("ts_wall <= {}", times[1])
    for column, values in equal.items():
        named(where, column, values)
    if before:
        where.add("(ts_wall, position) < ({}, {})", *before)
    return await timeline.page(where, "ts_wall DESC, position DESC", limit)


async def by_id(timeline: TimelineReader, event_id: str) -> TimelineEvent:
    found, _ = await timeline.page(named(timeline.where(), "event_id", [event_id]), "event_id", 1)
    if not found:
        raise Refusal(404, "event_not_found", f"There is no timeline event {quoted(event_id)}.")
    return found[0]


async def critical_path(timeline: TimelineReader, correlation_id: str, where: Where, limit: int) -> CriticalPath:
    """Time is the latest wall time so far, so that no stage is negative and all add up to the whole."""
    skewed = await timeline.conn.fetchval(
        f"SELECT count(*) FROM timeline.events WHERE {where} AND skewed", *where.values
    )
    query = f"""
        WITH timed AS (
            SELECT {HLC_ORDER}, service, kind, ts_wall,
                   max(ts_wall) OVER so_far AS reached, first_value(ts_wall) OVER so_far AS began
            FROM timeline.events WHERE {where} AND NOT skewed WINDOW so_far AS (ORDER BY {HLC_ORDER})
        ), paired AS (
            SELECT *, lag(hlc_millis) OVER so_far AS from_millis, lag(hlc_counter) OVER so_far AS from_counter,
                   lag(hlc_node) OVER so_far AS from_node, lag(service) OVER so_far AS from_service,
                   lag(kind) OVER so_far AS from_kind, lag(reached) OVER so_far AS started
            FROM timed WINDOW so_far AS (ORDER BY {HLC_ORDER})
        )
        SELECT *, count(*) OVER () AS stages, max(reached) OVER () AS ended,
               count(*) FILTER (WHERE ts_wall < started) OVER () AS backward
        FROM paired WHERE started IS NOT NULL ORDER BY reached - started DESC, {HLC_ORDER} LIMIT {limit}
    """
    rows = await timeline.conn.fetch(query, *where.values)
    total = (rows[0]["ended"] - rows[0]["began"]) / _MILLISECOND if rows else 0
    stages = [
        Stage(
            stage=f"{row['from_kind']} -> {row['kind']}",
            service=row["service"],
            from_service=row["from_service"],
            from_hlc=str(Hlc(row["from_millis"], row["from_counter"], row["from_node"])),
            to_hlc=str(Hlc(*row[:3])),
            start_ms=(row["started"] - row["began"]) / _MILLISECOND,
            duration_ms=(duration := (row["reached"] - row["started"]) / _MILLISECOND),
            percentage=100 * duration / total if total else 0,
        )
        for row in rows
    ]
    return CriticalPath(
        correlation_id=correlation_id,
        total_duration_ms=total,
        stages=stages,
        stage_count=rows[0]["stages"] if rows else 0,
        skewed_events=skewed,
        backward_events=rows[0]["backward"] if rows else 0,
    )
