"""Opening the next epoch, after a head has failed its check or the database was restored."""

from collections.abc import Iterable
from contextlib import suppress

import msgspec

from timeline_chain.checkpoints import Checkpoint, open_checkpoint
from timeline_chain.heads import Head
from timeline_chain.keys import Keyring
from timeline_chain.notes import BadNote
from timeline_chain.records import Resume, system_event
from timeline_contracts.errors import Refusal
from timeline_store.database import Connection
from timeline_store.log.append import LockedLog, lock_head
from timeline_store.log.reader import LogReader
from timeline_store.log.rows import to_entry


async def resume(
    conn: Connection, keyring: Keyring, tenant: str, reason: str, by: str, held: Iterable[Checkpoint] = ()
) -> tuple[LockedLog, Resume]:
    """Go on from the last stored link with a `resume` record. It repairs nothing: a changed entry still fails.

    `held` are this tenant's checkpoints from outside the database. The newest one that the stored log extends
    attests the entries up to it.
    """
    stored = await lock_head(conn, tenant)
    checkpoints = set(held)
    if stored:
        with suppress(BadNote):
            checkpoints.add(open_checkpoint(stored.checkpoint, keyring.trusted, tenant))
    log = LogReader(conn, tenant)
    tip = await _stored_tip(log)
    if not (tip.size or stored or checkpoints):
        raise Refusal(404, "tenant_not_found", f"The tenant {tenant} has no log to resume.")

    root = tip.frontier.root()
    extended = {one for one in checkpoints if await log.extends(one.size, one.root, tip.size, root)}
    last_trusted = max(extended, key=lambda one: one.size, default=None)
    attested = last_trusted.size if last_trusted else 0
    record = Resume(
        unattested=[(attested + 1, tip.size)] if attested < tip.size else [],
        last_trusted=last_trusted.note if last_trusted else None,
        abandoned=[one.note for one in sorted(checkpoints - extended)],
    )
    tip.epoch = max([tip.epoch, *(one.epoch for one in checkpoints)]) + 1
    locked = LockedLog(conn, keyring, tip)
    await locked.record(system_event("resume", record, by=by, note=reason))
    return locked, record


async def _stored_tip(log: LogReader) -> Head:
    size = await log.last_link()
    if size < 1:
        return Head(log.tenant)
    try:
        return Head.after(to_entry((await log.page(size, size))[0]).link, await log.frontier(size - 1))
    except msgspec.DecodeError as error:
        detail = f"The last link, {size}, is malformed ({error}). Restore or delete its row, then resume."
        raise Refusal(409, "chain_broken", detail) from None
