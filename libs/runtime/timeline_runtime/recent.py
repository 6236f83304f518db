"""A cache of answers that may be a moment old, for what every request would otherwise ask the database."""

import asyncio
import contextvars
import time
from collections.abc import Awaitable, Callable, Hashable
from contextlib import nullcontext
from typing import Generic, NamedTuple, TypeVar

FRESH_SECONDS = 2
"""How long an answer is used. A change of somebody's rights therefore takes this long to reach every replica."""
_REMEMBERED = 8192  # This bounds the memory. Beyond it the oldest answer is dropped.
_FIRST_LOOKUPS = 2  # So many keys that are not remembered are looked up at once.

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class _Lookup(NamedTuple, Generic[V]):
    fresh_until: float
    answer: asyncio.Task[V]


class Recent(Generic[K, V]):
    """Gives `look_up(key)` as it was at most `FRESH_SECONDS` ago. Requests that come together share one lookup.

    None and errors are not remembered. Keys that are not remembered are looked up only a few at a time, so that a
    flood of made-up credentials neither takes the connections nor delays the credentials that are in use.
    """

    def __init__(self, look_up: Callable[[K], Awaitable[V]]) -> None:
        self._look_up = look_up
        self._lookups: dict[K, _Lookup[V]] = {}
        self._first_lookups = asyncio.Semaphore(_FIRST_LOOKUPS)

    async def get(self, key: K) -> V:
        lookup = self._lookups.get(key)
        if lookup is None or time.monotonic() >= lookup.fresh_until:
            lookup = self._start(key, is_first=lookup is None or not lookup.answer.done())
        return lookup.answer.result() if lookup.answer.done() else await asyncio.shield(lookup.answer)

    def forget(self) -> None:
        self._lookups.clear()

    def forget_one(self, key: K) -> None:
        self._lookups.pop(key, None)

    def _start(self, key: K, is_first: bool) -> _Lookup[V]:
        async def answer() -> V:
            async with self._first_lookups if is_first else nullcontext():
                return await self._look_up(key)

        def drop_unless_found(task: asyncio.Task[V]) -> None:
            if (task.cancelled() or task.exception() or task.result() is None) and self._lookups.get(key) is lookup:
                del self._lookups[key]

        self._lookups.pop(key, None)
        if len(self._lookups) >= _REMEMBERED:
            del self._lookups[next(iter(self._lookups))]
        # In a context of its own, the lookup is no part of the request that happened to start it.
        task = asyncio.create_task(answer(), context=contextvars.Context())
        lookup = self._lookups[key] = _Lookup(time.monotonic() + FRESH_SECONDS, task)
        task.add_done_callback(drop_unless_found)
        return lookup
