"""The four layers of an entry, and the digests that tie each to the next (log format, version 1)."""

import os
from hashlib import sha256
from typing import Any

import msgspec

from timeline_contracts import jsontext
from timeline_contracts.events import Event

VERSION = 1
NO_HASH = "0" * 64


# Header and Link have ASCII keys and no floats, and their fields stand in the order of their JSON names.
# That is what makes their plain encoding their RFC 8785 form: keep the order when you add a field.
class Header(msgspec.Struct, rename="camel", omit_defaults=True, kw_only=True, gc=False):
    action: str
    actor_id: str | None = None
    actor_type: str | None = None
    content_digest: str
    correlation_id: str | None = None
    id: str
    identity_digest: str
    module: str
    outcome: str | None = None
    parent_event_id: str | None = None
    provenance: dict[str, str | int] | None = None
    resource_id: str | None = None
    resource_type: str | None = None
    severity: str
    submitted_by: str | None = None
    tags: list[str] | None = None


class Link(msgspec.Struct, rename="camel", gc=False):
    classification: str
    epoch: int
    header_digest: str
    id_digest: str
    previous_hash: str
    previous_system: int
    received_at: str
    sequence: int
    tenant_id: str
    timestamp: str
    v: int


canonical = msgspec.json.Encoder().encode
decode_header = msgspec.json.Decoder(Header).decode
decode_link = msgspec.json.Decoder(Link).decode


class Entry(msgspec.Struct, gc=False):
    """The hashed bytes of an entry, as a verifier gets them. A layer that is gone names the record that removed it."""

    link: bytes
    header: bytes | None
    identity: bytes | None
    content: bytes | None
    header_removed_by: int | None = None
    identity_removed_by: int | None = None
    content_removed_by: int | None = None

    def removers(self) -> set[int]:
        marks = self.header_removed_by, self.identity_removed_by, self.content_removed_by
        return {by for by in marks if by is not None}


class Hashed(msgspec.Struct, gc=False):
    """An event with all the hashing done that does not depend on its place in the chain."""

    header: Header
    header_digest: bytes
    id_digest: bytes
    identity: bytes
    content: bytes


def id_digest(event_id: str) -> bytes:
    return sha256(event_id.encode()).digest()


def _salted(members: dict[str, Any]) -> bytes:
    return jsontext.encode({"salt": os.urandom(16).hex(), **members})


def hash_event(event: Event, submitted_by: str | None, provenance: dict[str, str | int] | None = None) -> Hashed:
    """Salt and hash an event's layers. `provenance` has ASCII keys and integers below 2 ** 53."""
    identity, content = _salted(event.identity), _salted(event.content)
    header = Header(
        action=event.action,
        actor_id=event.actor_id,
        actor_type=event.actor_type,
        content_digest=sha256(content).hexdigest(),
        correlation_id=event.correlation_id,
        id=event.id,
        identity_digest=sha256(identity).hexdigest(),
        module=event.module,
        outcome=event.outcome,
        parent_event_id=event.parent_event_id,
        provenance=dict(sorted(provenance.items())) if provenance else None,
        resource_id=event.resource_id,
        resource_type=event.resource_type,
        severity=event.severity,
        submitted_by=submitted_by,
        tags=event.tags,
    )
    return Hashed(header, sha256(canonical(header)).digest(), id_digest(event.id), identity, content)
