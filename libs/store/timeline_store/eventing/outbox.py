"""Messages that commit with their cause, and are sent afterwards."""

from contextvars import ContextVar
from typing import NamedTuple

from timeline_store.database import Connection

TRACE_PARENT: ContextVar[str | None] = ContextVar("trace_parent", default=None)
"""The current span. A message that is enqueued during it goes on with its trace."""


class Outgoing(NamedTuple):
    tenant: str
    subject: str
    message_id: str
    trace_parent: str | None = None


async def enqueue(conn: Connection, topic: str, message: Outgoing) -> None:
    query = """INSERT INTO eventing.outbox (topic, tenant_id, subject, message_id, trace_parent)
               VALUES ($1, $2, $3, $4, $5)"""
    await conn.execute(query, topic, *message._replace(trace_parent=TRACE_PARENT.get()))


async def take(conn: Connection, topic: str) -> Outgoing | None:
    """The oldest that no other replica has. It counts as sent if this transaction commits."""
    query = """
        UPDATE eventing.outbox SET sent_at = clock_timestamp() WHERE position = (
            SELECT position FROM eventing.outbox WHERE topic = $1 AND sent_at IS NULL
            ORDER BY position LIMIT 1 FOR UPDATE SKIP LOCKED
        ) RETURNING tenant_id, subject, message_id, trace_parent
    """
    row = await conn.fetchrow(query, topic)
    return Outgoing(*row) if row else None
