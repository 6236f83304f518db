"""Fenced leases, timed by the database's clock."""

from typing import NamedTuple

from timeline_store.database import Connection

_UNTIL = "clock_timestamp() + make_interval(secs => $3)"
_ACQUIRE = f"""
    INSERT INTO eventing.leases AS held SELECT $1, $2, nextval('eventing.fences'), {_UNTIL}
    WHERE NOT EXISTS (SELECT FROM eventing.leases WHERE name = $1 AND tenant_id = $2 AND expires_at > clock_timestamp())
    ON CONFLICT (name, tenant_id) DO UPDATE SET fence = excluded.fence, expires_at = excluded.expires_at
    WHERE held.expires_at <= clock_timestamp() RETURNING fence
"""


class LeaseLost(Exception):
    """Another worker has taken over. Drop the work; it is theirs now."""


class Lease(NamedTuple):
    name: str
    tenant: str
    seconds: float
    fence: int

    async def hold(self, conn: Connection) -> None:
        """Renew it, and keep anyone from taking it until this transaction ends."""
        query = f"UPDATE eventing.leases SET expires_at = {_UNTIL} WHERE name = $1 AND tenant_id = $2 AND fence = $4"
        if await conn.execute(query, *self) == "UPDATE 0":
            raise LeaseLost

    async def release(self, conn: Connection) -> None:
        query = "DELETE FROM eventing.leases WHERE name = $1 AND tenant_id = $2 AND fence = $3"
        await conn.execute(query, self.name, self.tenant, self.fence)


async def acquire(conn: Connection, name: str, tenant: str, seconds: float) -> Lease | None:
    fence = await conn.fetchval(_ACQUIRE, name, tenant, seconds)
    return None if fence is None else Lease(name, tenant, seconds, fence)
