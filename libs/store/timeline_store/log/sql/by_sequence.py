"""Entries and links by their sequences or their ids, whoever reads."""

from timeline_store.log.entries import StoredEntry
from timeline_store.log.sql.columns import ENTRY_BYTES, ENTRY_COLUMNS, time_text
from timeline_store.log.sql.where import Scope
from timeline_store.pages import page_query

# Written as a range, the lookup can use only the index on both columns, whatever the statistics say.
BY_ID_DIGEST = "(c.id_digest, c.tenant_id) >= ({digest}, $1) AND (c.id_digest, c.tenant_id) <= ({digest}, $1)"
_LINK_COLUMNS = f"""c.id_digest, c.sequence_number, c.content_hash, {time_text("c.timestamp")} AS time, c.epoch,
                    {time_text("c.received_at")} AS received_at"""
LINKS_OF = f"""
    SELECT c.* FROM unnest($2::bytea[]) AS wanted (digest), LATERAL (
        SELECT {_LINK_COLUMNS} FROM timeline.audit_chain c WHERE {BY_ID_DIGEST.format(digest="wanted.digest")} LIMIT 1
    ) c
"""
LINKS_AT = f"""SELECT {_LINK_COLUMNS} FROM timeline.audit_chain c
                WHERE tenant_id = $1 AND sequence_number = ANY($2::bigint[]) ORDER BY sequence_number"""
FIRST_OUTSIDE = " UNION ALL ".join(
    f"(SELECT sequence_number, {event_id} FROM timeline.{table} WHERE tenant_id = $1 AND {outside}"
    " ORDER BY sequence_number LIMIT 1)"
    for table, event_id in (("unified_audit_events", "id"), ("audit_chain", "NULL"))
    for outside in ("sequence_number < 1", "sequence_number > $2", "sequence_number IS NULL")
)
SYSTEM_CHAIN = """
    WITH RECURSIVE back (sequence) AS (
        SELECT $2::bigint WHERE $2::bigint > $3
        UNION ALL
        SELECT c.previous_system FROM back
        JOIN timeline.audit_chain c ON c.tenant_id = $1 AND c.sequence_number = back.sequence
        WHERE c.previous_system > $3 AND c.previous_system < back.sequence
    ) SELECT sequence FROM back
"""


async def entries(scope: Scope, which: str, *arguments: object, search_text: bool = False) -> list[StoredEntry]:
    """Read a page of the entries whose sequences pass the test `which`, by a plan that needs no statistics.

    The planner takes a tenant that the statistics lack to have one row. It would then read all its events by time, and
    compare each with each link. So the tenant is hidden from it in a subquery, and the join is a full one, which it can
    only hash or merge. `IS NOT NULL` would let it make that a left join again.
    """
    wanted = f"tenant_id = (SELECT $1::text) AND sequence_number {which}"
    rows = f"""
        SELECT {ENTRY_COLUMNS}, c.content_hash, c.subtrees,
               (e.timestamp, e.classification) IS NOT DISTINCT FROM (c.timestamp, c.classification) AS agrees
               {", e.search_text" if search_text else ""}
        FROM (SELECT * FROM timeline.audit_chain WHERE {wanted}) c
        FULL JOIN (SELECT * FROM timeline.unified_audit_events WHERE {wanted}) e
               ON e.sequence_number = c.sequence_number
        WHERE num_nulls(c.sequence_number) = 0
    """
    page = await scope.conn.fetch(page_query(rows, order="sequence", size=ENTRY_BYTES), scope.tenant, *arguments)
    return [StoredEntry(*row[:-1]) for row in page]  # The last column is the page's running size.
