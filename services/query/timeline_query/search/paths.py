"""The paths that a tenant's events have, taken from a bounded sample of them. No table lists them."""

import asyncio
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from timeline_search import fields
from timeline_search.fields import Field
from timeline_search.filters import NOT_SYSTEM
from timeline_search.tree import Predicate
from timeline_store.log.entries import members
from timeline_store.log.questions import SORTS
from timeline_store.log.reader import LogReader

# The bounds of the sample, which is read and parsed while somebody types.
_NEWEST_EVENTS, _SAMPLE_BYTES = 300, 1024 * 1024
_MAX_NAME = 300  # Nobody picks a longer path from a list.


async def sampled_paths(log: LogReader, predicate: Predicate) -> list[str]:
    """Return the names of paths in the newest events that match, commonest first.

    Where nothing narrows the events, the newest of each action are looked at too, because paths differ by action.
    """
    newest, _ = await log.select(predicate, SORTS["-time"], _NEWEST_EVENTS, max_bytes=_SAMPLE_BYTES)
    layers = [stored.content for stored in newest if not log.withholds(stored)]
    if predicate == NOT_SYSTEM and not log.access.is_limited:
        layers += await log.contents_by_action(_SAMPLE_BYTES)
    return await asyncio.to_thread(_path_names, layers)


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
