"""Messages that commit with their cause, and are sent afterwards."""

from collections.abc import Sequence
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


class HeldBack(NamedTuple):
    """The tenants whose messages wait, except those whose subject ends in `but_for`."""

    tenants: Sequence[str] = ()
    but_for: str = ""


async def enqueue(conn: Connection, topic: str, *messages: Outgoing) -> None:
    query = """INSERT INTO eventing.outbox (topic, trace_parent, tenant_id, subject, message_id)
               SELECT $1, $2, * FROM unnest($3::text[], $4::text[], $5::text[])"""
    if messages:
        tenants, subjects, message_ids, _ = zip(*messages, strict=True)
        await conn.execute(query, topic, TRACE_PARENT.get(), tenants, subjects, message_ids)


async def take(conn: Connection, topic: str, after_tenant: str, held_back: HeldBack) -> Outgoing | None:
    """Take the oldest message of the next tenant that has any, going round. It is sent if this transaction commits.

    A message that another replica has is passed over.
    """
    query = """
        UPDATE eventing.outbox SET sent_at = clock_timestamp() WHERE position = (
            SELECT position FROM eventing.outbox WHERE topic = $1 AND sent_at IS NULL AND tenant_id > $2
               AND (tenant_id <> ALL($3::text[]) OR right(subject, length($4)) = $4)
            ORDER BY tenant_id, position LIMIT 1 FOR UPDATE SKIP LOCKED
        ) RETURNING tenant_id, subject, message_id, trace_parent
    """
    row = await conn.fetchrow(query, topic, after_tenant, *held_back)
    row = row or await conn.fetchrow(query, topic, "", *held_back)
    return Outgoing(*row) if row else None
