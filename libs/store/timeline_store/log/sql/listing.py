"""Pages of the events that a predicate selects, at a cost that does not grow with the log.

The planner cannot tell a common term from a rare one, and either plan is slow for the other. So a search first reads
the next events in order, which fills the page if matches are common, and only then asks the search index.
"""

from collections.abc import Callable

import asyncpg

from timeline_search.tree import EVERYTHING, Predicate
from timeline_store.log.entries import StoredEntry
from timeline_store.log.questions import Key, Order
from timeline_store.log.sql.columns import ENTRY_BYTES, ENTRY_COLUMNS, time_text
from timeline_store.log.sql.where import Scope, Where
from timeline_store.pages import has_more, page_query

FIRST_LOOK = 1000
"""How many events are read in order, at least, before the index is asked."""
_READ_PER_MATCH = 20
"""The first look fills a page if one event in so many matches."""
_SECOND_LOOK_FACTOR = 25
"""A second look reads so many times more. It is taken if the first one's matches promise to fill the page twice."""

_EVENTS = "SELECT * FROM timeline.unified_audit_events e"
_ENTRY_FIELDS = StoredEntry._fields.index("content_hash")


def _order_by(order: Order) -> str:
    return f"e.{order.by}{' DESC' * order.descending}, e.{order.tie}{' DESC' * order.tie_descending}"


def _beyond(order: Order, key: str, tie: str) -> str:
    """Return the condition on the events that come after the one with these two values."""
    onward, tie_onward = ("<" if descending else ">" for descending in (order.descending, order.tie_descending))
    return f"e.{order.by} {onward}= {key} AND (e.{order.by} <> {key} OR e.{order.tie} {tie_onward} {tie})"


async def page(
    scope: Scope, predicate: Predicate, order: Order, limit: int, after: Key | None, max_bytes: int
) -> tuple[list[StoredEntry], bool]:
    order_by = _order_by(order)

    async def read(events: Callable[[Where, str], str]) -> list[asyncpg.Record]:
        where = Where(scope, predicate)
        onward = _beyond(order, *map(where.bind, after)) if after else "true"
        entries = _entries(f"{events(where, onward)} ORDER BY {order_by} LIMIT {limit + 1}", order_by)
        return await where.fetch(page_query(entries, order="place", size=ENTRY_BYTES, limit=limit, max_bytes=max_bytes))

    def among_the_next(where: Where, onward: str) -> str:
        ahead = f"{_EVENTS} WHERE {where.plain} AND {onward} ORDER BY {order_by} LIMIT {window}"
        return f"SELECT * FROM ({ahead}) e WHERE {where.rest}"

    def anywhere(where: Where, onward: str) -> str:
        matching = f"{_EVENTS} WHERE {where.plain} AND {onward} AND {where.rest}"
        indexed = where.index_test(where.searched, sparse=True)
        return f"SELECT * FROM ({matching} AND {indexed} OFFSET 0) e" if indexed else matching

    rows: list[asyncpg.Record] = []
    if Where(scope, predicate).searched != EVERYTHING:
        window = max(FIRST_LOOK, min(limit, 1000) * _READ_PER_MATCH)
        rows = await read(among_the_next)
        if not has_more(rows) and len(rows) * _SECOND_LOOK_FACTOR >= 2 * limit:
            window *= _SECOND_LOOK_FACTOR
            rows = await read(among_the_next)
    if not has_more(rows):
        rows = await read(anywhere)
    return [_stored(row) for row in rows], has_more(rows)


def _stored(row: asyncpg.Record) -> StoredEntry:
    return StoredEntry(*row[:_ENTRY_FIELDS], event_time=row["event_time"])  # type: ignore[misc]


def _entries(events: str, order_by: str) -> str:
    return f"""
        SELECT {ENTRY_COLUMNS}, {time_text("e.timestamp")} AS event_time,
               row_number() OVER (ORDER BY {order_by}) AS place
        FROM ({events}) e LEFT JOIN LATERAL (
            SELECT * FROM timeline.audit_chain WHERE tenant_id = $1 AND sequence_number = e.sequence_number LIMIT 1
        ) c ON true
    """
