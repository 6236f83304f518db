"""A posted log as events, within the limits of one request. These are pure functions, so a worker can run them."""

import io
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from timeline_contracts import jsontext
from timeline_contracts.connectors.sources import LogPreview
from timeline_contracts.errors import Refusal
from timeline_contracts.events import read_event
from timeline_contracts.jsontext import encode_well_formed
from timeline_contracts.limits import Limits
from timeline_contracts.times import now
from timeline_formats.hosts.log import Programs
from timeline_formats.hosts.sshd import Logins, Named
from timeline_formats.pipeline import Mapped, Piece, Refused, map_item
from timeline_formats.readers.archives import may_expand
from timeline_formats.readers.previews import SHOWN_BYTES, SHOWN_EVENTS, as_stored, needs_of, with_field_names
from timeline_formats.readers.reading import Options, attempt
from timeline_formats.readers.streams import EventReader, Item, PassedOver, Stream
from timeline_formats.skips import Skip

_SKIPS_PER_EVENT = 20  # Most lines of a system log are no events, so they have a limit of their own.
_GROWTH = 4  # Events may be this many times the largest body, because an event repeats parts of its record.
# A preview checks enough records to meet a fault that most have, and reads on past the many lines that are no events.
_CHECKED_RECORDS, _READ_RECORDS = 200, 50_000
_SHOWN_PROBLEMS = 3


class MappedLog(NamedTuple):
    records: dict[int, Mapped | Refused]
    """They are numbered from 0 among all the body's records, the skipped ones too."""
    skipped: int
    waiting: dict[str, Named]
    """The SSH connections whose end may come in the next piece of the log, by process."""
    processes: set[str]
    """The processes of all its SSH connections, any of which may have begun in an earlier piece."""


def work_of(body: bytes, limits: Limits) -> int:
    """Estimate the cost of mapping the body, as the size of a batch of events that takes as long.

    A small body can hold very many events if it is compressed, or has a line such as "message repeated 900 times".
    """
    return limits.max_batch_bytes if may_expand(body) or b"repeated" in body.lower() else 8 * len(body)


def map_log(
    body: bytes, options: Options, position: str | None, limits: Limits, earlier: Mapping[str, Named] | None = None
) -> MappedLog:
    """Map every record, or raise the `Refusal` that is about all of the body.

    `position` is that of the whole body, and `earlier` has connections that were `waiting` after the pieces before it.
    """
    logins, piece = Logins(earlier or {}), Piece()
    records: dict[int, Mapped | Refused] = {}
    size, skipped, is_readable = 0, 0, False
    for number, item in enumerate(_read_body(body, options, limits, logins=logins)):
        if isinstance(item.outcome, Skip):
            skipped += 1
        elif isinstance(item.outcome, Refusal) and item.outcome.error_code == "archive_too_large":
            raise Refusal(413, "batch_too_large", f"{item.outcome.detail} See TIMELINE_MAX_BATCH_BYTES.")
        else:
            at = item.position or (f"{position} {item.place}" if item.has_content_id and position else None)
            records[number] = map_item(item._replace(place=_place_in_body(item), position=at), options, piece)
            size += len(records[number].text)
            is_readable |= item.record is not None
        if len(records) > limits.max_batch_events or skipped > limits.max_batch_events * _SKIPS_PER_EVENT:
            detail = f"The log has over {limits.max_batch_events:,} events, or {_SKIPS_PER_EVENT} times as many other"
            raise Refusal(413, "batch_too_large", f"{detail} records (TIMELINE_MAX_BATCH_EVENTS).")
        if size > limits.max_batch_bytes * _GROWTH:
            raise Refusal(413, "batch_too_large", f"The events are over {_GROWTH} times TIMELINE_MAX_BATCH_BYTES.")
    refusals = [record.refusal for record in records.values() if isinstance(record, Refused)]
    holds_no_log = {refusal.error_code for refusal in refusals} == {"unknown_format"}
    if refusals and not is_readable and (len(records) == 1 or holds_no_log):
        raise refusals[0]
    return MappedLog(records, skipped, logins.waiting(), logins.met)


def preview_log(body: bytes, options: Options, tenant: str, limits: Limits) -> LogPreview:
    """Show the body's first events as they would be stored, and which options reading it still needs."""

    def checked(event: dict[str, Any]) -> dict[str, Any]:
        sent = jsontext.parse(encode_well_formed(event))
        return as_stored(read_event(sent, tenant, limits, now(), None, options.redaction))

    notes: list[str] = []
    events, refusals, problems = [], [], []
    items = islice(_read_body(body, options, limits, notes.append), _READ_RECORDS)
    for item in islice((item for item in items if not isinstance(item.outcome, Skip)), _CHECKED_RECORDS):
        if isinstance(result := attempt(checked, item.outcome), Refusal):
            refusals.append(result)
            problems.append(": ".join(filter(None, [_place_in_body(item), with_field_names(result.detail)])))
        elif len(encode_well_formed(result)) <= SHOWN_BYTES:
            events.append(result)
    needs = needs_of(refusals, notes, len(events))
    return LogPreview(events=events[:SHOWN_EVENTS], problems=problems[:_SHOWN_PROBLEMS], **dict(needs))


def _read_body(
    body: bytes,
    options: Options,
    limits: Limits,
    say: Callable[[str], None] = lambda text: None,
    logins: Logins | None = None,
) -> Iterator[Item]:
    """Give an item for each record, and one for each file of an archive that is no log."""
    files: list[PassedOver] = []
    reader = EventReader(options, say, limits.max_batch_bytes, Programs(logins), files.append)
    yield from reader.read(Stream("body", io.BytesIO(body), any_ratio=True))
    for file in files:
        if file.name.rpartition("/")[2].startswith("."):  # Such as those that macOS adds to a zip.
            yield Item(file.name, Skip("hidden file"))
        elif not file.is_understood:
            yield Item(file.name, Refusal(400, "unknown_format", f"The file is {file.reason}."))


def _place_in_body(item: Item) -> str:
    return item.place.removeprefix("body").lstrip(",/ ")
