"""Stored columns back into the bytes that were hashed. Every reader and the verifier go through here."""

from contextlib import suppress
from typing import Any

import asyncpg
import msgspec

from timeline_chain.entries import Entry, Header, Link, canonical
from timeline_chain.stored_events import event_view

_decode_provenance = msgspec.json.Decoder(dict[str, str | int]).decode


def time_text(column: str) -> str:
    """SQL for a time as the log spells it. No other stored value, a year BC included, gives the same text."""
    return f"""(to_char({column} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')
                || CASE WHEN {column} < '0001-01-01 00:00+00' THEN ' BC' ELSE '' END)"""


# For `timeline.audit_chain c` and `timeline.unified_audit_events e`. The first two groups are in the order of the
# fields of Link and of Header. The driver drops an array's bounds, so tags with other bounds are made malformed.
ENTRY_COLUMNS = f"""
    c.classification, c.epoch, encode(c.header_digest, 'hex') AS header_digest,
    encode(c.id_digest, 'hex') AS id_digest, encode(c.previous_hash, 'hex') AS previous_hash, c.previous_system,
    {time_text("c.received_at")} AS received_at, coalesce(c.sequence_number, e.sequence_number) AS sequence,
    c.tenant_id, {time_text("c.timestamp")} AS time, c.format_version,

    e.action, e.actor_id, e.actor_type, encode(e.content_digest, 'hex') AS content_digest, e.correlation_id, e.id,
    encode(e.identity_digest, 'hex') AS identity_digest, e.module, e.outcome, e.parent_event_id, e.provenance,
    e.resource_id, e.resource_type, e.severity, e.submitted_by,
    CASE WHEN array_lower(e.tags, 1) <> 1 THEN array_append(e.tags, NULL) ELSE e.tags END AS tags,

    e.sequence_number IS NOT NULL AS has_event, e.identity, e.content,
    c.header_removed_by, e.identity_removed_by, e.content_removed_by
"""
_LINK = slice(0, len(Link.__struct_fields__))
_HEADER = slice(_LINK.stop, _LINK.stop + len(Header.__struct_fields__))
_LAYERS = slice(_HEADER.stop, _HEADER.stop + 6)

ENTRY_BYTES = "coalesce(octet_length(identity), 0) + coalesce(octet_length(content), 0)"
"""SQL for an entry's size, by which its pages are bounded."""


def _provenance(text: str) -> object:
    """Any spelling but the hashed one stays text, which no valid header holds here."""
    with suppress(msgspec.DecodeError):
        if canonical(members := _decode_provenance(text)) == text.encode():
            return members
    return text


def to_entry(row: asyncpg.Record) -> Entry:
    """A row that starts with `ENTRY_COLUMNS`. Any value at all gives an entry: judging it is for the verifier."""
    has_event, identity, content, *removed_by = row[_LAYERS]
    header = None
    if has_event:
        fields: dict[str, Any] = dict(zip(Header.__struct_fields__, row[_HEADER], strict=True))
        if fields["provenance"] is not None:
            fields["provenance"] = _provenance(fields["provenance"])
        header = canonical(Header(**fields))
    return Entry(
        canonical(Link(*row[_LINK])),
        header,
        None if identity is None else identity.encode(),
        None if content is None else content.encode(),
        *removed_by,
    )


def to_view(row: asyncpg.Record) -> dict[str, Any]:
    return event_view(to_entry(row), row["sequence"])
