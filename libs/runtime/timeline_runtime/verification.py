"""Verification of a stored chain, together with the witness."""

from timeline_chain.notes import BadNote
from timeline_contracts.answers import Verification
from timeline_runtime.context import Context
from timeline_runtime.witness import WitnessUnavailable
from timeline_store.log.history import contradiction, stored_checkpoint
from timeline_store.log.reader import LogReader
from timeline_store.log.verify import verify_log


async def verify_witnessed(
    ctx: Context,
    tenant: str,
    first: int | None = None,
    last: int | None = None,
    *,
    derived: bool = True,
    tallied: bool = False,
) -> Verification:
    """A fault in the chain itself is reported before one that only the witness shows."""
    try:
        witnessed, reached = (await ctx.witness.get(tenant)).checkpoint, True
    except WitnessUnavailable:
        witnessed, reached = None, False
    result = await verify_log(ctx.db, ctx.keyring.trusted, tenant, first, last, derived=derived, tallied=tallied)
    if witnessed is None:
        return result.model_copy(update={"witness": "none" if reached else "unavailable"})
    async with ctx.db.reading() as conn:
        log = LogReader(conn, tenant)
        try:
            stored = await stored_checkpoint(log, ctx.keyring.trusted)
        except BadNote:
            stored = None
        broken = await contradiction(log, stored, witnessed)
    result.witness, result.witnessed = "contradicts" if broken else "agrees", witnessed.size
    if broken and result.verified:
        result.verified, result.reason, result.broken_at = False, broken.reason, broken.sequence
        result.detail = broken.detail
    return result
