"""Asking the log whether an import is still going on."""

from timeline_chain.entries import canonical
from timeline_store.log.reader import LogReader


async def has_entries_of(log: LogReader, import_name: str, after: int) -> bool:
    """Say whether an entry after this sequence was sent as history under this name. It reads all their headers."""
    member = canonical({"history": import_name}).decode().strip("{}")
    query = """SELECT EXISTS (SELECT FROM timeline.unified_audit_events
                              WHERE tenant_id = $1 AND sequence_number > $2 AND strpos(provenance, $3) > 0)"""
    return bool(await log.conn.fetchval(query, log.tenant, after, member))
