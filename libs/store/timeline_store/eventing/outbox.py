"""Messages that commit with their cause, and are sent afterwards."""

from typing import NamedTuple

from timeline_store.database import Connection


class Outgoing(NamedTuple):
    tenant: str
    subject: str
    message_id: str


async def enqueue(conn: Connection, topic: str, message: Outgoing) -> None:
    query = "INSERT INTO eventing.outbox (topic, tenant_id, subject, message_id) VALUES ($1, $2, $3, $4)"
    await conn.execute(query, topic, *message)


async def take(conn: Connection, topic: str) -> Outgoing | None:
    """The oldest that no other replica has. It counts as sent if this transaction commits."""
    query = """
        UPDATE eventing.outbox SET sent_at = clock_timestamp() WHERE position = (
            SELECT position FROM eventing.outbox WHERE topic = $1 AND sent_at IS NULL
            ORDER BY position LIMIT 1 FOR UPDATE SKIP LOCKED
        ) RETURNING tenant_id, subject, message_id
    """
    row = await conn.fetchrow(query, topic)
    return Outgoing(*row) if row else None


async def unsent(conn: Connection) -> int:
    return int(await conn.fetchval("SELECT count(*) FROM eventing.outbox WHERE sent_at IS NULL"))
