"""The wrappers in which clouds, consoles and shippers deliver records. Any source's record may be in any of them."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from timeline_contracts import jsontext
from timeline_contracts.errors import Refusal
from timeline_contracts.times import parse_time
from timeline_formats.hosts import journal
from timeline_formats.hosts.syslog import BLANKS, parse_line, written_line
from timeline_formats.readers.reading import Record, Row, TextLine, attempt
from timeline_formats.skips import Skip
from timeline_formats.sources.members import as_object, as_text
from timeline_formats.sources.records import format_of

LISTS = ("Records", "records", "items", "Events", "events", "logEvents", "entries", "receivedMessages")
"""The members under which a list of records stands."""
_MAX_DEPTH = 8
# What else an empty page of records may have. With any other member, it is a record that has an empty list.
_OF_A_PAGE = re.compile(
    r"cursor|hasMore|total\w*|hints|kind|apiVersion|metadata|next\w*Token|searchedLogStreams", re.IGNORECASE
)


class Envelope(NamedTuple):
    content: str
    """The member that holds the record, as an object or as text. `a.b` is a member of a member."""
    marks: tuple[str, ...] = ()
    """It is this envelope only if it has one of these members too."""
    is_base64: bool = False


_ENVELOPES = (
    Envelope("CloudTrailEvent"),  # aws cloudtrail lookup-events
    Envelope("detail", ("detail-type",)),  # EventBridge
    Envelope("@message"),  # CloudWatch Logs Insights
    Envelope("properties.log", ("category",)),  # Azure Monitor
    Envelope("log_s"),  # Azure Log Analytics
    Envelope("data.events", ("eventTypeVersion",)),  # An Okta event hook
    Envelope("message.data", ("subscription", "ackId"), is_base64=True),  # Google Cloud Pub/Sub, pushed or pulled
    Envelope("message", ("timestamp", "@timestamp", "offset", "source_type")),  # CloudWatch Logs, Vector, Filebeat
    Envelope("log", ("date", "offset", "time", "timestamp")),  # Fluent Bit
    *map(Envelope, LISTS),
)
# Where an envelope says which of two equal lines it holds, and when it was taken.
_POSITIONS = ("offset", "eventId", "id", "__CURSOR")
_TIMES = ("timestamp", "@timestamp", "date", "time")
# What Vector, Fluent Bit, syslog-ng and rsyslog call the parts of a syslog line that they have taken apart.
_PROGRAMS, _HOSTS, _PIDS = ("appname", "ident", "program", "programname"), ("hostname", "host"), ("procid", "pid")
_BEGINS_AS_JSON = re.compile(r"(?:\[\s*)?\{")


def unwrapped(record: Record, depth: int = 0) -> Iterator[Record]:
    """The records inside, or the record itself if it is no envelope."""
    value = record.value
    if not isinstance(value, dict) or isinstance(value, Row) or format_of(value):
        yield record
    elif journal.recognises(value):
        inside = _inside(record, value)
        yield inside._replace(value=attempt(lambda entry: TextLine(journal.to_line(entry, inside.read_at)), value))
    elif _is_parsed_line(value):
        yield _joined(_inside(record, value))
    elif value.get("messageType") == "CONTROL_MESSAGE":
        yield record._replace(value=Skip("CloudWatch Logs control message"))
    elif (content := _content(value)) is None or (content == [] and not _is_a_page(value)):
        yield record
    elif depth == _MAX_DEPTH:
        yield record._replace(value=Refusal(400, "event_too_deep", f"The record is in over {_MAX_DEPTH} envelopes."))
    elif isinstance(content, list):
        for number, element in enumerate(content, 1):
            yield from unwrapped(record._replace(place=f"{record.place}, item {number}", value=element), depth + 1)
    else:
        inner = attempt(_from_text, content) if isinstance(content, str) else content
        for element in inner if isinstance(inner, list) else [inner]:
            yield from unwrapped(_inside(record, value)._replace(value=element), depth + 1)


def _is_a_page(value: dict[str, Any]) -> bool:
    return all(name in LISTS or _OF_A_PAGE.fullmatch(name) for name in value)


def _is_parsed_line(value: dict[str, Any]) -> bool:
    if not (isinstance(value.get("message"), str) and _first(value, _PROGRAMS)):
        return False
    text = value["message"].strip(BLANKS)
    return not (_BEGINS_AS_JSON.match(text) or parse_line(text))


def _joined(record: Record) -> Record:
    """The syslog line whose parts the record holds."""
    if not record.read_at:
        detail = "The parsed syslog line has no `timestamp` or `date` in RFC 3339 or epoch seconds."
        return record._replace(value=Refusal(400, "invalid_timestamp", detail))
    host, program, pid = (_first(record.value, names) for names in (_HOSTS, _PROGRAMS, _PIDS))
    stamp = record.read_at.isoformat(timespec="microseconds")
    return record._replace(value=TextLine(written_line(stamp, host, program, pid, record.value["message"])))


def _first(value: dict[str, Any], names: tuple[str, ...]) -> str:
    return next(filter(None, (as_text(value.get(name)) for name in names)), "")


def _content(value: dict[str, Any]) -> dict[str, Any] | list[Any] | str | Refusal | None:
    for envelope in _ENVELOPES:
        outer, _, inner = envelope.content.partition(".")
        content = as_object(value.get(outer)).get(inner) if inner else value.get(outer)
        kinds = list if envelope.content in LISTS else dict | list | str
        if isinstance(content, kinds) and (not envelope.marks or not value.keys().isdisjoint(envelope.marks)):
            return _decoded(content) if envelope.is_base64 and isinstance(content, str) else content
    return None


def _decoded(text: str) -> str | Refusal:
    """Google's JSON allows either alphabet of base64, with or without padding."""
    try:
        return base64.b64decode(text.rstrip("=") + "=" * (-len(text.rstrip("=")) % 4), b"-_", validate=True).decode()
    except ValueError:
        return Refusal(400, "invalid_event", "The message's data is not UTF-8 text in base64.")


def _from_text(text: str) -> Any:
    text = text.strip(BLANKS)
    return jsontext.parse(text.encode(errors="surrogatepass")) if _BEGINS_AS_JSON.match(text) else TextLine(text)


def _inside(record: Record, envelope: dict[str, Any]) -> Record:
    """The record with what this envelope says of its position and time."""
    if position := _first(envelope, _POSITIONS):
        record = record._replace(position=position[:256])
    with suppress(ValueError):
        record = record._replace(read_at=parse_time(next(filter(None, map(envelope.get, _TIMES)), None)))
    return record
