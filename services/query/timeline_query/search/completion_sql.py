"""The paths and values that a tenant's events have, taken from a bounded sample of them. No table lists them."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import asyncpg

from timeline_contracts.search_answers import FieldValue
from timeline_query.search import listing_sql
from timeline_search import fields, patterns
from timeline_search.fields import Field
from timeline_search.filters import NOT_SYSTEM
from timeline_search.tree import Like, Predicate, Wildcard
from timeline_store.log.reader import LogReader
from timeline_store.log.search_texts import members
from timeline_store.log.selection import Where
from timeline_store.pages import page_query

EVENTS_FOR_VALUES = 10_000
_NEWEST_EVENTS, _ACTIONS, _EVENTS_PER_ACTION = 300, 500, 2
_SAMPLE_BYTES = 1024 * 1024
_MAX_NAME, _MAX_VALUE = 300, 1000


async def sampled_paths(log: LogReader, predicate: Predicate) -> list[str]:
    """Return the names of paths in the newest events that match, commonest first.

    Where nothing narrows the events, the newest of each action are looked at too, because paths differ by action.
    """
    rows, _ = await listing_sql.page(
        log, predicate, listing_sql.SORTS["-time"], _NEWEST_EVENTS, max_bytes=_SAMPLE_BYTES
    )
    layers = [row["content"] for row in rows if not log.withholds(row)]
    if predicate == NOT_SYSTEM and not log.access.is_limited:
        layers += [row["content"] for row in await _newest_of_each_action(log)]
    return await asyncio.to_thread(_path_names, layers)


async def _newest_of_each_action(log: LogReader) -> list[asyncpg.Record]:
    where = Where(log, NOT_SYSTEM)
    actions = f"SELECT DISTINCT action FROM timeline.audit_catalog WHERE tenant_id = $1 ORDER BY 1 LIMIT {_ACTIONS}"
    # The tenant's own index on time would be read to its end for each rare action: a range can use only the action's.
    newest = f"""
        SELECT e.content, e.sequence_number FROM ({actions}) sent, LATERAL (
            SELECT * FROM timeline.unified_audit_events e
            WHERE (e.action, e.tenant_id) <= (sent.action, $1) AND (e.action, e.tenant_id) >= (sent.action, $1)
            ORDER BY e.action DESC, e.tenant_id DESC, e.timestamp DESC LIMIT {_EVENTS_PER_ACTION}
        ) e WHERE {where}
    """
    size = "coalesce(octet_length(content), 0)"
    return await where.fetch(page_query(newest, order=f"{size}, sequence_number", size=size, max_bytes=_SAMPLE_BYTES))


def _path_names(layers: Sequence[str | None]) -> list[str]:
    counts: Counter[tuple[str, ...]] = Counter()
    for layer in filter(None, layers):
        with suppress(ValueError, AttributeError, RecursionError):  # A damaged layer has no paths.
            content = members(layer.encode())
            counts.update({path for root in ("details", "diff") for path in _paths(content.get(root), (root,))})
    short = (path for path in counts if len(path) > 1 and sum(map(len, path)) <= _MAX_NAME)
    return [fields.name_of(Field("content", path)) for path in sorted(short, key=lambda path: (-counts[path], path))]


def _paths(value: Any, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _paths(item, (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from _paths(item, path)
    elif value is not None:
        yield path


async def sampled_values(
    log: LogReader, predicate: Predicate, field: Field, prefix: str, limit: int
) -> list[FieldValue]:
    """Return a field's commonest values in the newest events that match. `prefix` must start one of a value's words."""
    where = Where(log, predicate)
    starts = Like(field, (prefix.replace("\0", "\ufffd"), Wildcard.ANY), words=True)
    pattern = where.bind(patterns.like_pattern(starts) if prefix else "")
    newest = f"SELECT * FROM timeline.unified_audit_events e WHERE {where} ORDER BY timestamp DESC"
    query = f"""
        SELECT value, count(*) FROM ({newest} LIMIT {EVENTS_FOR_VALUES}) e, LATERAL ({where.values(field)}) own
        WHERE length(value) <= {_MAX_VALUE} AND value ~ {pattern} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {limit}
    """
    return [FieldValue(**row) for row in await where.fetch(query)]
