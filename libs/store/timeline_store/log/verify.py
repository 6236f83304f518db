"""Verification of a stored chain: a page at a time, against the checkpoint that was newest when it began."""

from collections.abc import Mapping, Sequence

import asyncpg

from timeline_chain.checkpoints import Checkpoint, open_checkpoint
from timeline_chain.entries import Entry
from timeline_chain.heads import Head, StoredHead
from timeline_chain.keys import VerifierKey
from timeline_chain.merkle import Frontier
from timeline_chain.notes import BadNote
from timeline_chain.records import Erase, Purge, Removal
from timeline_chain.verifier import Broken, Checked, Reason, Walk, check_layers
from timeline_contracts.answers import Verification
from timeline_contracts.errors import Refusal
from timeline_store.database import Database
from timeline_store.log.reader import LogReader
from timeline_store.log.removals import first_undone, genuine_removals
from timeline_store.log.rows import to_entry
from timeline_store.log.search_texts import due_search_text

_FIRST_OUTSIDE = " UNION ALL ".join(
    f"(SELECT sequence_number, {event_id} FROM timeline.{table} WHERE tenant_id = $1 AND {outside}"
    " ORDER BY sequence_number LIMIT 1)"
    for table, event_id in (("unified_audit_events", "id"), ("audit_chain", "NULL"))
    for outside in ("sequence_number < 1", "sequence_number > $2")
)


async def verify_log(
    db: Database,
    trusted: Sequence[VerifierKey],
    tenant: str,
    first: int | None = None,
    last: int | None = None,
    *,
    derived: bool = True,
) -> Verification:
    """Check entries `first` to `last`, by default all. `derived` adds the check of their search texts."""
    run = _Run(db, trusted, tenant, derived)
    try:
        await run.verify(first, last)
        broken = run.stale_search_text
    except Broken as error:
        broken = error
    return Verification(
        verified=broken is None,
        checked=run.walk.checked,
        purged=run.walk.purged,
        erased=run.walk.erased,
        broken_at=broken.sequence if broken else None,
        broken_event_id=broken.event_id if broken else None,
        reason=broken.reason if broken else None,
        detail=broken.detail if broken else None,
        checkpoint=run.checkpoint.note if run.checkpoint else None,
        discontinuities=run.walk.discontinuities,
    )


class _Run:
    def __init__(self, db: Database, trusted: Sequence[VerifierKey], tenant: str, derived: bool) -> None:
        self._db, self._trusted, self._tenant, self._derived = db, trusted, tenant, derived
        self.walk = Walk(tenant, Frontier())
        self.checkpoint: Checkpoint | None = None
        self.stale_search_text: Broken | None = None
        """Reported only if the chain itself is whole."""

    async def verify(self, first: int | None, last: int | None) -> None:
        async with self._db.reading() as conn:
            log = LogReader(conn, self._tenant)
            stored, last_link = await log.head(), await log.last_link()
            self.checkpoint = self._open(stored, last_link)
            size = self.checkpoint.size if self.checkpoint else 0
            outside = await conn.fetchrow(f"{_FIRST_OUTSIDE} ORDER BY 1, 2 LIMIT 1", self._tenant, size)
            if (asked := max(first or 0, last or 0)) > size and not outside:
                raise Refusal(400, "sequence_beyond_head", f"The log has {size} entries, so no entry {asked}.")
            self.walk = Walk(self._tenant, await log.frontier(min((first or 1) - 1, size)))
        end = min(last or size, size)
        if self.checkpoint and stored:
            while self.walk.next_sequence <= end:
                await self._page(self.checkpoint, end, last_link)
            await self._check_root(self.checkpoint)
        if outside and (last is None or last > size):
            detail = f"Entry {outside[0]} is in the database, but the signed checkpoint covers only 1 to {size}."
            raise Broken(Reason.ENTRY_ADDED, outside[0], detail, outside[1])
        if stored:
            try:
                Head.open(self._tenant, stored, self._trusted)
            except BadNote as error:
                raise _bad_head(size, error) from None

    def _open(self, stored: StoredHead | None, last_link: int) -> Checkpoint | None:
        if stored is None and not last_link:
            return None
        try:
            if stored is None:
                raise BadNote("it is gone")
            return open_checkpoint(stored.checkpoint, self._trusted, self._tenant)
        except BadNote as error:
            raise _bad_head(last_link or None, error) from None

    async def _page(self, checkpoint: Checkpoint, end: int, last_link: int) -> None:
        async with self._db.reading() as conn:
            log, first = LogReader(conn, self._tenant), self.walk.next_sequence
            rows = await log.page(first, end, search_text=self._derived)
            if not rows and first > last_link:
                detail = f"The log ends at entry {last_link}, but its signed checkpoint covers {checkpoint.size}."
                raise Broken(Reason.TAIL_CUT, first, detail)
            if not rows:
                raise Broken(Reason.ENTRY_MISSING, first, f"Entry {first} is missing.")
            entries = [to_entry(row) for row in rows]
            removers = {by for entry in entries for by in entry.removers()}
            removals = await genuine_removals(log, self._trusted, checkpoint, removers)
            for row, entry in zip(rows, entries, strict=True):
                record = self._step(row, entry, removals).record
                if isinstance(record, Purge | Erase) and (undone := await first_undone(log, record)):
                    detail = f"Entry {undone} has a layer again that entry {row['sequence']} removed."
                    raise Broken(Reason.REMOVAL_UNDONE, undone, detail)

    def _step(self, row: asyncpg.Record, entry: Entry, removals: Mapping[int, Removal]) -> Checked:
        sequence, event_id = row["sequence"], row["id"]
        if sequence > self.walk.next_sequence:
            raise Broken(Reason.ENTRY_MISSING, self.walk.next_sequence, f"Entry {self.walk.next_sequence} is missing.")
        checked = check_row(row, entry)
        if self.walk.step(entry, checked, removals) != row["subtrees"]:
            detail = f"The subtree hashes stored with entry {sequence} are not those of the entries up to it."
            raise Broken(Reason.TREE_CHANGED, sequence, detail, event_id)
        if self._derived and checked.header and due_search_text(entry, checked.header) != row["search_text"]:
            detail = f"Entry {sequence} is intact, but searches may miss it. Run `timeline chain reindex`."
            self.stale_search_text, self._derived = (
                Broken(Reason.SEARCH_TEXT_CHANGED, sequence, detail, event_id),
                False,
            )
        return checked

    async def _check_root(self, checkpoint: Checkpoint) -> None:
        tree = self.walk.frontier
        async with self._db.reading() as conn:
            if not await LogReader(conn, self._tenant).extends(
                tree.size, tree.root(), checkpoint.size, checkpoint.root
            ):
                detail = f"The stored hashes do not give the signed root: entry {tree.size} or another was rewritten."
                raise Broken(Reason.ROOT_MISMATCH, tree.size, detail)


def check_row(row: asyncpg.Record, entry: Entry) -> Checked:
    """`check_layers`, and that the columns which repeat a hashed value agree with it."""
    sequence = row["sequence"]
    checked = check_layers(entry, sequence)
    if checked.content_hash != row["content_hash"]:
        what = "its link is not the one that was hashed"
    elif row["has_event"] and not row["agrees"]:
        what = "its time or classification is not that of its link"
    else:
        return checked
    raise Broken(Reason.ENTRY_CHANGED, sequence, f"Entry {sequence}: {what}.", row["id"])


def _bad_head(sequence: int | None, error: BadNote) -> Broken:
    return Broken(Reason.BAD_SIGNATURE, sequence, f"The tenant's signed head fails its check: {error}.")
