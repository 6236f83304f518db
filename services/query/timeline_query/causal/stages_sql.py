"""Where one correlation's time went."""

from datetime import timedelta

from timeline_contracts.causal import CriticalPath, Stage
from timeline_contracts.hlc import Hlc
from timeline_query.causal.events_sql import HLC_ORDER
from timeline_store.causal.reader import TimelineReader, Where

_MILLISECOND = timedelta(milliseconds=1)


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
