"""One request and its answer, held to the tenant's budget and ended when the client no longer takes part."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from aiohttp import web

from timeline_contracts.errors import Refusal
from timeline_runtime.http.budgets import Budgets
from timeline_runtime.sharing.turns import Turns
from timeline_store.database import TURN

_WATCH_SECONDS = 0.2  # Work for a client that has gone is cancelled within this time.
_LAST_WORDS_SECONDS = 5  # A stream that is not waiting for its reader has this long to end by itself.
_SMALL_ANSWER = 64 * 1024  # The socket takes this much at once.


class ClientGone(Exception):
    """The client closed its connection, so the work for it was cancelled."""


class Exchange:
    """What one request holds of its tenant's budget.

    Ingest has an admission limit and a group commit of its own, so its requests are only counted, and have none.
    """

    def __init__(self, budgets: Budgets, request: web.Request, tenant: str) -> None:
        self._budgets, self._request, self._tenant = budgets, request, tenant
        self._cancel = asyncio.timeout(None)
        self._body_bytes = 0
        self._is_open = self._has_begun = self._has_written = self._is_cut_off = False
        self._turns_held = 0
        self._sent, self._sent_at = 0, time.monotonic()
        self.ends_at = float("inf")
        """The time of day after which the answer, an endless stream, is cut off."""

    @asynccontextmanager
    async def watched(self) -> AsyncIterator[None]:
        """Run the block with its transactions taking turns. Raises `ClientGone` if it is cancelled for that reason.

        A request that has begun to write is never cancelled, so a change is not left half done.
        """
        self._is_open, restore = True, TURN.set(self._turn)
        self._timer = asyncio.get_running_loop().call_later(_WATCH_SECONDS, self._watch)
        try:
            async with self._cancel:
                yield
        except TimeoutError:
            if self._cancel.expired():
                raise ClientGone from None
            raise
        finally:
            self._is_open = False
            self._timer.cancel()
            TURN.reset(restore)
            self._budgets.buffer(self._tenant, -self._body_bytes)

    def received(self, size: int) -> None:
        """Count a piece of the request's body, or raise 429."""
        if self._budgets.is_full(self._tenant, self._body_bytes):
            raise self._budgets.too_much_buffered()
        self._body_bytes += size
        self._budgets.buffer(self._tenant, size)

    async def send(self, response: web.StreamResponse, data: bytes) -> None:
        """Write a piece of a stream, which counts against the tenant until the client has taken it."""
        with self._buffered(len(data)):
            await response.write(data)
        if self._is_cut_off:  # A write that was waiting for its reader then returns as if it had succeeded.
            raise ConnectionResetError("The answer was cut off.")

    async def finish(self, response: web.StreamResponse) -> None:
        """Send a whole answer here, if it is large enough to have to wait for its reader."""
        if isinstance(response, web.Response) and isinstance(response.body, bytes):
            with self._buffered(len(response.body)), suppress(ConnectionError):
                if len(response.body) > _SMALL_ANSWER:
                    await response.prepare(self._request)
                    await response.write_eof()

    @contextmanager
    def _buffered(self, size: int) -> Iterator[None]:
        self._budgets.meter.of(self._tenant).sent_bytes += size
        self._budgets.buffer(self._tenant, size)
        try:
            yield
        finally:
            self._budgets.buffer(self._tenant, -size)

    @asynccontextmanager
    async def _turn(self, writes: bool) -> AsyncIterator[None]:
        """Hold one of the tenant's turns at a pool, for one transaction."""
        # A nested transaction takes no turn, as it would wait for itself. Nor does a task that outlives the request.
        if self._turns_held or not self._is_open:
            self._has_written |= writes
            yield
            return
        turns = self._budgets.writing if writes else self._budgets.reading
        await self._take(turns)
        self._has_begun = True
        self._has_written |= writes
        self._turns_held += 1
        started = time.perf_counter()
        try:
            yield
        finally:
            self._turns_held -= 1
            turns.give_back(self._tenant)
            self._budgets.meter.of(self._tenant).database_seconds += time.perf_counter() - started

    async def _take(self, turns: Turns) -> None:
        """Wait for a turn at which the tenant has room for the answer. Without room, only a stream goes on waiting."""
        seconds = self._budgets.settings.query_seconds
        while True:
            try:
                async with asyncio.timeout(seconds):
                    await turns.take(self._tenant)
            except TimeoutError:
                detail = f"Other queries kept this one waiting for {seconds:g} seconds (TIMELINE_QUERY_SECONDS)."
                raise Refusal(429, "too_many_queries", detail) from None
            is_stream = self._request.writer.output_size > 0
            if (self._has_begun and not is_stream) or not self._budgets.is_full(self._tenant, self._body_bytes):
                return
            turns.give_back(self._tenant)
            if not is_stream:
                raise self._budgets.too_much_buffered()
            await asyncio.sleep(_WATCH_SECONDS)

    def _watch(self) -> None:
        """Look at the connection: cancel the work if it has closed, and cut it off if its answer has to end."""
        self._timer = asyncio.get_running_loop().call_later(_WATCH_SECONDS, self._watch)
        transport = self._request.transport
        if transport is None or transport.is_closing():
            if not self._has_written and self._cancel.when() is None:
                self._cancel.reschedule(0)
            return
        unsent = transport.get_write_buffer_size()
        if (sent := self._request.writer.output_size - unsent) != self._sent or not unsent:
            self._sent, self._sent_at = sent, time.monotonic()
        if time.monotonic() - self._sent_at > self._budgets.settings.stall_seconds:
            self._budgets.meter.refused(self._tenant, "answer_unread")
            self._cut_off(transport)
        elif time.time() > self.ends_at + _LAST_WORDS_SECONDS or (unsent and time.time() > self.ends_at):
            self._cut_off(transport)

    def _cut_off(self, transport: asyncio.Transport) -> None:
        """Close the connection, and let the handler end by itself, so that this does not count as a client leaving."""
        self._is_cut_off = True
        transport.abort()
        self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(_LAST_WORDS_SECONDS, self._watch)
