"""Erased events that a restore from backup has lost. Their ids are free again, so each is erased as it returns."""

import msgspec

from timeline_chain.checkpoints import Checkpoint
from timeline_chain.keys import Keyring
from timeline_chain.records import Erase, Purge, sequences_of
from timeline_store.access.seals import is_sealed, seal
from timeline_store.governance.removal import WHOLE_ENTRY, erase_remaining
from timeline_store.log.append import LockedLog
from timeline_store.log.reader import LogReader
from timeline_store.log.removals import proven_entries

_EXPECTS_ANY = "SELECT EXISTS (SELECT FROM timeline.erased_ids WHERE tenant_id = $1)"
_EXPECT = "INSERT INTO timeline.erased_ids VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING"
_TAKE_RETURNED = """DELETE FROM timeline.erased_ids WHERE tenant_id = $1 AND id_digest = ANY($2::bytea[])
                    RETURNING id_digest, layer, job_id, seal"""


class ErasedIds(msgspec.Struct, rename="camel"):
    """The events from which one record removed these layers, by the digests that their links keep for good."""

    job_id: str
    layers: list[str]
    digests: list[bytes]


async def erased_by(log: LogReader, anchor: Checkpoint, record: Erase | Purge, job_id: str) -> ErasedIds:
    entries = proven_entries(log, anchor, list(sequences_of(record.ranges)))
    digests = [bytes.fromhex(entry.link.id_digest) async for entry in entries]
    return ErasedIds(job_id, [*record.layers] if isinstance(record, Erase) else [WHOLE_ENTRY], digests)


async def erase_now_or_on_return(log: LockedLog, keyring: Keyring, erased: ErasedIds) -> None:
    """Erase those of the events that the log has, at whatever sequence, and note the others for `erase_returned`."""
    assert log.tip.checkpoint
    sequences = [link.sequence for link in await log.links_of(erased.digests)]
    links = [entry.link async for entry in proven_entries(log, log.tip.checkpoint, sequences)]
    stored = {bytes.fromhex(link.id_digest): link.sequence for link in links}
    lost = [
        (digest, layer, erased.job_id) for digest in erased.digests for layer in erased.layers if digest not in stored
    ]
    rows = [(log.tenant, *facts, seal(keyring, "erased id", log.tenant, *facts)) for facts in lost]
    await log.conn.executemany(_EXPECT, rows)
    await erase_remaining(log, [(at, layer, erased.job_id) for at in stored.values() for layer in erased.layers])


async def erase_returned(log: LockedLog, keyring: Keyring, after: int) -> bool:
    """Erase the noted events among the entries after this one, and say whether the tenant had any noted at all."""
    if has_any := bool(await log.conn.fetchval(_EXPECTS_ANY, log.tenant)):
        appended = {link.id_digest: link.sequence for link in await log.links_at(range(after + 1, log.tip.size + 1))}
        returned = [
            (appended[digest], layer, job_id)
            for digest, layer, job_id, signature in await log.conn.fetch(_TAKE_RETURNED, log.tenant, list(appended))
            if is_sealed(keyring, signature, "erased id", log.tenant, digest, layer, job_id)
        ]
        await erase_remaining(log, returned)
    return has_any
