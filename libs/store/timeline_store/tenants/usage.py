"""What each tenant has used, by the minute, summed over all replicas."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, fields

from timeline_contracts.tenants import USAGE_MINUTES
from timeline_store.database import Connection
from timeline_store.log.installation import has_head


@dataclass(slots=True)
class Used:
    """One tenant's counts. `TenantUsage` says what each means."""

    requests: int = 0
    refusals: int = 0
    events: int = 0
    received_bytes: int = 0
    sent_bytes: int = 0
    database_seconds: float = 0
    parsing_seconds: float = 0


RESOURCES = [field.name for field in fields(Used)]

_ADD = f"""
    INSERT INTO timeline.tenant_usage AS old (minute, tenant_id, {", ".join(RESOURCES)})
    VALUES (date_trunc('minute', now()), $1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (minute, tenant_id)
    DO UPDATE SET {", ".join(f"{name} = old.{name} + excluded.{name}" for name in RESOURCES)}
"""
_EXPIRE = f"""
    DELETE FROM timeline.tenant_usage WHERE (minute, tenant_id) IN (
        SELECT minute, tenant_id FROM timeline.tenant_usage
        WHERE minute < now() - interval '{USAGE_MINUTES + 1} minutes' FOR UPDATE SKIP LOCKED
    )
"""
_SUMS = ", ".join(f"sum({field.name})::{'bigint' if field.type is int else 'float8'}" for field in fields(Used))
_SINCE = f"""
    SELECT tenant_id, {_SUMS} FROM timeline.tenant_usage
    WHERE minute >= date_trunc('minute', now()) - make_interval(mins => $1) GROUP BY tenant_id
"""


async def add(conn: Connection, counted: Mapping[str, Used]) -> None:
    """Add to this minute's counts, and delete those that are too old. The fixed order keeps replicas from deadlock."""
    await conn.executemany(_ADD, [(tenant, *astuple(counted[tenant])) for tenant in sorted(counted)])
    await conn.execute(_EXPIRE)


async def recent(conn: Connection, minutes: int) -> dict[str, Used]:
    """Sum each tenant's counts of this minute and of so many before it."""
    return {tenant: Used(*amounts) for tenant, *amounts in await conn.fetch(_SINCE, minutes)}


async def is_known(conn: Connection, tenant: str) -> bool:
    """Say whether the tenant has an audit log, or has used anything in the last day."""
    query = "SELECT EXISTS (SELECT FROM timeline.tenant_usage WHERE tenant_id = $1)"
    return await has_head(conn, tenant) or bool(await conn.fetchval(query, tenant))
