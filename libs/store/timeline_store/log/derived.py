"""Rebuilding what is derived from the entries: their search texts, the catalog and the tallies."""

from timeline_chain.verifier import Broken, Reason, check_layers
from timeline_contracts.errors import Refusal
from timeline_store.database import Database
from timeline_store.log import tallies
from timeline_store.log.append import lock_head, pin_partitions
from timeline_store.log.drafts import due_search_text
from timeline_store.log.reader import LogReader
from timeline_store.log.sql.writing import set_search_texts

_CATALOG = """
    INSERT INTO timeline.audit_catalog SELECT DISTINCT tenant_id, module, action FROM timeline.unified_audit_events
    WHERE tenant_id = $1 AND sequence_number BETWEEN $2 AND $3 ON CONFLICT DO NOTHING
"""


async def rebuild_derived(db: Database, tenant: str) -> int:
    """Mend search texts, catalog and tallies, and count the entries mended. Raises `Broken` at a changed entry."""
    async with db.reading() as conn:
        last = await LogReader(conn, tenant).last_link()
    if last < 1:
        raise Refusal(404, "tenant_not_found", f"The tenant {tenant} has no log.")
    mended, position = 0, 0
    while position < last:
        async with db.writing() as conn:
            await pin_partitions(conn, "ROW EXCLUSIVE")
            await lock_head(conn, tenant)  # So that no erasure falls between reading a layer and writing its terms.
            page = await LogReader(conn, tenant).page(position + 1, last, search_text=True)
            if not page:
                raise Broken(Reason.ENTRY_MISSING, position + 1, f"Entry {position + 1} is missing.")
            wrong = {}
            for stored in page:
                entry = stored.hashed()
                header = check_layers(entry, stored.sequence).header
                if header and (text := due_search_text(entry, header)) != stored.search_text:
                    wrong[stored.sequence] = text
            await set_search_texts(conn, tenant, wrong)
            await conn.execute(_CATALOG, tenant, position + 1, page[-1].sequence)
        mended, position = mended + len(wrong), page[-1].sequence
    async with db.writing() as conn:
        await tallies.forget(conn, tenant)
    return mended
