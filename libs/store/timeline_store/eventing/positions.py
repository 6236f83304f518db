"""How far a consumer has read, and its inbox. Write both in the transaction that holds the effect."""

from collections.abc import Mapping
from typing import NamedTuple

from timeline_store.database import Connection

ANOMALY, DISPOSITIONS, VERIFICATION, RETENTION = "anomaly", "dispositions", "verification", "retention"
EVERYONE = ""
"""The tenant of a position or a lease that is about the whole installation."""


class Position(NamedTuple):
    epoch: int = 0
    sequence: int = 0
    stall: str | None = None
    """Why it cannot go on."""


async def position_of(conn: Connection, consumer: str, tenant: str) -> Position:
    query = "SELECT epoch, sequence, stall FROM eventing.consumer_checkpoints WHERE consumer = $1 AND tenant_id = $2"
    return Position(*await conn.fetchrow(query, consumer, tenant) or ())


async def positions_of(conn: Connection, consumer: str) -> dict[str, Position]:
    query = "SELECT tenant_id, epoch, sequence, stall FROM eventing.consumer_checkpoints WHERE consumer = $1"
    return {tenant: Position(*rest) for tenant, *rest in await conn.fetch(query, consumer)}


async def move(conn: Connection, consumer: str, tenant: str, to: Position) -> None:
    query = """
        INSERT INTO eventing.consumer_checkpoints VALUES ($1, $2, $3, $4, $5) ON CONFLICT (consumer, tenant_id)
        DO UPDATE SET epoch = $3, sequence = $4, stall = $5, moved_at = now()
    """
    await conn.execute(query, consumer, tenant, *to)


async def seconds_since_move(conn: Connection, consumer: str, tenant: str) -> float | None:
    query = """SELECT extract(epoch FROM now() - moved_at)::float FROM eventing.consumer_checkpoints
               WHERE consumer = $1 AND tenant_id = $2"""
    seconds: float | None = await conn.fetchval(query, consumer, tenant)
    return seconds


async def admit(conn: Connection, consumer: str, tenant: str, epoch: int, results: Mapping[int, str]) -> None:
    """Note what became of each sequence. A second admission fails the transaction."""
    query = "INSERT INTO eventing.inbox SELECT $1, $2, $3, * FROM unnest($4::bigint[], $5::text[])"
    await conn.execute(query, consumer, tenant, epoch, list(results), list(results.values()))


async def behind_the_log(conn: Connection, consumer: str) -> list[str]:
    """The tenants whose chain has entries that this consumer has not read."""
    query = """
        SELECT h.tenant_id FROM timeline.audit_heads h
        LEFT JOIN eventing.consumer_checkpoints p ON p.consumer = $1 AND p.tenant_id = h.tenant_id
        CROSS JOIN LATERAL (SELECT epoch, sequence_number FROM timeline.audit_chain c WHERE c.tenant_id = h.tenant_id
                            ORDER BY sequence_number DESC LIMIT 1) last
        WHERE last.sequence_number > coalesce(p.sequence, 0) OR last.epoch <> p.epoch
        ORDER BY p.moved_at NULLS FIRST
    """
    return [row[0] for row in await conn.fetch(query, consumer)]
