"""The causal timeline's calls, on a `Client`."""

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any
from urllib.parse import quote

from timeline_client.api import Client
from timeline_client.calls.ingest import encode_event
from timeline_client.transport import json_array
from timeline_contracts.causal import CriticalPath, HlcEvent, HlcPage, TimelineBatchReceipt

_KEYS = ("tHlc", "eventId", "id", "idempotencyKey")


def _path(correlation_id: str) -> str:
    return f"/api/v1/timeline/hlc/{quote(correlation_id, safe='')}"


async def send_timeline_events(client: Client, events: Sequence[Mapping[str, Any]]) -> TimelineBatchReceipt:
    """Store timeline events; look at the receipt's `rejected`.

    They are sent again after a failure only if each has a stamp, an id or a key.
    """
    body = json_array(map(encode_event, events))
    repeatable = all(any(event.get(key) for key in _KEYS) for event in events)
    return await client._post(TimelineBatchReceipt, "/api/v1/timeline/events", body, repeatable)


async def trace(client: Client, correlation_id: str, **filters: Any) -> AsyncIterator[HlcEvent]:
    """Yield a correlation's events in HLC order. `filters` are the route's parameters."""
    cursor, more = None, True
    while more:
        page = await client._get(HlcPage, _path(correlation_id), **filters, limit=1000, cursor=cursor)
        cursor, more = page.next_cursor, page.has_more
        for event in page.events:
            yield event


async def critical_path(client: Client, correlation_id: str, **filters: Any) -> CriticalPath:
    return await client._get(CriticalPath, f"{_path(correlation_id)}/critical-path", **filters)
