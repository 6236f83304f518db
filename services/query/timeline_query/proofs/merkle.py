"""Inclusion and consistency proofs, from the stored subtree hashes. It is for the caller to check them."""

import base64
from hashlib import sha256
from typing import Literal

from pydantic import Field

from timeline_chain.checkpoints import Checkpoint
from timeline_chain.keys import Keyring
from timeline_chain.notes import BadNote
from timeline_chain.records import Resume, in_ranges, read_details
from timeline_contracts.answers import Consistency, HashedLayers, Inclusion, RowCheck
from timeline_contracts.errors import Refusal
from timeline_contracts.names import SYSTEM_MODULE
from timeline_contracts.scopes import TO_READ
from timeline_contracts.wire import Sequence, Wire
from timeline_query.events.listing import find_event
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_store.database import Database
from timeline_store.integrity.intact import verify_entry
from timeline_store.log.entries import StoredEntry
from timeline_store.log.history import stored_checkpoint
from timeline_store.log.reader import LogReader

routes = Routes("/api/v1/audit", for_limited_callers=True)


class InclusionQuery(Wire):
    check_rows: bool = False
    """Also verify the entry's stored rows, which hold more than the hashed bytes, and answer with `rows`."""


class ConsistencyQuery(Wire):
    old: Sequence = Field(alias="from")
    """The size of the earlier tree."""
    new: Sequence | None = Field(None, alias="to")
    """The size of the later one; by default that of the newest checkpoint."""


def _texts(proof: list[bytes]) -> list[str]:
    return [base64.b64encode(digest).decode() for digest in proof]


async def valid_checkpoint(keyring: Keyring, log: LogReader) -> Checkpoint:
    """Return the newest checkpoint, and refuse the request if there is none or its signature is wrong."""
    try:
        checkpoint = await stored_checkpoint(log, keyring.trusted)
    except BadNote as error:
        raise Refusal(409, "chain_broken", f"The tenant's signed head fails its check: {error}.") from None
    if checkpoint is None:
        raise Refusal(404, "log_empty", "The tenant has no checkpoint.")
    return checkpoint


@routes.add("GET", "/events/{id}/proof", TO_READ, {200: Inclusion})
async def inclusion(call: Call, db: Database, keyring: Keyring, id: str, query: InclusionQuery) -> Inclusion:
    """The proof that an event, even a purged one, is in the log, with the bytes that were hashed."""
    async with db.reading() as conn:
        log = call.reader(conn)
        sequence, checkpoint = await find_event(log, id), await valid_checkpoint(keyring, log)
        if not 1 <= sequence <= checkpoint.size:
            raise Refusal(409, "chain_broken", f"The signed checkpoint does not cover entry {sequence}.")
        stored = (await log.page(sequence, sequence))[0]
        answer = await _inclusion(log, checkpoint, stored, ["identity", "content"] if log.withholds(stored) else [])
        if log.access.is_limited:
            records = await _records_about(log, stored, checkpoint)
            answer.records = [await _inclusion(log, checkpoint, record, ["identity"]) for record in records]
    answer.rows = await _check_rows(db, keyring, call.tenant, sequence) if query.check_rows else None
    return answer


async def _inclusion(
    log: LogReader, checkpoint: Checkpoint, stored: StoredEntry, withheld: list[Literal["identity", "content"]]
) -> Inclusion:
    entry = stored.hashed()
    shown = (name for name in HashedLayers.model_fields if name not in withheld)
    layers = {name: layer.decode() for name in shown if (layer := getattr(entry, name)) is not None}
    return Inclusion(
        sequence=stored.sequence,
        content_hash=sha256(entry.link).hexdigest(),
        checkpoint=checkpoint.note,
        proof=_texts(await log.inclusion_proof(stored.sequence, checkpoint.size)),
        layers=HashedLayers(**layers),
        withheld=withheld,
    )


async def _records_about(log: LogReader, stored: StoredEntry, checkpoint: Checkpoint) -> list[StoredEntry]:
    """Return the records that erased a layer of this entry, or that say that no checkpoint had covered it."""
    sequences = {by for by in (stored.identity_removed_by, stored.content_removed_by) if by is not None}
    if (stored.epoch or 0) < checkpoint.epoch:
        sequences.update(await log.records("resume", after=stored.sequence))

    def names_it(record: StoredEntry) -> bool:
        details = read_details(record.action or "", (record.content or "").encode())
        if details is None or record.module != SYSTEM_MODULE or not 1 <= record.sequence <= checkpoint.size:
            return False
        return in_ranges(stored.sequence, details.unattested if isinstance(details, Resume) else details.ranges)

    return [record async for page in log.pages_of(sequences) for record in page if names_it(record)]


async def _check_rows(db: Database, keyring: Keyring, tenant: str, sequence: int) -> RowCheck:
    found = await verify_entry(db, keyring.trusted, tenant, sequence)
    return RowCheck(verified=found.verified, broken_at=found.broken_at, reason=found.reason, detail=found.detail)


@routes.add("GET", "/chain/consistency", TO_READ, {200: Consistency})
async def consistency(call: Call, db: Database, keyring: Keyring, query: ConsistencyQuery) -> Consistency:
    """The proof that the tree of `to` entries starts with that of `from`."""
    async with db.reading() as conn:
        log = call.reader(conn)
        checkpoint = await valid_checkpoint(keyring, log)
        new = query.new or checkpoint.size
        if (asked := max(query.old, new)) > checkpoint.size:
            raise Refusal(400, "sequence_beyond_head", f"The log has {checkpoint.size} entries, not {asked}.")
        if query.old > new:
            raise Refusal(400, "invalid_parameter", "from is after to.")
        return Consistency(proof=_texts(await log.consistency_proof(query.old, new)), checkpoint=checkpoint.note)
