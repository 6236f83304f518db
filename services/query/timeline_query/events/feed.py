"""The whole chain in order and without gaps, for a SIEM or a live tail."""

import asyncio
import re
import time
from contextlib import suppress
from typing import Any, NamedTuple

from aiohttp import web
from pydantic import Field

from timeline_chain.stored_events import damaged
from timeline_contracts import jsontext
from timeline_contracts.answers import FeedPage
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.scopes import TO_READ
from timeline_contracts.wire import Wire
from timeline_runtime.http.requests import Call
from timeline_runtime.http.responses import problem
from timeline_runtime.http.routes import Routes
from timeline_runtime.loops import Shutdown
from timeline_runtime.messaging.head_announcements import HeadAnnouncer
from timeline_search.tree import EVERYTHING
from timeline_store.database import Database
from timeline_store.log.reader import LogReader

routes = Routes("/api/v1/audit", for_limited_callers=True)

_CURSOR = re.compile(r"([0-9]{1,9})\.([0-9]{1,15})")
_SWEEP_SECONDS = 2
_SCANNED_ENTRIES = 20_000


class FeedQuery(Wire):
    after: str | None = None
    """`<epoch>.<sequence>`, or `head` for only what comes from now on. Without it the feed starts at entry 1."""
    limit: int = Field(100, ge=1, le=1000)


class _Batch(NamedTuple):
    items: list[dict[str, Any]]
    epoch: int
    position: int
    has_more: bool

    @property
    def cursor(self) -> str:
        return f"{self.epoch}.{self.position}"


def _position(after: str | None, epoch: int, size: int) -> int:
    if after is None or after == "head":
        return size if after else 0
    match = _CURSOR.fullmatch(after)
    if not match:
        raise Refusal(
            400, "invalid_cursor", f"The cursor {quoted(after)} is not <epoch>.<sequence>, such as {epoch}.0."
        )
    if int(match[1]) != epoch:
        detail = f"The log is now in epoch {epoch}, and may differ from what you read. Its `resume` record says where."
        raise Refusal(409, "feed_epoch_changed", detail, epoch=epoch)
    if int(match[2]) > size:
        detail = f"The cursor is past the log's end, entry {size}. If the feed gave it, the log was rolled back."
        raise Refusal(409, "feed_cursor_ahead", detail, epoch=epoch)
    return int(match[2])


async def _read(call: Call, db: Database, after: str | None, limit: int) -> _Batch:
    async with db.reading() as conn:
        log = call.reader(conn)
        epoch, size = await log.end()
        position = _position(after, epoch, size)
        if log.access.is_limited:
            items, last = await _visible(log, position, min(position + _SCANNED_ENTRIES, size), limit)
            return _Batch(items, epoch, last, last < size)
        last = min(position + limit, size)
        page = {stored.sequence: stored for stored in await log.page(position + 1, last)} if position < size else {}
    last = max(page, default=last)
    shown = (at for at in range(position + 1, last + 1) if not (at in page and log.hides(page[at])))
    items = [log.view(page[at]) if at in page else damaged(at, "is missing") for at in shown]
    return _Batch(items, epoch, last, last < size)


async def _visible(log: LogReader, position: int, last: int, limit: int) -> tuple[list[dict[str, Any]], int]:
    """Return the next events that a limited reader may see, and the last sequence that they account for."""
    visible = await log.matching(EVERYTHING, position + 1, last)
    page = await log.page_of(visible[:limit])
    return list(map(log.view, page)), page[-1].sequence if 0 < len(page) < len(visible) else last


@routes.add("GET", "/feed", TO_READ, {200: FeedPage})
async def feed(
    call: Call, db: Database, announcer: HeadAnnouncer, stopping: Shutdown, query: FeedQuery
) -> dict[str, Any] | web.StreamResponse:
    """Every entry in chain order, system records included. A purged entry comes as its link.

    Events of the access log are left out for a credential that may not read them.

    With `Accept: text/event-stream` the answer is server-sent events, which resume by `Last-Event-ID`. The stream
    ends when the credential expires, and on a refusal, which comes as an event named `problem`.
    """
    if "text/event-stream" in call.request.headers.get("Accept", ""):
        return await _stream(
            call, db, announcer, stopping, call.request.headers.get("Last-Event-ID") or query.after, query.limit
        )
    batch = await _read(call, db, query.after, query.limit)
    return {"items": batch.items, "cursor": batch.cursor, "hasMore": batch.has_more}


async def _stream(
    call: Call, db: Database, announcer: HeadAnnouncer, stopping: Shutdown, after: str | None, limit: int
) -> web.StreamResponse:
    change = announcer.next_change(call.tenant)
    batch = await _read(call, db, after, limit)
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"})
    with suppress(ConnectionError):
        await response.prepare(call.request)
        try:
            while not stopping.is_set() and time.time() < call.caller.expires:
                await call.send(response, _frames(batch))
                if not batch.has_more:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(change.wait(), _SWEEP_SECONDS)
                change = announcer.next_change(call.tenant)
                batch = await _read(call, db, batch.cursor, limit)
        except Refusal as refusal:
            await response.write(b"event: problem\ndata: %b\n\n" % jsontext.encode(problem(refusal)))
    return response


def _frames(batch: _Batch) -> bytes:
    """Encode a batch as server-sent events. An empty one is an id alone, which keeps the connection and the place."""
    frames = [
        b"id: %d.%d\ndata: %b\n\n" % (batch.epoch, item["sequence"], jsontext.encode(item)) for item in batch.items
    ]
    return b"".join(frames) or b"id: %b\n\n" % batch.cursor.encode()
