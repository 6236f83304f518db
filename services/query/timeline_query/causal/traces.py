"""One correlation, across all services."""

from typing import Annotated, Any

import msgspec
from pydantic import Field

from timeline_contracts.causal import CriticalPath, HlcPage, HlcRange
from timeline_contracts.errors import Refusal
from timeline_contracts.hlc import MAX_COUNTER
from timeline_contracts.scopes import TO_READ
from timeline_contracts.wire import CommaList, Text
from timeline_query.causal import events_sql
from timeline_query.cursors import KeyNumber, KeyText, make_cursor, read_cursor
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.settings import Settings
from timeline_store.causal.reader import TimelineReader
from timeline_store.database import Database

routes = Routes("/api/v1/timeline/hlc")

CRITICAL_PATH = "critical-path"
_Counter = Annotated[int, msgspec.Meta(ge=0, le=MAX_COUNTER)]


class HlcQuery(HlcRange):
    limit: int = Field(100, ge=1, le=1000)
    """A page of large events may hold fewer: go by `hasMore`."""
    offset: int = Field(0, ge=0, lt=2**53)
    cursor: Text | None = None
    services: CommaList | None = None
    kinds: CommaList | None = None


class PathQuery(HlcRange):
    limit: int = Field(1000, ge=1, le=10_000)
    """How many of the longest stages."""


@routes.add("GET", "/{correlationId}", TO_READ, {200: HlcPage})
async def list_correlation(
    call: Call, db: Database, settings: Settings, correlationId: str, query: HlcQuery
) -> dict[str, Any]:
    """A correlation's events, in HLC order."""
    if query.cursor and query.offset:
        raise Refusal(400, "invalid_parameter", "Give a cursor or an offset, not both.")
    after = read_cursor(query.cursor, tuple[KeyNumber, _Counter, KeyText, KeyText]) if query.cursor else None
    async with db.reading() as conn:
        timeline = await TimelineReader.open(conn, call.tenant)
        where = events_sql.of_correlation(timeline, correlationId, settings, query)
        events_sql.named(where, "service", query.services)
        events_sql.named(where, "kind", query.kinds)
        total = await timeline.count(where)
        events, has_more = await events_sql.in_hlc_order(timeline, where, query.limit, after, query.offset)
    return {
        "correlationId": correlationId,
        "events": [event.view() for event in events],
        "totalCount": total,
        "hasMore": has_more,
        "nextCursor": make_cursor(*events_sql.key_of(events[-1])) if has_more else None,
    }


@routes.add("GET", "/{correlationId}/critical-path", TO_READ, {200: CriticalPath})
async def get_critical_path(
    call: Call, db: Database, settings: Settings, correlationId: str, query: PathQuery
) -> CriticalPath:
    """The stages from each of a correlation's events to the next, longest first."""
    async with db.reading() as conn:
        timeline = await TimelineReader.open(conn, call.tenant)
        where = events_sql.of_correlation(timeline, correlationId, settings, query)
        await events_sql.require_correlation(timeline, correlationId, settings)
        return await events_sql.critical_path(timeline, correlationId, where, query.limit)
