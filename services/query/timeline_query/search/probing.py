"""Asking the log whether anything matches, within the time that hints may take."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import asyncpg

from timeline_contracts.search_answers import Sort
from timeline_query.events.counting_sql import Counts
from timeline_query.search import listing_sql
from timeline_search import fields
from timeline_search.tree import Compare, Equals, Predicate, all_of, leaves
from timeline_search.vocabulary import FIXED_COLUMNS
from timeline_store.log.reader import LogReader
from timeline_store.log.selection import Where, is_plain

NEWEST_ENTRIES = 5000
"""How many entries are read where the whole log would take too long. They take some tens of milliseconds."""
_LEAST_MILLISECONDS = 100  # A shorter limit could cut off the very statement that lifts it.
_LEAVE = "ROLLBACK TO probing; RELEASE probing"


class OutOfTime(Exception):
    """The time ran out, during a query or between two."""


class Prober:
    """Looks for single events until `seconds` from now. Its queries run inside `limited`."""

    def __init__(self, log: LogReader, seconds: float) -> None:
        self.log, self._deadline = log, time.monotonic() + seconds

    def _seconds_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise OutOfTime
        return left

    @asynccontextmanager
    async def limited(self) -> AsyncIterator[None]:
        """Raise `OutOfTime` from a query that outlasts the time that is left, and keep the transaction usable."""
        milliseconds = max(int(self._seconds_left() * 1000), _LEAST_MILLISECONDS)
        await self.log.conn.execute(f"SAVEPOINT probing; SET LOCAL statement_timeout = {milliseconds}")
        try:
            yield
        except (asyncpg.QueryCanceledError, OutOfTime):
            await self.log.conn.execute(_LEAVE)
            raise OutOfTime from None
        await self.log.conn.execute(_LEAVE)

    def is_indexed(self, predicate: Predicate) -> bool:
        """Say whether an index can show that nothing matches. For a wildcard, every event would have to be read."""
        if is_plain(predicate):
            return all(isinstance(leaf, Equals | Compare) for leaf, _ in leaves(predicate))
        return Where(self.log, predicate).index_test(predicate, sparse=True) is not None

    async def first(self, predicate: Predicate, sort: Sort = "-time") -> asyncpg.Record | None:
        self._seconds_left()
        rows, _ = await listing_sql.page(self.log, predicate, listing_sql.SORTS[sort], 1)
        return rows[0] if rows else None

    async def finds(self, predicate: Predicate) -> bool:
        """Say whether any event matches. A severity or an outcome has no index, so the tallies are asked for it."""
        tested = (leaf.field.keys[0] for leaf, _ in leaves(predicate) if isinstance(leaf, Equals))
        if is_plain(predicate) and any(column in FIXED_COLUMNS for column in tested):
            return bool(await self.first_of_newest(predicate) or await (await Counts.of(self.log, predicate)).total())
        return await self.first(predicate) is not None

    async def first_of_newest(self, predicate: Predicate) -> asyncpg.Record | None:
        newest = Compare(fields.SEQUENCE, ">", await self.log.last_link() - NEWEST_ENTRIES)
        return await self.first(all_of([predicate, newest]), "-sequence")
