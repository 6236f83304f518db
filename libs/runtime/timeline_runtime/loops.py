"""The periodic loop, and the small pieces that keep background tasks running and stop them."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from timeline_contracts.errors import Refusal
from timeline_runtime.telemetry.logs import log
from timeline_store.eventing.leases import LeaseLost

Task = Callable[[], Coroutine[Any, Any, None]]
"""A background task of a service, which runs until it is cancelled."""


class Shutdown(asyncio.Event):
    """This event is set when the process is to end. An answer that would go on for ever ends then."""


async def run_periodically(
    name: str, step: Callable[[], Awaitable[object]], seconds: float, wake: asyncio.Event | None = None
) -> None:
    """Run `step` now, and again `seconds` after each run has ended, for ever. Setting `wake` ends a pause early.

    A step that fails is logged under `name`, and the loop goes on.
    """
    wake = wake or asyncio.Event()
    while True:
        with log_failures(name):
            await step()
        await pause(wake, seconds)


@contextmanager
def log_failures(work: str, tenant: str | None = None) -> Iterator[None]:
    """Log an error of the block instead of raising it, so that the loop around the block goes on."""
    try:
        yield
    except LeaseLost:
        log.warning("lease_lost", work=work, tenant=tenant)
    except Refusal as refusal:
        log.warning("work_waiting", work=work, tenant=tenant, error_code=refusal.error_code)
    except Exception:
        log.exception("work_failed", work=work, tenant=tenant)


async def pause(wake: asyncio.Event, seconds: float) -> None:
    """Wait until `wake` is set, but no longer than `seconds`, and then clear it."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await wake.wait()
    wake.clear()


async def cancel(tasks: list[asyncio.Task[None]]) -> None:
    """Stop the tasks and wait for them. If one had failed, its error is raised."""
    while running := [task for task in tasks if task.cancel()]:
        await asyncio.wait(running, timeout=2)  # Python 3.11's `wait_for`, which libraries use, can swallow a cancel.
    for result in await asyncio.gather(*tasks, return_exceptions=True):
        if isinstance(result, Exception):
            raise result
