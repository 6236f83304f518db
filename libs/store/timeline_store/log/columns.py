"""A draft as the two rows that store it: a `timeline.new_link` and a `timeline.new_event`."""

from timeline_chain.entries import canonical
from timeline_chain.heads import Head
from timeline_store.log.drafts import Draft

Row = tuple[object, ...]


def chain_rows(tip: Head, one: Draft, received_at: str) -> tuple[bytes, Row, Row]:
    """Extend `tip` by the draft. Returns its content hash and its rows."""
    sealed, header = one.sealed, one.sealed.header
    link, content_hash, subtrees = tip.extend(sealed, one.classification, one.timestamp, received_at)
    # fmt: off
    link_row = (
        link.sequence, one.timestamp, one.classification, link.v, link.epoch, bytes.fromhex(link.previous_hash),
        link.previous_system, sealed.id_digest, sealed.header_digest, content_hash, subtrees,
    )
    event_row = (
        link.sequence, one.timestamp, one.classification, header.id, header.module, header.action, header.severity,
        header.outcome, header.actor_id, header.actor_type, header.resource_type, header.resource_id,
        header.correlation_id, header.parent_event_id, header.tags, header.submitted_by,
        canonical(header.provenance).decode() if header.provenance else None,
        bytes.fromhex(header.identity_digest), bytes.fromhex(header.content_digest),
        sealed.identity.decode(), sealed.content.decode(), one.search_text,
    )
    # fmt: on
    return content_hash, link_row, event_row
