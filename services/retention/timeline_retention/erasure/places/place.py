"""What every place that holds personal data can do: find it, remove it and report it."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from timeline_contracts.governance import REASONS, Erasure, Reason, Remaining
from timeline_retention.erasure.search import Search

Key = int | str
"""Names an item of one place: a sequence, a position or an id."""

_SHOWN = 20


@dataclass
class Found:
    """What one look at a place found of the person."""

    removable: set[Any] = field(default_factory=set)
    held: set[Any] = field(default_factory=set)
    """The keys of the items that erasure removes, and of those that it removes when their holds end."""
    unsettled: bool = False
    """Something may still move to another place, or could not be searched, so this look cannot be the last."""
    kept: defaultdict[tuple[str, Reason], set[Key]] = field(default_factory=lambda: defaultdict(set))
    """The keys of the items that erasure leaves, by the field and the reason."""

    def keep(self, field_name: str, reason: Reason | None, key: Key) -> None:
        """Note that a field of this item stays. Without a reason, the field holds nothing of the person."""
        if reason:
            self.kept[field_name, reason].add(key)

    def every_key(self) -> set[Any]:
        return self.removable.union(self.held, *self.kept.values())

    def why(self, key: Key) -> list[str]:
        """Give the reasons for which an item is listed as remaining."""
        return sorted({reason for (_, reason), keys in self.kept.items() if key in keys})

    def remaining(self, search: Search) -> list[Remaining]:
        """Describe what stays. The answer is kept with the job, so an id that names the person is left out."""
        described = []
        for (name, reason), keys in sorted(self.kept.items()):
            sequences = sorted(key for key in keys if isinstance(key, int))[:_SHOWN]
            ids = sorted(key for key in keys if isinstance(key, str))[:_SHOWN]
            ids = [key for key in ids if not search.person.trace_in(key, "header")]
            described.append(
                Remaining(
                    field=name, count=len(keys), sequences=sequences, ids=ids, reason=reason, detail=REASONS[reason]
                )
            )
        return described


F = TypeVar("F", bound=Found)


class Place(ABC, Generic[F]):
    """A place where personal data lives. Places hold no state: one serves every search."""

    name: str
    """What answers and access reports call it."""
    tables: tuple[str, ...]
    """The tables that it accounts for. A temporal store is written `store:` and its name."""

    @abstractmethod
    async def find(self, search: Search, earlier: F | None) -> F:
        """Look for the person. `earlier` is the last look, if nothing has been learned of them since."""

    @abstractmethod
    async def remove(self, search: Search, found: F) -> int:
        """Remove what is removable and count it, and see to it that what is held goes later. A repeat is harmless.

        Each transaction passes `search.fence`.
        """

    @abstractmethod
    def report(self, search: Search, found: F) -> AsyncIterator[dict[str, Any]]:
        """Yield all that the place holds about the person, as JSON objects for their access report."""

    def summarise(self, search: Search, found: F, removed: int, answer: Erasure) -> None:
        """Put this place's figures into the answer, given the last look and how many items went, or would."""
        if removed:
            answer.elsewhere[self.name] = removed
