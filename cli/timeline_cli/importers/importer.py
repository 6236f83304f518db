"""One import: records become events, events go in batches, and every record is accounted for."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, tzinfo
from functools import partial
from typing import Any, NamedTuple

from timeline_cli.importers.content_ids import ContentIds
from timeline_cli.importers.files import Files
from timeline_cli.importers.reading import Options, attempt
from timeline_cli.importers.sources import PassedOver, Source
from timeline_client.api import encode_event
from timeline_contracts.answers import BatchReceipt
from timeline_contracts.errors import Refusal
from timeline_contracts.limits import MIB
from timeline_contracts.times import format_time
from timeline_formats.native import in_one_spelling
from timeline_formats.skips import Skip
from timeline_formats.written_times import read_time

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
        self._options, self._files = options, Files(options, say)
        self._untimed = self._conflicts = 0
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
        if self._untimed:
            self._say(f"Without a timestamp, and so sent to get the time of their import: {self._untimed:,}.")
        if self._conflicts:
            self._say(
                f"With the id of a different event: {self._conflicts:,}. If the source's ids are not unique, "
                "--id content stores every record, once more where it is already stored under its own id."
            )

    def _events(self, source: Source, took: Callable[[int], None]) -> Iterator[_Waiting]:
        name, last = source.name, None
        try:
            with closing(ContentIds()) as ids:
                for last in self._files.read(source, took):
                    place, event = (
                        f"{name}, {last.place}",
                        attempt(partial(self._encoded, ids, last.content), last.outcome),
                    )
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

    def _encoded(self, ids: ContentIds, content: Any, event: dict[str, Any] | Skip) -> bytes | Skip:
        if isinstance(event, Skip):
            return event
        options, time = self._options, event.get("timestamp")

        def timed(zone: tzinfo) -> dict[str, Any]:
            return {} if time is None else {"timestamp": format_time(read_time(time, options.time_format, zone))}

        changes = timed(options.zone or UTC)
        if options.content_ids or "id" not in event:
            # The id stays when a file is saved with other spellings. Another --timezone is a conflict, not a copy.
            plain = event | (timed(UTC) if options.zone else changes)
            changes["id"] = ids.next_id(content or in_one_spelling(plain))
            if "id" in event:
                changes["originalId"] = event["id"]
        self._untimed += time is None
        return encode_event(event | changes)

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
        self._conflicts += error_code == "event_id_conflict" and not self._options.content_ids
        self._say(f"Rejected {place}: {detail} [{error_code}]")
