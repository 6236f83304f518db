"""What a form needs in order to show a file's first events, and to ask for the options that reading it takes."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from timeline_contracts.connectors.sources import Need, Needs
from timeline_contracts.errors import Refusal
from timeline_contracts.events import Event
from timeline_contracts.times import format_time
from timeline_formats.readers.reading import ZONE_ASSUMED
from timeline_formats.sources.members import present

SHOWN_EVENTS, SHOWN_BYTES = 5, 100_000
"""A preview shows so many events, and none that is larger than this."""
_OPTION = re.compile(r"(?<![\w-])--(year|timezone|time-format|map|module|format)\b")


def needs_of(refusals: Iterable[Refusal], notes: Collection[str], events: int) -> Needs:
    """Gather the options that the refusals ask for, and the time zone if UTC was assumed. `events` were read well."""
    needs: list[Need] = []
    columns: list[str] = []
    for refusal in refusals:
        needs += refusal.extra.get("needs", ())
        columns = columns or refusal.extra.get("columns", [])
    if needs.count("timeFormat") <= events:  # A few faulty times among sound ones are no other spelling.
        needs = [need for need in needs if need != "timeFormat"]
    if ZONE_ASSUMED in notes:
        needs.append("timezone")
    return Needs(needs=list(dict.fromkeys(needs)), columns=columns)


def with_field_names(message: str) -> str:
    """Name the options in a reader's message as a request or a source does: `timeFormat` for `--time-format`."""
    return _OPTION.sub(lambda option: f"`{option[1].replace('-f', 'F')}`", message)


def as_stored(event: Event) -> dict[str, Any]:
    """Show a checked event as the API would show its entry."""
    content = dict(event.content)
    return present(
        id=event.id,
        timestamp=format_time(event.timestamp),
        module=event.module,
        action=event.action,
        severity=event.severity,
        outcome=event.outcome,
        actor=present(id=event.actor_id, type=event.actor_type, **event.identity),
        resource=present(type=event.resource_type, id=event.resource_id, name=content.pop("resourceName", None)),
        correlationId=event.correlation_id,
        parentEventId=event.parent_event_id,
        tags=event.tags,
        dataClassification=event.classification,
        **content,
    )
