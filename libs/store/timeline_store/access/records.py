"""The system records of members and keys, which keep an e-mail address only where an erasure can remove it."""

from collections.abc import Collection
from typing import Any

from timeline_chain.records import system_event
from timeline_store.database import Connection
from timeline_store.eventing.temporal import Change
from timeline_store.log.append import LockedLog
from timeline_store.log.reader import LogReader

_FIRST_RECORDS = """
    SELECT min(record_sequence) FROM timeline.temporal_transactions
    WHERE correlation_id = ANY($3::text[]) AND store = $1 AND tenant_id = $2 GROUP BY correlation_id
"""


async def record_change(
    log: LockedLog, action: str, details: dict[str, Any], by: str | None, note: str | None, kind: str
) -> Change:
    """Append the record of a change to a member or a key. If `by` is an address, it is the actor's `email`."""
    event = system_event(action, details, by=by, note=note, resource=(kind, details["id"]))
    return Change(action, by, await log.record(event))


async def first_records(conn: Connection, tenant: str, store: str, ids: Collection[str]) -> dict[str, dict[str, Any]]:
    """Return the record that made each of these members or keys, as the API shows an event."""
    if not ids:
        return {}
    sequences = [row[0] for row in await conn.fetch(_FIRST_RECORDS, store, tenant, ids) if row[0]]
    pages = LogReader(conn, tenant).pages_of(sequences)
    return {stored.resource_id: stored.view() async for page in pages for stored in page if stored.resource_id}


def author_of(record: dict[str, Any] | None) -> str | None:
    """Return the address of whoever made one of `first_records`, if that is their subject."""
    email: str | None = (record or {}).get("actor", {}).get("email")
    return email
