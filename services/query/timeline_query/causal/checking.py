"""Checking that stored timeline events are still as intake, or a recorded removal, left them."""

from collections.abc import Sequence

from timeline_chain.keys import Keyring
from timeline_chain.records import Range, in_ranges
from timeline_contracts import jsontext
from timeline_contracts.errors import Refusal
from timeline_contracts.timeline_events import TimelineEvent
from timeline_query.exports.snapshot import Snapshot
from timeline_store.database import Database
from timeline_store.governance.timeline_removal import ACTIONS
from timeline_store.integrity.intact import intact_pages
from timeline_store.log.reader import LogReader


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
