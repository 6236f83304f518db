"""The worker pool, which runs the tasks that replicas share by lease."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import NamedTuple
from weakref import WeakValueDictionary

from timeline_runtime.loops import log_failures, run_periodically
from timeline_runtime.messaging.broker import Broker
from timeline_runtime.settings import Settings
from timeline_runtime.work.leases import try_lease
from timeline_store.database import Connection, Database
from timeline_store.eventing.leases import Lease

_RETRY_SECONDS = 1  # A task that made no progress is still due, and would otherwise be run again without a break.


class DueTask(NamedTuple):
    """A piece of work that is waiting, named by the lease that guards it."""

    name: str
    tenant: str


class WorkerPool:
    """Runs leased tasks, a few at a time, so that one that fails or stalls delays no other.

    `due` lists the tasks that are waiting. `work` does one of them and returns whether it made progress; a task that
    made none is left alone for a second. The pool looks for tasks when `wake` is set, and on every sweep, but no more
    often than `least_seconds` allows. One tenant's tasks take at most `tenant_slots` of the `slots`.
    """

    def __init__(
        self,
        db: Database,
        settings: Settings,
        due: Callable[[Connection], Awaitable[Iterable[DueTask]]],
        work: Callable[[Lease], Awaitable[bool]],
        *,
        slots: int = 2,
        tenant_slots: int | None = None,
        least_seconds: float = 0.02,
    ) -> None:
        self._db, self._settings = db, settings
        self._due, self._work, self._least_seconds = due, work, least_seconds
        self._slots = asyncio.Semaphore(slots)
        self._tenant_share = tenant_slots or slots
        self._tenant_slots: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()
        self._busy: set[DueTask] = set()
        self._rests: dict[DueTask, float] = {}
        self.wake = asyncio.Event()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            await run_periodically("sweep", partial(self._sweep, group), self._settings.sweep_seconds, self.wake)

    async def wake_on(self, broker: Broker, subject: str) -> None:
        """Look for tasks whenever a message is published on the subject."""
        await broker.subscribe(subject, lambda _: self.wake.set())

    def rest(self, lease: Lease, seconds: float) -> None:
        """Leave a running task alone for so long once it has ended. It takes no slot meanwhile."""
        self._rests[DueTask(lease.name, lease.tenant)] = seconds

    async def _sweep(self, group: asyncio.TaskGroup) -> None:
        with log_failures("sweep"):
            async with self._db.reading() as conn:
                waiting = await self._due(conn)
            for task in waiting:
                if task not in self._busy:
                    self._busy.add(task)
                    group.create_task(self._run_task(task))
        await asyncio.sleep(self._least_seconds)

    async def _run_task(self, task: DueTask) -> None:
        back_off = True
        with log_failures(task.name, task.tenant):
            share = self._tenant_slots.setdefault(task.tenant, asyncio.Semaphore(self._tenant_share))
            seconds = self._settings.lease_seconds
            async with share, self._slots, try_lease(self._db, task.name, task.tenant, seconds) as lease:
                back_off = lease is not None and not await self._work(lease)
            if rest := self._rests.pop(task, 0):
                await asyncio.sleep(rest)
            if lease and not back_off:
                self.wake.set()
        if back_off:
            await asyncio.sleep(_RETRY_SECONDS)
        self._busy.discard(task)
