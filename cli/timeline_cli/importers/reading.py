"""What the readers of the kinds of file are given, and what they give."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any, NamedTuple

from timeline_contracts.errors import Refusal
from timeline_formats.skips import Skip

Outcome = dict[str, Any] | Skip | Refusal


@dataclass(frozen=True)
class Options:
    """What the user has said of the files."""

    year: int | None = None
    zone: tzinfo | None = None


class Read(NamedTuple):
    place: str
    """Where in its file, such as "line 7"."""
    outcome: Outcome
    content: Any = None
    """What an id is made from, if the event has none. Otherwise that is the event itself."""


def attempt(to_event: Callable[[Any], Outcome], record: Any) -> Outcome:
    """A record may be the `Refusal` that says why it could not be parsed."""
    try:
        return record if isinstance(record, Refusal) else to_event(record)
    except RecursionError:
        return Refusal(400, "event_too_deep", "The record nests too deeply.")
    except Refusal as refusal:
        return refusal
