"""The first events of a posted log, and what must still be said about it. A worker can run this."""

from itertools import islice
from typing import Any

from timeline_contracts.batches import parsed
from timeline_contracts.connectors.previews import LogPreview
from timeline_contracts.errors import Refusal
from timeline_contracts.events import read_event
from timeline_contracts.limits import Limits
from timeline_contracts.times import now
from timeline_formats.readers.previews import SHOWN_BYTES, SHOWN_EVENTS, as_stored, needs_of, with_field_names
from timeline_formats.readers.reading import Options, attempt
from timeline_formats.skips import Skip
from timeline_ingest.audit.mapping import place_in_body, read_body
from timeline_runtime.writing.drafting import encoded

# Enough to meet a fault that most records have, behind the many lines of a system log that are no events.
_CHECKED_RECORDS, _READ_RECORDS = 200, 50_000
_SHOWN_PROBLEMS = 3


def preview_log(body: bytes, options: Options, tenant: str, limits: Limits) -> LogPreview:
    def checked(event: dict[str, Any]) -> dict[str, Any]:
        return as_stored(read_event(parsed(encoded(event)), tenant, limits, now(), None, options.redaction))

    notes: list[str] = []
    events, refusals, problems = [], [], []
    items = islice(read_body(body, options, limits, notes.append), _READ_RECORDS)
    for item in islice((item for item in items if not isinstance(item.outcome, Skip)), _CHECKED_RECORDS):
        if isinstance(result := attempt(checked, item.outcome), Refusal):
            refusals.append(result)
            problems.append(": ".join(filter(None, [place_in_body(item), with_field_names(result.detail)])))
        elif len(encoded(result)) <= SHOWN_BYTES:
            events.append(result)
    return LogPreview(
        events=events[:SHOWN_EVENTS],
        problems=problems[:_SHOWN_PROBLEMS],
        **dict(needs_of(refusals, notes, len(events))),
    )
