"""The rows that store a draft, and the statement that changes stored events."""

from collections.abc import Mapping

from timeline_chain.entries import canonical
from timeline_chain.heads import Head
from timeline_store.database import Connection
from timeline_store.log.drafts import Draft

Row = tuple[object, ...]

_SET = """
    UPDATE timeline.unified_audit_events e SET {assignments}
    FROM unnest($2::bigint[], $3::text[]) AS new (sequence, text)
    WHERE e.tenant_id = $1 AND e.sequence_number = new.sequence
"""


def chain_rows(tip: Head, one: Draft, received_at: str) -> tuple[bytes, Row, Row]:
    """Extend `tip` by the draft. Return its content hash, a `timeline.new_link` and a `timeline.new_event`."""
    hashed, header = one.hashed, one.hashed.header
    link, content_hash, subtrees = tip.extend(hashed, one.classification, one.timestamp, received_at)
    # fmt: off
    link_row = (
        link.sequence, one.timestamp, one.classification, link.v, link.epoch, bytes.fromhex(link.previous_hash),
        link.previous_system, hashed.id_digest, hashed.header_digest, content_hash, subtrees,
    )
    event_row = (
        link.sequence, one.timestamp, one.classification, header.id, header.module, header.action, header.severity,
        header.outcome, header.actor_id, header.actor_type, header.resource_type, header.resource_id,
        header.correlation_id, header.parent_event_id, header.tags, header.submitted_by,
        canonical(header.provenance).decode() if header.provenance else None,
        bytes.fromhex(header.identity_digest), bytes.fromhex(header.content_digest),
        hashed.identity.decode(), hashed.content.decode(), one.search_text,
    )
    # fmt: on
    return content_hash, link_row, event_row


async def set_search_texts(conn: Connection, tenant: str, texts: Mapping[int, str], *more_assignments: str) -> None:
    query = _SET.format(assignments=", ".join(["search_text = new.text", *more_assignments]))
    await conn.execute(query, tenant, list(texts), list(texts.values()))
