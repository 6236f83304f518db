"""Work that replicas share by lease."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress

from timeline_contracts.errors import Refusal
from timeline_runtime.context import Context, cancel
from timeline_runtime.logs import log
from timeline_store.database import Connection
from timeline_store.eventing.leases import Lease, LeaseLost, acquire

_RETRY_SECONDS = 1


@asynccontextmanager
async def leased(ctx: Context, name: str, tenant: str) -> AsyncIterator[Lease | None]:
    """None if another worker has it. It is renewed meanwhile; only `Lease.hold` in a transaction makes that safe."""
    async with ctx.db.writing() as conn:
        lease = await acquire(conn, name, tenant, ctx.settings.lease_seconds)
    if lease is None:
        yield None
        return

    async def renew() -> None:
        with suppress(LeaseLost):
            while True:
                await asyncio.sleep(lease.seconds / 3)
                with suppress(Refusal):
                    async with ctx.db.writing() as conn:
                        await lease.hold(conn)

    renewal = asyncio.create_task(renew())
    try:
        yield lease
    finally:
        await cancel([renewal])
        with suppress(Refusal):
            async with ctx.db.writing() as conn:
                await lease.release(conn)


@contextmanager
def outlasting(work: str, tenant: str | None = None) -> Iterator[None]:
    """For one round of a loop that must go on: whatever fails is logged."""
    try:
        yield
    except LeaseLost:
        log.warning("lease_lost", work=work, tenant=tenant)
    except Refusal as refusal:
        log.warning("work_waiting", work=work, tenant=tenant, error_code=refusal.error_code)
    except Exception:
        log.exception("work_failed", work=work, tenant=tenant)


async def pause(wake: asyncio.Event, seconds: float) -> None:
    """Until `wake` is set, at the longest for so many seconds."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await wake.wait()
    wake.clear()


class Crew:
    """Does what is due, a few at a time. One that fails or stalls holds up no other.

    `due` gives the name and tenant of a lease for each piece of work. `work` says whether it got anywhere.
    """

    def __init__(
        self,
        ctx: Context,
        due: Callable[[Connection], Awaitable[Iterable[tuple[str, str]]]],
        work: Callable[[Lease], Awaitable[bool]],
        *,
        slots: int = 2,
        least_seconds: float = 0.02,
    ) -> None:
        self._ctx, self._due, self._work, self._least_seconds = ctx, due, work, least_seconds
        self._slots = asyncio.Semaphore(slots)
        self._busy: set[tuple[str, str]] = set()
        self.wake = asyncio.Event()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            while True:
                with outlasting("sweep"):
                    async with self._ctx.db.reading() as conn:
                        found = await self._due(conn)
                    for key in found:
                        if key not in self._busy:
                            self._busy.add(key)
                            group.create_task(self._take(*key))
                await asyncio.sleep(self._least_seconds)
                await pause(self.wake, self._ctx.settings.sweep_seconds)

    async def wake_on(self, subject: str) -> None:
        async def heard(_: object) -> None:
            self.wake.set()

        await (await self._ctx.broker.client()).subscribe(subject, cb=heard)

    async def _take(self, name: str, tenant: str) -> None:
        rest = True
        with outlasting(name, tenant):
            async with self._slots, leased(self._ctx, name, tenant) as lease:
                rest = lease is not None and not await self._work(lease)
            if lease and not rest:
                self.wake.set()
        if rest:
            await asyncio.sleep(_RETRY_SECONDS)
        self._busy.discard((name, tenant))
