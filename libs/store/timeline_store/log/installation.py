"""Questions about the logs of all tenants at once, for the workers' schedules and the operator."""

from collections.abc import Sequence

from timeline_store.database import Connection

TABLES_WITH_EVENTS = ("timeline.unified_audit_events", "timeline.audit_tallies", "timeline.audit_catalog")
"""The log's tables that can hold personal data. The tallies and the catalog repeat fields of the header."""
TABLES_WITH_HASHES = ("timeline.audit_chain", "timeline.audit_heads")
"""Its other tables, which hold only times, digests and checkpoints."""


async def list_tenants(conn: Connection) -> list[str]:
    """List the tenants that have a head, even an empty one."""
    return [row[0] for row in await conn.fetch("SELECT tenant_id FROM timeline.audit_heads ORDER BY tenant_id")]


async def has_head(conn: Connection, tenant: str) -> bool:
    return await conn.fetchrow("SELECT FROM timeline.audit_heads WHERE tenant_id = $1", tenant) is not None


async def sample_checkpoints(conn: Connection) -> list[str]:
    """Return up to a thousand tenants' checkpoints, unchecked, which is enough to tell which keys are in use."""
    query = "SELECT checkpoint FROM timeline.audit_heads WHERE checkpoint <> '' LIMIT 1000"
    return [row[0] for row in await conn.fetch(query)]


async def head_links(conn: Connection) -> dict[str, str]:
    """Return the last link that each tenant's head holds, unchecked. An empty log has none."""
    query = "SELECT tenant_id, last_link FROM timeline.audit_heads WHERE checkpoint <> ''"
    return {row[0]: row[1] for row in await conn.fetch(query)}


async def log_ends(conn: Connection, tenants: Sequence[str] | None) -> dict[str, tuple[int, int]]:
    """Return what `LogReader.end` would for each of these tenants, or for each that has a head."""
    source = "timeline.audit_heads h" if tenants is None else "unnest($1::text[]) h (tenant_id)"
    query = f"""
        SELECT h.tenant_id, coalesce(epoch, 1), coalesce(sequence_number, 0) FROM {source} LEFT JOIN LATERAL (
            SELECT epoch, sequence_number FROM timeline.audit_chain WHERE tenant_id = h.tenant_id
            ORDER BY sequence_number DESC LIMIT 1
        ) last ON true
    """
    rows = await (conn.fetch(query) if tenants is None else conn.fetch(query, tenants))
    return {tenant: (epoch, sequence) for tenant, epoch, sequence in rows}


async def entry_ages(conn: Connection, tenants: Sequence[str], sequences: Sequence[int]) -> list[float | None]:
    """For each tenant and sequence, return the seconds since the first entry from there on arrived, if there is one."""
    query = """
        SELECT (SELECT (extract(epoch FROM now()) - extract(epoch FROM received_at))::float FROM timeline.audit_chain
                WHERE tenant_id = asked.tenant AND sequence_number >= asked.sequence ORDER BY sequence_number LIMIT 1)
        FROM unnest($1::text[], $2::bigint[]) WITH ORDINALITY asked (tenant, sequence, place) ORDER BY place
    """
    return [row[0] for row in await conn.fetch(query, tenants, sequences)]


async def oldest_log_age(conn: Connection) -> float | None:
    """Return the seconds since the first entry of any tenant arrived."""
    query = """SELECT extract(epoch FROM now() - min(received_at))::float FROM timeline.audit_heads
               JOIN timeline.audit_chain USING (tenant_id) WHERE sequence_number = 1"""
    age: float | None = await conn.fetchval(query)
    return age
