"""What the rules remember between events: a cell for each subject and bucket of event time."""

from collections import defaultdict
from typing import Any, NamedTuple

KEPT_DAYS = 30
"""A cell is forgotten this many days after its newest event was received."""

Subject = tuple[str | None, ...]
"""What a cell is about, such as an actor, or one rule's group. Stored cells are found by a digest of it."""
TENANT: Subject = ("tenant",)
BY_ADDRESS = "address"
"""Begins a subject that holds an address, or another value that can be erased. Its cell is a list of marks."""


def of_actor(actor_id: str) -> Subject:
    return "actor", actor_id


class Summary(NamedTuple):
    """What was worked out from a subject's counts in a span of hours. It is not stored."""

    first_hour: int
    end_hour: int
    value: Any


class RuleState:
    """One tenant's cells in memory. Whoever changes a cell adds its subject and bucket to `changed`."""

    def __init__(self) -> None:
        self.of: defaultdict[Subject, dict[int, Any]] = defaultdict(dict)
        self.changed: set[tuple[Subject, int]] = set()
        self.summaries: dict[Subject, Summary] = {}
