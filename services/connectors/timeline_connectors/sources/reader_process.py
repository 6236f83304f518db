"""The program that turns documents into drafts, so that the worker's event loop parses nothing.

It takes a `Job` and then the bytes of each of its documents, which it keeps in nameless temporary files. It answers
with `Batch`es, and then None. The pipe holds only a little, so it reads no faster than the worker commits, and memory
stays flat. Each message is a pickle after its length. It ends when its input does.
"""

import pickle
import signal
import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, NamedTuple, cast

from timeline_contracts import jsontext
from timeline_contracts.batches import parsed
from timeline_contracts.errors import Refusal
from timeline_contracts.events import read_event
from timeline_contracts.former_ids import Ids, without_former_id
from timeline_contracts.limits import MIB, Limits
from timeline_contracts.times import now
from timeline_formats.readers.reading import Options, attempt
from timeline_formats.readers.streams import EventReader, Item, PassedOver, Stream
from timeline_formats.skips import Skip
from timeline_formats.sources.records import FAULTS_OF_AN_ID
from timeline_runtime.writing.drafting import Origin, checked_growth, drafts_of, encoded, kept_record
from timeline_store.log.drafts import Draft

LENGTH = struct.Struct("!Q")
_BATCH_BYTES = 2 * MIB
_REFUSED_BYTES = 4096
_MOST_REFUSED = 1000  # Of one document. A large file of something else must not bury the other dead letters.


class Part(NamedTuple):
    """What the reader is told of one document."""

    name: str
    written_at: datetime | None
    """If given, it tells the year of times that have none, in place of the option."""
    history_before: datetime | None
    """Events before this time are history. None means that none is."""


class Job(NamedTuple):
    origin: Origin
    """Its `history` is the name for those events that are history."""
    parts: list[Part]
    options: Options
    since: datetime | None
    limits: Limits


class Drafted(NamedTuple):
    place: str
    draft: Draft
    text: bytes
    """The event, for a dead letter if the log refuses it."""
    history: str | None
    spare_ids: Ids | None


class Refused(NamedTuple):
    place: str
    refusal: Refusal
    text: bytes
    is_event: bool = False
    """Whether `text` is the mapped event, and not the source's own record."""
    history: str | None = None


@dataclass
class Batch:
    drafted: list[Drafted] = field(default_factory=list)
    refused: list[Refused] = field(default_factory=list)
    passed_over: list[tuple[str, PassedOver]] = field(default_factory=list)
    """Each with the name of the document that it is, or is in."""
    notes: list[str] = field(default_factory=list)
    """What else `timeline import` would print, such as that times are read as UTC."""


def framed(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def batches(job: Job, files: Iterable[BinaryIO]) -> Iterator[Batch]:
    batch, size = Batch(), 0
    for part, file in zip(job.parts, files, strict=True):
        notes: list[str] = []
        passed_over: list[PassedOver] = []
        options = replace(job.options, year=None) if part.written_at else job.options
        # A reader remembers open SSH connections, so a shared one would make events depend on how objects are grouped.
        reader = EventReader(options, notes.append, pass_over=passed_over.append)
        for result in _results(job, part, reader.read(Stream(part.name, file, False, written_at=part.written_at))):
            if isinstance(result, Drafted):
                batch.drafted.append(result)
            else:
                batch.refused.append(result)
            size += len(result.text) + (result.draft.size if isinstance(result, Drafted) else _REFUSED_BYTES)
            if size >= _BATCH_BYTES:
                batch.notes += notes[:3]
                yield batch
                batch, size = Batch(), 0
        batch.notes += notes[:3]
        batch.passed_over += [(part.name, passed) for passed in passed_over]
    yield batch


def _results(job: Job, part: Part, items: Iterator[Item]) -> Iterator[Drafted | Refused]:
    refused, place = 0, ""
    for item in items:
        if isinstance(item.outcome, Skip) or (result := _result(job, part, item)) is None:
            continue
        refused += isinstance(result, Refused)
        if isinstance(result, Drafted) or refused <= _MOST_REFUSED:
            yield result
        else:
            place = place or item.place
    if place:
        detail = f"From here on, {refused - _MOST_REFUSED:,} more records were refused, and have no dead letters."
        yield Refused(place, Refusal(400, "too_many_refused", detail), b"")


def _result(job: Job, part: Part, item: Item) -> Drafted | Refused | None:
    """Check a record's event as ingest does. None means that it is from before `since`."""
    text, history = attempt(encoded, item.outcome), job.origin.history if part.history_before else None
    if isinstance(text, Refusal):
        return Refused(item.place, text, kept_record(item.record, job.options), history=history)
    try:
        event = read_event(parsed(text), job.origin.tenant, job.limits, now(), None, job.origin.redaction)
        if job.since and event.timestamp < job.since:
            return None
        checked_growth(event)
    except Refusal as refusal:
        if refusal.error_code in FAULTS_OF_AN_ID and isinstance(item.outcome, dict) and (ids := item.spare_ids()):
            return _result(job, part, item._replace(outcome=item.outcome | ids, has_content_id=True))
        return Refused(item.place, refusal, without_former_id(text), is_event=True, history=history)
    if part.history_before and event.timestamp >= part.history_before:
        history = None
    [draft] = drafts_of([event], job.origin._replace(history=history), job.limits)
    return Drafted(item.place, draft, without_former_id(text), history, item.spare_ids())


def under_spare_ids(taken: Iterable[Drafted], origin: Origin, limits: Limits) -> Batch:
    """Draft events again, each under its spare id. They are rare, so the worker does this itself."""
    batch = Batch()
    for old in taken:
        sent = encoded(jsontext.parse(old.text) | old.spare_ids)
        text = without_former_id(sent)
        try:
            event = read_event(parsed(sent), origin.tenant, limits, now(), None, origin.redaction)
        except Refusal as refusal:
            batch.refused.append(Refused(old.place, refusal, text, True, old.history))
        else:
            [draft] = drafts_of([event], origin._replace(history=old.history), limits)
            batch.drafted.append(Drafted(old.place, draft, text, old.history, None))
    return batch


def _receive(pipe: BinaryIO) -> Any:
    (length,) = LENGTH.unpack(pipe.read(LENGTH.size))
    return pickle.loads(pipe.read(length))


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # A terminal's Ctrl-C is for the worker, which then ends this.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    receive, answers = partial(_receive, sys.stdin.buffer), sys.stdout.buffer
    with suppress(struct.error, pickle.UnpicklingError, EOFError):
        while True:
            job = receive()
            with ExitStack() as stack:
                files = [cast(BinaryIO, stack.enter_context(SpooledTemporaryFile(MIB))) for _ in job.parts]
                for file in files:
                    for piece in iter(receive, None):
                        file.write(piece)
                    file.seek(0)
                for batch in batches(job, files):
                    answers.write(framed(batch))
                    answers.flush()
            answers.write(framed(None))
            answers.flush()
