"""System records: the entries in which the log accounts for what was done to it."""

import uuid
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal

import msgspec

from timeline_chain.entries import Link
from timeline_contracts import jsontext, names
from timeline_contracts.events import Event
from timeline_contracts.times import now

Range = tuple[int, int]
"""The first and the last sequence."""

# A cutoff is compared as text, which is right only in the log's one spelling of a time.
_LogTime = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{4}(-[0-9]{2}){2}T[0-9]{2}(:[0-9]{2}){2}\.[0-9]{6}Z\Z")]
_MAX_ID_BYTES = 2048


def to_ranges(sequences: Iterable[int]) -> list[Range]:
    return merge_ranges((sequence, sequence) for sequence in sequences)


def merge_ranges(ranges: Iterable[Range]) -> list[Range]:
    merged: list[Range] = []
    for first, last in sorted(ranges):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(last, merged[-1][1])
        else:
            merged.append((first, last))
    return merged


def _well_ordered(ranges: Sequence[Range]) -> bool:
    return all(1 <= first <= last < 2**53 for first, last in ranges) and all(a[1] < b[0] for a, b in pairwise(ranges))


def in_ranges(sequence: int, ranges: Sequence[Range]) -> bool:
    """Tell whether the sequence is in one of `ranges`, which are sorted and do not overlap."""
    index = bisect_right(ranges, sequence, key=lambda bounds: bounds[0])
    return index > 0 and sequence <= ranges[index - 1][1]


def sequences_of(ranges: Iterable[Range]) -> Iterator[int]:
    return (sequence for first, last in ranges for sequence in range(first, last + 1))


class Purge(msgspec.Struct, rename="camel"):
    ranges: list[Range]
    classification: Annotated[str, msgspec.Meta(pattern=r"^[a-z_]+\Z")]
    days: int
    count_from: Literal["received", "event"]
    cutoff: _LogTime

    def authorises(self, link: Link, layer: str) -> bool:
        time = link.received_at if self.count_from == "received" else link.timestamp
        return (
            link.classification == self.classification != names.SYSTEM_CLASSIFICATION
            and time < self.cutoff
            and in_ranges(link.sequence, self.ranges)
        )


class Erase(msgspec.Struct):
    ranges: list[Range]
    layers: list[Literal["identity", "content"]]

    def authorises(self, link: Link, layer: str) -> bool:
        system_content = layer == "content" and link.classification == names.SYSTEM_CLASSIFICATION
        return layer in self.layers and not system_content and in_ranges(link.sequence, self.ranges)


class Resume(msgspec.Struct, rename="camel", omit_defaults=True):
    unattested: list[Range]
    last_trusted: str | None = None
    abandoned: list[str] = []
    """Valid checkpoints that the log no longer extends: the evidence of what was lost."""


Removal = Purge | Erase
_DETAILS: dict[str, type[Purge | Erase | Resume]] = {"purge": Purge, "erase": Erase, "resume": Resume}


def read_details(action: str, content: bytes) -> Purge | Erase | Resume | None:
    """Parse the details of a system record that authorises something. Any other, or a malformed one, gives None."""
    try:
        kind = _DETAILS[action]
        record = msgspec.convert(msgspec.json.decode(content)["details"], kind)
    except (KeyError, TypeError, msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    return record if _well_ordered(record.unattested if isinstance(record, Resume) else record.ranges) else None


def _header_text(text: str | None) -> str | None:
    return names.header_value(jsontext.well_formed(text), _MAX_ID_BYTES) if text else None


def unless_address(subject: str | None) -> str | None:
    """Return a subject if it may be kept for good. Some providers use the e-mail address as a person's id."""
    return None if subject and "@" in subject else subject


def system_event(
    action: str,
    details: Any,
    *,
    by: str | None = None,
    note: str | None = None,
    resource: tuple[str, str] | None = None,
) -> Event:
    """Make a system record, ready to append.

    `details` can never be erased, so they hold no free text and nothing personal: that goes in `note`.
    `by` is who asked for it: the actor's id, or its `email` if it is an address. `resource` is a type and an id.
    """
    author = _header_text(by)
    personal = {"email": None if unless_address(author) else author, "note": jsontext.well_formed(note)}
    return Event(
        id=f"{names.SYSTEM_ID_PREFIX}{uuid.uuid4()}",
        timestamp=now(),
        module=names.SYSTEM_MODULE,
        action=action,
        classification=names.SYSTEM_CLASSIFICATION,
        actor_id=unless_address(author),
        resource_type=resource[0] if resource else None,
        resource_id=_header_text(resource[1]) if resource else None,
        identity={name: text for name, text in personal.items() if text},
        content={"details": jsontext.parse(jsontext.encode(details))},
    )
