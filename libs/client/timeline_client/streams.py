"""The feed as server-sent events."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from typing import Any

import aiohttp

from timeline_client.transport import BACKOFF, Transport, refusal_from, transient
from timeline_contracts import jsontext
from timeline_contracts.errors import Refusal

_SILENCE_SECONDS = 45  # The server speaks every few seconds, and one of its queries may take thirty.
_LONGEST_LINE = 256 * 1024 * 1024  # A line is a whole entry. This only stops a stream that never ends one.


async def follow_feed(
    transport: Transport, cursor: str, on_outage: Callable[[Refusal], None] | None
) -> AsyncGenerator[tuple[str, Any]]:
    """Yield each entry after `cursor` with its own cursor, until a refusal that is final."""
    failures = 0
    while True:
        try:
            headers = {"Accept": "text/event-stream", "Last-Event-ID": cursor}
            async with transport.open("GET", "feed", headers=headers, silence=_SILENCE_SECONDS) as response:
                if response.content_type != "text/event-stream":
                    raise transport.unexpected("something other than a stream of events")
                async for frame in _frames(response.content):
                    if frame.get(b"event") == b"problem":
                        raise refusal_from(jsontext.parse(frame[b"data"]))
                    failures = 0
                    cursor = frame[b"id"].decode() if b"id" in frame else cursor
                    if b"data" in frame:
                        yield cursor, jsontext.parse(frame[b"data"])
        except Refusal as refusal:
            if not transient(refusal):
                raise
            if on_outage and not failures:
                on_outage(refusal)
            failures += 1
        await asyncio.sleep(BACKOFF.pause(failures))


async def _frames(content: aiohttp.StreamReader) -> AsyncIterator[dict[bytes, bytes]]:
    """Yield the stream's frames. One that the connection cut short is dropped, and comes again afterwards."""
    frame: dict[bytes, bytes] = {}
    while line := await content.readline(max_line_length=_LONGEST_LINE):
        if line.strip():
            name, _, value = line.partition(b":")
            frame[name] = value.strip()
        else:
            yield frame
            frame = {}
