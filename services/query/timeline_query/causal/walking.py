"""What replay and export share: their input, a correlation's events in bounded steps, and the check of each event."""

from collections.abc import AsyncIterator, Sequence

from timeline_chain.keys import Keyring
from timeline_chain.records import Range, in_ranges
from timeline_contracts import jsontext
from timeline_contracts.causal import HlcRange
from timeline_contracts.errors import Refusal
from timeline_contracts.timeline_events import TimelineEvent
from timeline_query.causal import events_sql
from timeline_query.exports.snapshot import Snapshot
from timeline_runtime.http.requests import Call
from timeline_runtime.settings import Settings
from timeline_runtime.work.jobs import Run
from timeline_store.causal.reader import TimelineReader, Where
from timeline_store.database import Database
from timeline_store.governance.timeline_removal import ACTIONS
from timeline_store.integrity.intact import intact_pages
from timeline_store.log.reader import LogReader

_PAGE = 1000


class Wanted(HlcRange):
    correlation_id: str


async def checked_input(call: Call, db: Database, settings: Settings, correlation_id: str, between: HlcRange) -> str:
    async with db.reading() as conn:
        timeline = await TimelineReader.open(conn, call.tenant)
        events_sql.of_correlation(timeline, correlation_id, settings, between)  # It refuses a range that is reversed.
        await events_sql.require_correlation(timeline, correlation_id, settings)
    return Wanted(correlation_id=correlation_id, from_hlc=between.from_hlc, to_hlc=between.to_hlc).model_dump_json()


class Walk:
    """A walk reads, in HLC order, the events of one correlation that were stored when it began."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.wanted = Wanted.model_validate_json(run.input)
        self.count = self._total = 0
        self._last: int | None = None

    @property
    def progress(self) -> float:
        return self.count / (self._total or 1)

    @property
    def is_whole(self) -> bool:
        """Say whether every event was read. If a new epoch of dispositions discarded some, begin again."""
        return self.count == self._total

    def _where(self, timeline: TimelineReader) -> Where:
        where = events_sql.of_correlation(timeline, self.wanted.correlation_id, self._run.settings, self.wanted)
        return where.add("position <= {}", self._last)

    async def pages(self) -> AsyncIterator[list[TimelineEvent]]:
        db, tenant, after, more = self._run.db, self._run.tenant, None, True
        async with db.reading() as conn:
            timeline = await TimelineReader.open(conn, tenant)
            self._total, self._last = await events_sql.extent(timeline, self._where(timeline))
        while more:
            async with db.reading() as conn:
                timeline = await TimelineReader.open(conn, tenant)
                events, more = await events_sql.in_hlc_order(timeline, self._where(timeline), _PAGE, after)
            if events:
                after, self.count = events_sql.key_of(events[-1]), self.count + len(events)
                yield events


async def recomputed(db: Database, keyring: Keyring, tenant: str, events: Sequence[TimelineEvent]) -> list[bytes]:
    """Derive each event's digest from what is stored. A removal counts only if a signed record covers it."""
    records = await _records(db, keyring, tenant, {event.removed_by for event in events if event.removed_by})

    def is_lawful(event: TimelineEvent) -> bool:
        if event.removed is None:
            return event.payload is not None
        action, positions = records.get(event.removed_by or 0, (None, []))
        return action == ACTIONS.get(event.removed) and in_ranges(event.position, positions)

    return [event.recomputed(tenant) + (b"" if is_lawful(event) else b"unrecorded") for event in events]


async def _records(
    db: Database, keyring: Keyring, tenant: str, sequences: set[int]
) -> dict[int, tuple[str, list[Range]]]:
    if not sequences:
        return {}
    async with db.reading() as conn:
        snapshot = await Snapshot.take(db, keyring, LogReader(conn, tenant))
    if snapshot.size and not snapshot.checkpoint:
        detail = "The audit log's head fails its check, so removals cannot be checked. Run `timeline verify`."
        raise Refusal(409, "chain_head_invalid", detail)
    records = {}
    if snapshot.checkpoint:
        within = (sequence for sequence in sequences if 0 < sequence <= snapshot.size)
        async for page in intact_pages(db, keyring.trusted, snapshot.checkpoint, within):
            for record in page.intact:
                if (
                    record.link.classification == "system"
                    and record.header.action in ACTIONS.values()
                    and record.entry.content
                ):
                    positions = jsontext.parse(record.entry.content)["details"]["positions"]
                    records[record.link.sequence] = record.header.action, list(map(tuple, positions))
    return records
