"""A draft as the two rows that store it."""

from datetime import datetime

from timeline_chain.entries import canonical
from timeline_chain.heads import Head
from timeline_store.log.drafts import Draft

Row = tuple[object, ...]

CHAIN_COLUMNS = (
    *("tenant_id", "sequence_number", "timestamp", "classification", "format_version", "epoch", "previous_hash"),
    *("previous_system", "received_at", "id_digest", "header_digest", "content_hash", "subtrees"),
)
EVENT_COLUMNS = (
    *("tenant_id", "sequence_number", "timestamp", "classification", "id", "module", "action", "severity", "outcome"),
    *("actor_id", "actor_type", "resource_type", "resource_id", "correlation_id", "parent_event_id", "tags"),
    *("submitted_by", "provenance", "identity_digest", "content_digest", "identity", "content", "search_text"),
)


def chain_rows(tip: Head, one: Draft, received_at: datetime, received_text: str) -> tuple[bytes, Row, Row]:
    """Extend `tip` by the draft. Returns its content hash, and its values for the two lists of columns."""
    sealed, header = one.sealed, one.sealed.header
    link, content_hash, subtrees = tip.extend(sealed, one.classification, one.timestamp, received_text)
    place = tip.tenant, link.sequence, datetime.fromisoformat(one.timestamp), one.classification
    link_row = (
        *place,
        *(link.v, link.epoch, bytes.fromhex(link.previous_hash), link.previous_system, received_at),
        *(sealed.id_digest, sealed.header_digest, content_hash, subtrees),
    )
    event_row = (
        *place,
        *(header.id, header.module, header.action, header.severity, header.outcome, header.actor_id, header.actor_type),
        *(header.resource_type, header.resource_id, header.correlation_id, header.parent_event_id, header.tags),
        header.submitted_by,
        canonical(header.provenance).decode() if header.provenance else None,
        *(bytes.fromhex(header.identity_digest), bytes.fromhex(header.content_digest)),
        *(sealed.identity.decode(), sealed.content.decode(), one.search_text),
    )
    return content_hash, link_row, event_row
