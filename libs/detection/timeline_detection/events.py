"""An event as the rules see it."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from timeline_contracts.anomaly.events import *  # noqa: F403


class Reading(NamedTuple):
    """What is read of events besides their header and identity."""

    search_text: bool = False
    content_of: frozenset[str] = frozenset()
    """The modules whose events' content is read, where `*` stands for any text."""

    @classmethod
    def of(cls, needs: Collection[str], modules: Collection[str] = ()) -> "Reading":
        """Read what `matcher.needs` names, of these modules or else of all."""
        return cls("search_text" in needs, frozenset((modules or ["*"]) if "content" in needs else ()))

    @classmethod
    def union(cls, readings: Iterable["Reading"]) -> "Reading":
        distinct = set(readings)
        modules = frozenset(module for reading in distinct for module in reading.content_of)
        return cls(any(reading.search_text for reading in distinct), modules)


HEADERS, WITH_CONTENT = Reading(), Reading.of(["content"])
