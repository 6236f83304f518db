"""The thread that empties a spool. Each tenant goes at its own pace, so one that is refused holds up no other."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress

from timeline_client.counters import Counters, log
from timeline_client.loops import ThreadLoop
from timeline_client.senders import Send, Sender
from timeline_client.spool import Spool
from timeline_contracts import jsontext
from timeline_contracts.answers import Rejection
from timeline_contracts.backoff import Backoff
from timeline_contracts.errors import Refusal, quoted

_BATCH_EVENTS, _BATCH_BYTES = 1000, 512 * 1024  # A batch that a server or proxy finds too large is halved.
_TENANTS_AT_ONCE = 16  # Each holds a connection and a batch in the application's process.
_ROUND_SECONDS = 1  # The spool is looked at this often, so events gather into batches for this long.
_ATTEMPT_SECONDS = 60  # A send that hangs gives its turn up after this.
_BACKOFF = Backoff(first=0.5, longest=30, jitter=0.5)


class Shipper:
    """Sends what is in the spool, from a thread of its own that starts at once."""

    def __init__(self, spool: Spool, sender: Sender, counters: Counters) -> None:
        self._spool, self._sender, self._counters = spool, sender, counters
        self._loop = ThreadLoop()
        self._turns = asyncio.Semaphore(_TENANTS_AT_ONCE)
        self._hurry = asyncio.Event()
        self._main = self._loop.create_task(self._ship())
        self._thread = threading.Thread(target=self._run, name="timeline-shipper", daemon=True)
        self._thread.start()

    def hurry(self) -> None:
        """End every pause now."""
        self._call(self._end_pauses)

    def stop(self) -> None:
        """Stop the thread. A batch in flight stays in the spool."""
        self._call(self._main.cancel)
        self._thread.join(2)

    def _call(self, function: Callable[[], object]) -> None:
        with suppress(RuntimeError):  # It has stopped.
            self._loop.call_soon_threadsafe(function)

    def _end_pauses(self) -> None:
        self._hurry.set()
        self._hurry = asyncio.Event()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(asyncio.wait([self._main]))
        if not self._main.cancelled():
            log.error("Audit events are no longer sent, only spooled.", exc_info=self._main.exception())

    async def _ship(self) -> None:
        busy: set[str] = set()
        async with self._sender.open() as send, asyncio.TaskGroup() as tasks:
            while True:
                hurry = self._hurry
                with suppress(sqlite3.Error, OSError):  # A broken spool is reported when an event is added.
                    for tenant in self._spool.waiting().keys() - busy:
                        busy.add(tenant)
                        tasks.create_task(self._drain(send, tenant, busy))
                self._counters.report()
                await _pause(hurry, _ROUND_SECONDS)

    async def _drain(self, send: Send, tenant: str, busy: set[str]) -> None:
        try:
            with self._spool.claim(tenant) as ours:
                if ours:
                    await self._until_empty(send, tenant)
        except OSError as error:
            log.error("Audit events of %s cannot be sent: %s.", tenant, error)
            await asyncio.sleep(_BACKOFF.longest)
        finally:
            busy.discard(tenant)

    async def _until_empty(self, send: Send, tenant: str) -> None:
        failures, count = 0, _BATCH_EVENTS
        while True:
            hurry = self._hurry
            try:
                async with self._turns, asyncio.timeout(_ATTEMPT_SECONDS):
                    count, more = await self._attempt(send, tenant, count)
            except Exception as error:
                # Of another library's error only the type is logged, because its message may hold a credential.
                why = f"{error.detail} [{error.error_code}]" if isinstance(error, Refusal) else type(error).__name__
                log.warning("Audit events of %s stay in the spool, to be sent again: %s", tenant, why)
                self._counters.count("failed_attempts", 1)
                asked = error.extra.get("retryAfter", 0) if isinstance(error, Refusal) else 0
                await _pause(hurry, _BACKOFF.pause(failures, at_least=min(asked, _BACKOFF.longest)))
                failures += 1
            else:
                failures = 0
                if not more and not hurry.is_set():
                    return

    async def _attempt(self, send: Send, tenant: str, count: int) -> tuple[int, bool]:
        """Send one batch. Returns the size for the next, and whether that should follow at once."""
        if not (batch := self._spool.oldest(tenant, count, _BATCH_BYTES)):
            return count, False
        full = len(batch) == count or sum(len(spooled.event) for spooled in batch) >= _BATCH_BYTES
        try:
            rejected = await send(tenant, [spooled.event for spooled in batch])
        except Refusal as refusal:
            if refusal.status != 413:
                raise
            if len(batch) > 1:
                return len(batch) // 2, True
            rejected = [Rejection(index=0, error_code=refusal.error_code, detail=refusal.detail)]
        reasons = []
        for rejection in rejected:
            spooled, reason = batch[rejection.index], f"{rejection.detail} [{rejection.error_code}]"
            log.error("Timeline refused the audit event %s of %s: %s", _id_of(spooled.event), tenant, reason)
            reasons.append((reason, spooled.id))
        self._counters.count("refused", len(rejected))
        self._counters.count("delivered", len(batch) - len(rejected))
        self._spool.settle(tenant, batch[-1].id, reasons)
        return min(count + count // 4 + 1, _BATCH_EVENTS), full


def _id_of(event: bytes) -> str:
    return quoted(jsontext.parse(event).get("id"))


async def _pause(hurry: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await hurry.wait()
