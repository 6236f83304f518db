"""One import: records become events, events go in batches, and every record is accounted for."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from timeline_cli.importers.content_ids import ContentIds
from timeline_cli.importers.files import Files
from timeline_cli.importers.reading import Options, Read
from timeline_cli.importers.sources import PassedOver, Source
from timeline_client.api import encode_event
from timeline_contracts.answers import BatchReceipt
from timeline_contracts.errors import Refusal
from timeline_contracts.limits import MIB
from timeline_formats.skips import Skip

# Well within the server's defaults. Where it has been set lower, a batch is halved until it fits.
_BATCH_EVENTS, _BATCH_BYTES = 2000, 4 * MIB


@dataclass
class Tally:
    accepted: int = 0
    duplicates: int = 0
    rejected: int = 0
    skipped: int = 0


class _Waiting(NamedTuple):
    place: str
    event: bytes


class Importer:
    """`send` stores a batch; a `Refusal` from it that is not about size ends the import. `say` tells the user."""

    def __init__(
        self, send: Callable[[Sequence[bytes]], BatchReceipt], say: Callable[[str], None], options: Options
    ) -> None:
        self._send, self._say = send, say
        self._files = Files(options, say)
        self._waiting: list[_Waiting] = []
        self._waiting_bytes = 0
        self._skips: Counter[str] = Counter()
        self.tally = Tally()

    def read(self, source: Source, took: Callable[[int], None]) -> None:
        for one in self._events(source, took):
            if len(self._waiting) >= _BATCH_EVENTS or self._waiting_bytes + len(one.event) > _BATCH_BYTES:
                self._flush()
            self._waiting.append(one)
            self._waiting_bytes += len(one.event) + 1

    def finish(self) -> None:
        self._flush()
        for what, count in self._skips.items():
            self._say(f"Skipped {count:,}, not being events to import: {what}.")

    def _events(self, source: Source, took: Callable[[int], None]) -> Iterator[_Waiting]:
        name, last = source.name, None
        try:
            with closing(ContentIds()) as ids:
                for last in self._files.read(source, took):
                    place, event = f"{name}, {last.place}", _encoded(last, ids)
                    if isinstance(event, Refusal):
                        self._reject(place, event.error_code, event.detail)
                    elif isinstance(event, Skip):
                        self.tally.skipped += 1
                        self._skips[event.what] += 1
                    else:
                        yield _Waiting(place, event)
            if not last:
                self._say(f"{name} holds no records.")
        except PassedOver as why:
            self._say(f"Passed over {name}: {why}.")
        except Refusal as refusal:
            self._reject(f"{name}, after {last.place}" if last else name, refusal.error_code, refusal.detail)

    def _flush(self) -> None:
        if self._waiting:
            self._store(self._waiting)
        self._waiting, self._waiting_bytes = [], 0

    def _store(self, batch: list[_Waiting]) -> None:
        try:
            receipt = self._send([one.event for one in batch])
        except Refusal as refusal:
            if refusal.status != 413:
                raise
            if len(batch) == 1:
                self._reject(batch[0].place, refusal.error_code, refusal.detail)
                return
            self._store(batch[: len(batch) // 2])
            self._store(batch[len(batch) // 2 :])
            return
        self.tally.accepted += receipt.accepted
        self.tally.duplicates += receipt.duplicates
        for rejection in receipt.rejected:
            self._reject(batch[rejection.index].place, rejection.error_code, rejection.detail)

    def _reject(self, place: str, error_code: str, detail: str) -> None:
        self.tally.rejected += 1
        self._say(f"Rejected {place}: {detail} [{error_code}]")


def _encoded(read: Read, ids: ContentIds) -> bytes | Skip | Refusal:
    if not isinstance(event := read.outcome, dict):
        return event
    try:
        return encode_event(event if "id" in event else event | {"id": ids.next_id(read.content or event)})
    except RecursionError:
        return Refusal(400, "event_too_deep", "The record nests too deeply.")
