"""Stores a posted log's events once each, and keeps what is refused as dead letters."""

import hashlib
import uuid
from collections.abc import Iterable
from typing import NamedTuple

from timeline_contracts import subjects
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.former_ids import Ids, without_former_id
from timeline_contracts.times import now
from timeline_formats.sources.records import FAULTS_OF_AN_ID
from timeline_ingest.audit.mapping import Mapped, Posted, Unmapped, renamed
from timeline_ingest.audit.pipeline import AuditPipeline
from timeline_ingest.intake.pipeline import Arrival
from timeline_ingest.logs.pieces import already_counted, stored_positions
from timeline_runtime.writing.drafting import Origin
from timeline_store.database import Database
from timeline_store.intake import Message, bury
from timeline_store.log.append import ChainPlace
from timeline_store.outcomes import Stored

_Result = Stored[ChainPlace] | Refusal


class Outcome(NamedTuple):
    posted: Posted
    result: _Result


async def store_log(db: Database, pipeline: AuditPipeline, origin: Origin, records: list[Posted]) -> list[Outcome]:
    """Commit the events in order. A record that an earlier request has already counted has no outcome."""
    events = {posted.number: posted.record for posted in records if isinstance(posted.record, Mapped)}
    for number in await already_counted(db, origin.tenant, events):
        del events[number]

    async def store(texts: dict[int, bytes]) -> dict[int, _Result]:
        arrived = now()
        arrivals = (Arrival(text, arrived) for text in texts.values())
        stored = (
            await pipeline.store(origin.tenant, arrivals, origin.submitted_by, history=origin.history) if texts else []
        )
        return dict(zip(texts, stored, strict=True))

    results = await store({number: event.text for number, event in events.items()})
    taken = await _ids_of_other_events(db, origin.tenant, events, results)
    results |= await store({number: renamed(events[number].text, ids) for number, ids in taken.items()})
    results |= {posted.number: posted.record.refusal for posted in records if isinstance(posted.record, Unmapped)}
    return [Outcome(posted, results[posted.number]) for posted in records if posted.number in results]


async def _ids_of_other_events(
    db: Database, tenant: str, events: dict[int, Mapped], results: dict[int, _Result]
) -> dict[int, Ids]:
    """The spare ids of the events whose own is taken: by a different event, or by an equal line at another position."""
    repeated = {
        number: result.place.sequence
        for number, result in results.items()
        if isinstance(result, Stored) and result.duplicate and events[number].position
    }
    positions = await stored_positions(db, tenant, list(repeated.values()))

    def is_taken(number: int) -> bool:
        own, result = events[number].position, results[number]
        if isinstance(result, Refusal):
            return not own and result.error_code in FAULTS_OF_AN_ID
        return number in repeated and positions.get(repeated[number], own) != own

    return {number: event.spare_ids for number, event in events.items() if event.spare_ids and is_taken(number)}


async def bury_refused(db: Database, origin: Origin, format_name: str, outcomes: Iterable[Outcome]) -> None:
    """A shipper forgets whatever was answered with 202, so this is the only trace of a refused record.

    One that was mapped is kept as its event, which is what erasure and holds understand. Any other is kept under
    a subject that names its format, so that a retry goes through the mapping.
    """
    tenant, letters, arrived = origin.tenant, [], now()
    for posted, result in outcomes:
        if isinstance(refusal := result, Refusal):
            is_event, text = isinstance(posted.record, Mapped), without_former_id(posted.record.text)
            subject = subjects.audit_ingest(tenant) if is_event else subjects.unmapped_record(format_name, tenant)
            # The same for each retry of the request.
            name = f"{subject} {refusal.error_code} {hashlib.sha256(text).hexdigest() if text else posted.place!a}"
            if refusal.error_code == "unknown_format":  # Nothing else says which file it was.
                refusal = Refusal(refusal.status, refusal.error_code, f"{quoted(posted.place)}: {refusal.detail}")
            letter = Message(uuid.uuid5(uuid.NAMESPACE_URL, name), subject, arrived, text, origin.history)
            letters.append((letter, refusal))
    if letters:
        async with db.writing() as conn:
            await bury(conn, tenant, letters)
