"""A posted log as events that are ready for the pipeline. It is a pure function of bytes, so a worker can run it."""

import hashlib
import io
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from timeline_contracts import jsontext
from timeline_contracts.errors import Refusal
from timeline_contracts.former_ids import Ids, changed_ids
from timeline_contracts.limits import Limits
from timeline_contracts.times import parse_time
from timeline_formats.hosts.findings import Earlier
from timeline_formats.hosts.log import Programs
from timeline_formats.hosts.sshd import Logins, Named
from timeline_formats.readers.archives import may_expand
from timeline_formats.readers.reading import Options, attempt
from timeline_formats.readers.streams import EventReader, Item, PassedOver, Stream
from timeline_formats.skips import Skip
from timeline_runtime.writing.drafting import encoded, kept_record

POSITION_FIELD = "logPosition"
"""Where an event has the digest of its position. Like any unknown field, it is stored under `details._extra`."""
_SKIPS_PER_EVENT = 20  # Most lines of a system log are no events, so they have a limit of their own.
_GROWTH = 4  # An event repeats parts of its record.


class Mapped(NamedTuple):
    """An event, and what is needed to store it just once."""

    text: bytes
    id: str
    time: datetime | None
    position: str | None
    """The digest of where its shipper says that it stands, if its id is from its content."""
    spare_ids: Ids | None
    """Its id if the other proves to be a different event's."""
    unless: Earlier | None


class Unmapped(NamedTuple):
    """A record that its mapping has refused."""

    refusal: Refusal
    text: bytes
    """The record without its secrets. Empty if it cannot be parsed, since they cannot then be found."""


class Posted(NamedTuple):
    number: int
    """Among all the body's records, from 0."""
    place: str
    record: Mapped | Unmapped


class MappedLog(NamedTuple):
    records: list[Posted]
    skipped: int
    waiting: dict[str, Named]
    """The SSH connections whose end may come in the next piece of the log, by process."""
    processes: set[str]
    """Those of all its SSH connections, any of which may have begun in an earlier piece."""


def work_of(body: bytes, limits: Limits) -> int:
    """What mapping the body may cost, as the size of a batch that takes as long."""
    return limits.max_batch_bytes if may_expand(body) or b"repeated" in body.lower() else 8 * len(body)


def read_body(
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


def map_log(
    body: bytes, options: Options, position: str | None, limits: Limits, earlier: Mapping[str, Named] | None = None
) -> MappedLog:
    """Map every record, or raise the `Refusal` that is about all of the body.

    `position` is that of the whole body, and `earlier` has connections that were `waiting` after the pieces before it.
    """
    logins = Logins(earlier or {})
    records: list[Posted] = []
    size, skipped, is_readable = 0, 0, False
    occurrences: Counter[tuple[str, str]] = Counter()
    for index, item in enumerate(read_body(body, options, limits, logins=logins)):
        if isinstance(item.outcome, Skip):
            skipped += 1
        elif isinstance(item.outcome, Refusal) and item.outcome.error_code == "archive_too_large":
            raise Refusal(413, "batch_too_large", f"{item.outcome.detail} See TIMELINE_MAX_BATCH_BYTES.")
        else:
            if item.has_content_id and position and not item.position:
                item = item._replace(position=f"{position} {item.place}")
            record = _mapped_or_not(item, options, occurrences)
            records.append(Posted(index, place_in_body(item), record))
            size += len(record.text)
            is_readable |= item.record is not None
        if len(records) > limits.max_batch_events or skipped > limits.max_batch_events * _SKIPS_PER_EVENT:
            detail = f"The log has over {limits.max_batch_events:,} events, or {_SKIPS_PER_EVENT} times as many other"
            raise Refusal(413, "batch_too_large", f"{detail} records (TIMELINE_MAX_BATCH_EVENTS).")
        if size > limits.max_batch_bytes * _GROWTH:
            raise Refusal(413, "batch_too_large", f"The events are over {_GROWTH} times TIMELINE_MAX_BATCH_BYTES.")
    refusals = [posted.record.refusal for posted in records if isinstance(posted.record, Unmapped)]
    holds_no_log = {refusal.error_code for refusal in refusals} == {"unknown_format"}
    if refusals and not is_readable and (len(records) == 1 or holds_no_log):
        raise refusals[0]
    return MappedLog(records, skipped, logins.waiting(), logins.met)


def place_in_body(item: Item) -> str:
    return item.place.removeprefix("body").lstrip(",/ ")


def _mapped_or_not(item: Item, options: Options, occurrences: Counter[tuple[str, str]]) -> Mapped | Unmapped:
    mapped = attempt(lambda event: _mapped(event, item, occurrences), item.outcome)
    return (
        Unmapped(mapped.with_traceback(None), kept_record(item.record, options))
        if isinstance(mapped, Refusal)
        else mapped
    )


def _mapped(event: dict[str, Any], item: Item, occurrences: Counter[tuple[str, str]]) -> Mapped:
    position = _digest(item.position.encode(errors="replace"))[:16] if item.position else None

    def numbered(event_id: str) -> str:
        """The first of equal lines gets the id that an import of the whole file gives it, whichever that is."""
        line = event_id.rpartition("-")[0], position or ""
        occurrences[line] += 1
        return f"{line[0]}-{occurrences[line]}"

    if position:
        event = event | changed_ids(event, numbered) | {POSITION_FIELD: position}
    spare_ids = changed_ids(event, lambda event_id: f"{event_id}-{position}") if position else item.spare_ids()
    time = parse_time(event["timestamp"]) if item.unless else None
    return Mapped(encoded(event), str(event["id"]), time, position, spare_ids, item.unless)


def renamed(text: bytes, ids: Ids) -> bytes:
    """The event under another id. Of two members with one name the last counts, so it need not be parsed."""
    return b"%b,%b" % (text[:-1], jsontext.encode(ids)[1:])


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
