"""What the readers of the kinds of file are given, and what they give."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any, NamedTuple, TypeVar

from timeline_contracts.errors import Refusal
from timeline_formats.skips import Skip

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Options:
    """What the user has said of the files."""

    format: str | None = None
    content_ids: bool = False
    """Even for records that have an id."""
    year: int | None = None
    zone: tzinfo | None = None
    time_format: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """Of a CSV file, by the field that each holds."""
    module: str | None = None


class Read(NamedTuple):
    place: str
    """Where in its file, such as "line 7"."""
    outcome: dict[str, Any] | Skip | Refusal
    content: Any = None
    """What an id is made from, if the event has none. Otherwise that is the event itself."""


def attempt(convert: Callable[[Any], _Result], record: Any) -> _Result | Refusal:
    """A record may be the `Refusal` that says why it could not be parsed."""
    try:
        return record if isinstance(record, Refusal) else convert(record)
    except RecursionError:
        return Refusal(400, "event_too_deep", "The record nests too deeply.")
    except Refusal as refusal:
        return refusal
