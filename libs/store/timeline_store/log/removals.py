"""Following a `removedBy` to its record, and believing it only if a signed checkpoint covers it."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import suppress

from timeline_chain.checkpoints import Checkpoint, open_checkpoint
from timeline_chain.keys import VerifierKey
from timeline_chain.notes import BadNote
from timeline_chain.records import Erase, Purge, Removal
from timeline_chain.verifier import Broken, Checked, check_layers
from timeline_store.log.reader import LogReader


async def genuine_removals(
    log: LogReader, trusted: Sequence[VerifierKey], anchor: Checkpoint, sequences: Collection[int]
) -> dict[int, Removal]:
    """Return the `purge` and `erase` records among `sequences`, in the log that `anchor` signs or a later state of it.

    Call it in the snapshot that showed the layers missing: a removal commits with its record.
    """
    if max(sequences, default=0) > anchor.size:
        anchor = await newest_checkpoint(log, trusted, anchor)
    return {
        checked.link.sequence: checked.record
        async for checked in proven_entries(log, anchor, sequences)
        if isinstance(checked.record, Purge | Erase)
    }


async def proven_entries(log: LogReader, anchor: Checkpoint, sequences: Collection[int]) -> AsyncIterator[Checked]:
    """Yield the entries among `sequences` whose layers are intact, and which are in the tree that `anchor` signs."""
    async for page in log.pages_of(sequence for sequence in sequences if 1 <= sequence <= anchor.size):
        whole = {}
        for stored in page:
            with suppress(Broken):
                whole[stored.sequence] = check_layers(stored.hashed(), stored.sequence)
        hashes = {sequence: checked.content_hash for sequence, checked in whole.items()}
        for sequence in sorted(await log.included(hashes, anchor.size, anchor.root)):
            yield whole[sequence]


async def newest_checkpoint(log: LogReader, trusted: Sequence[VerifierKey], anchor: Checkpoint) -> Checkpoint:
    """Return the stored checkpoint if it is valid and extends `anchor`, or else `anchor`."""
    stored = await log.head()
    try:
        newest = open_checkpoint(stored.checkpoint if stored else "", trusted, log.tenant)
    except BadNote:
        return anchor
    return newest if await log.extends(anchor.size, anchor.root, newest.size, newest.root) else anchor
