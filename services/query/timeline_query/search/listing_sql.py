"""Pages of the events that a predicate selects, at a cost that does not grow with the log.

The planner cannot tell a common term from a rare one, and either plan is slow for the other. So a search first reads
the next events in order, which fills the page if matches are common, and only then asks the search index.
"""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

import asyncpg

from timeline_contracts.search_answers import Sort
from timeline_search.tree import EVERYTHING, Predicate
from timeline_store.log.reader import LogReader
from timeline_store.log.rows import ENTRY_BYTES, ENTRY_COLUMNS, time_text
from timeline_store.log.selection import Where
from timeline_store.pages import PAGE_BYTES, has_more, page_query

FIRST_LOOK = 1000
"""How many events are read in order, at least, before the index is asked."""
_READ_PER_MATCH = 20
_SECOND_LOOK_FACTOR = 25

_EVENTS = "SELECT * FROM timeline.unified_audit_events e"


class Order(NamedTuple):
    """An order of events: by one column, and where that is equal, by another."""

    column: str
    descending: bool
    tie: str
    tie_descending: bool

    def __str__(self) -> str:
        return f"e.{self.column}{' DESC' * self.descending}, e.{self.tie}{' DESC' * self.tie_descending}"

    def beyond(self, key: str, tie: str) -> str:
        """Return the condition on the events that come after the one with these two values."""
        onward, tie_onward = ("<" if descending else ">" for descending in (self.descending, self.tie_descending))
        return f"e.{self.column} {onward}= {key} AND (e.{self.column} <> {key} OR e.{self.tie} {tie_onward} {tie})"


NEWEST_THEN_ID = Order("timestamp", True, "id", False)
OLDEST_THEN_ID = Order("timestamp", False, "id", False)
SORTS: dict[Sort, Order] = {
    "time": Order("timestamp", False, "sequence_number", False),
    "-time": Order("timestamp", True, "sequence_number", True),
    "sequence": Order("sequence_number", False, "sequence_number", False),
    "-sequence": Order("sequence_number", True, "sequence_number", True),
}

Key = tuple[datetime | int, str | int]
"""An event's values in the two columns of an `Order`."""


async def page(
    log: LogReader,
    predicate: Predicate,
    order: Order,
    limit: int,
    *,
    after: Key | None = None,
    max_bytes: int = PAGE_BYTES,
) -> tuple[list[asyncpg.Record], bool]:
    """Return rows for `LogReader.view`, each with its `event_time`, and whether more follow."""

    async def read(events: Callable[[Where, str], str]) -> list[asyncpg.Record]:
        where = Where(log, predicate)
        onward = order.beyond(*map(where.bind, after)) if after else "true"
        entries = _entries(f"{events(where, onward)} ORDER BY {order} LIMIT {limit + 1}", order)
        return await where.fetch(page_query(entries, order="place", size=ENTRY_BYTES, limit=limit, max_bytes=max_bytes))

    def among_the_next(where: Where, onward: str) -> str:
        ahead = f"{_EVENTS} WHERE {where.plain} AND {onward} ORDER BY {order} LIMIT {window}"
        return f"SELECT * FROM ({ahead}) e WHERE {where.rest}"

    def anywhere(where: Where, onward: str) -> str:
        matching = f"{_EVENTS} WHERE {where.plain} AND {onward} AND {where.rest}"
        indexed = where.index_test(where.searched, sparse=True)
        return f"SELECT * FROM ({matching} AND {indexed} OFFSET 0) e" if indexed else matching

    if Where(log, predicate).searched != EVERYTHING:
        window = max(FIRST_LOOK, min(limit, 1000) * _READ_PER_MATCH)
        rows = await read(among_the_next)
        if not has_more(rows) and len(rows) * _SECOND_LOOK_FACTOR >= 2 * limit:
            window *= _SECOND_LOOK_FACTOR
            rows = await read(among_the_next)
        if has_more(rows):
            return rows, True
    rows = await read(anywhere)
    return rows, has_more(rows)


def _entries(events: str, order: Order) -> str:
    return f"""
        SELECT {ENTRY_COLUMNS}, {time_text("e.timestamp")} AS event_time, row_number() OVER (ORDER BY {order}) AS place
        FROM ({events}) e LEFT JOIN LATERAL (
            SELECT * FROM timeline.audit_chain WHERE tenant_id = $1 AND sequence_number = e.sequence_number LIMIT 1
        ) c ON true
    """
