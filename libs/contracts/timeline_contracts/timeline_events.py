"""A causal timeline event as it is stored, its digests, and the two views of it."""

from datetime import datetime
from hashlib import sha256
from typing import Any, Literal, Self

import msgspec

from timeline_contracts import jsontext
from timeline_contracts.hlc import Hlc
from timeline_contracts.times import format_time

EVIDENCE_FIELDS = ("bundleId", "bundleDigest", "attestationSubject", "attestationDigest", "manifestUri")
REDACTED_ACTOR = "[REDACTED]"
Removal = Literal["erased", "purged"]

_sorted = msgspec.json.Encoder(decimal_format="number", order="sorted").encode


def canonical(value: Any) -> str:
    """Encode JSON with sorted keys, no spaces, and every number as exact as it was written."""
    return _sorted(value).decode()


def derived_id(correlation_id: str | None, stamp: Hlc, service: str, kind: str) -> str:
    return sha256(f"{correlation_id}{stamp}{service}{kind}".encode()).hexdigest()[:32]


def digest_of(payload: str | None) -> bytes | None:
    return None if payload is None else sha256(payload.encode()).digest()


class TimelineEvent(msgspec.Struct, gc=False):
    """A row of `timeline.events`, whose migration explains the columns."""

    envelope: Literal["hlc", "indexer", "disposition"]
    correlation_id: str | None
    service: str
    kind: str
    ts_wall: datetime
    received_at: datetime
    payload: str | None
    event_id: str = ""
    position: int = 0
    hlc_millis: int = 0
    hlc_counter: int = 0
    hlc_node: str = ""
    skewed: bool = False
    severity: str = "info"
    actor: str | None = None
    trace_id: str | None = None
    links: str | None = None
    attributes: str | None = None
    payload_digest: bytes | None = None
    retry_key: bytes | None = None
    source_epoch: int | None = None
    source_sequence: int | None = None
    removed: Removal | None = None
    removed_by: int | None = None
    size: int = 0
    digest: bytes = b""

    @property
    def stamp(self) -> Hlc:
        return Hlc(self.hlc_millis, self.hlc_counter, self.hlc_node)

    def recomputed(self, tenant: str) -> bytes:
        """Compute what `digest` must be, from the id and the payload's digest both as stored and as derived anew."""
        derived = self.envelope != "indexer" and derived_id(self.correlation_id, self.stamp, self.service, self.kind)
        values = (
            *(tenant, self.position, self.envelope, self.event_id, derived, self.correlation_id, *self.stamp),
            *(self.skewed, self.service, self.kind, format_time(self.ts_wall), format_time(self.received_at)),
            *(self.severity, self.actor, self.trace_id, self.links, self.attributes),
            *(self.payload_digest, digest_of(self.payload), self.source_epoch, self.source_sequence),
            *(self.removed, self.removed_by),
        )
        return sha256(jsontext.encode(values)).digest()

    def with_digest(self, tenant: str) -> Self:
        self.size = len(self.payload or "") + len(self.attributes or "") + len(self.links or "")
        self.digest = self.recomputed(tenant)
        return self

    def without_content(self, tenant: str, how: Removal, record: int, *, actor_too: bool = False) -> Self:
        """Drop the content and the payload's digest too, because a short payload could be guessed from that."""
        gone: dict[str, Any] = {"payload": None, "payload_digest": None, "attributes": None}
        if how == "purged":
            gone |= {"actor": None, "trace_id": None, "links": None}
        elif actor_too:
            gone["actor"] = REDACTED_ACTOR
        return msgspec.structs.replace(self, removed=how, removed_by=record, **gone).with_digest(tenant)

    def view(self) -> dict[str, Any]:
        """Return the event as the API shows it. Exports are made of these, so the order of members is fixed."""
        return {
            "eventId": self.event_id,
            "correlationId": self.correlation_id,
            "tHlc": str(self.stamp),
            "tsWall": format_time(self.ts_wall),
            "service": self.service,
            "kind": self.kind,
            **self._rest(),
        }

    def indexer_view(self) -> dict[str, Any]:
        return {
            "eventId": self.event_id,
            "correlationId": self.correlation_id,
            "tHlc": str(self.stamp),
            "occurredAt": format_time(self.ts_wall),
            "source": self.service,
            "eventType": self.kind,
            **self._rest(),
        }

    def linked(self) -> dict[str, Any]:
        found = self.links and jsontext.parse(self.links.encode())
        return found if isinstance(found, dict) else {}

    def _rest(self) -> dict[str, Any]:
        links = self.linked()
        return {
            "payload": self.payload and msgspec.Raw(self.payload),
            "payloadDigest": self.payload_digest and self.payload_digest.hex(),
            "attributes": self.attributes and msgspec.Raw(self.attributes),
            "severity": self.severity,
            "actor": self.actor,
            "traceId": self.trace_id,
            "traceParent": links.get("traceParent"),
            "engineVersion": links.get("engineVersion"),
            "evidence": links.get("evidence"),
            "disposition": {"epoch": self.source_epoch, "sequence": self.source_sequence}
            if self.envelope == "disposition"
            else None,
            "position": self.position,
            "receivedAt": format_time(self.received_at),
            "clockSkew": self.skewed,
            "removed": self.removed,
            "removedBy": self.removed_by,
        }
