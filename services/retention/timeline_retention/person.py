"""Whether a text names the person who is being erased. A value is found just as a search would find it."""

from collections.abc import Iterable, Mapping
from typing import Any

from timeline_contracts.terms import Needle, needle, search_text


class Marks:
    """Values to look for, however many."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._by_token: dict[str, dict[str, Needle]] = {}
        for value in values:
            self.add(value)

    def add(self, value: str) -> None:
        if found := needle(value):
            self._by_token.setdefault(max(found.tokens, key=len), {})[value] = found

    def values(self) -> list[str]:
        return [value for group in self._by_token.values() for value in group]

    def in_json(self, value: Any) -> bool:
        text = search_text((), {}, {"details": value})
        tokens = self._by_token.keys() & text.split(" ")
        return any(one.found_in(text) for token in tokens for one in self._by_token[token].values())


class Person:
    def __init__(self, actor_id: str, terms: Iterable[str]) -> None:
        self.actor_id = actor_id
        self.own = Marks(terms)
        """What counts in their own events: all of their identity."""
        self.named = Marks(terms)
        """Any name or e-mail of theirs."""
        self.telling = Marks(terms)
        """What counts in anyone's: `root`, a shared address or a common browser would blank too much."""
        self.certain = Marks(terms)
        """What no namesake has."""
        self._known: set[tuple[str, str]] = set()

    def learn(self, identity: Mapping[str, Any]) -> None:
        for field, value in identity.items():
            if field == "salt" or not isinstance(value, str) or (field, value) in self._known:
                continue
            self._known.add((field, value))
            is_email = field in ("name", "email") and "@" in value.strip("@")
            self.own.add(value)
            if field in ("name", "email"):
                self.named.add(value)
            if is_email or (field == "name" and len(value.split()) > 1):
                self.telling.add(value)
            if is_email:
                self.certain.add(value)


def values_of(layer: Mapping[str, Any]) -> list[Any]:
    """Without the salt and the members' own names, which a person may share."""
    return [value for key, value in layer.items() if key != "salt"]
