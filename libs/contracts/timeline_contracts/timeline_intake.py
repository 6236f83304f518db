"""Timeline events as producers send them: the HLC envelope, the indexer's, and structured CloudEvents."""

import re
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import Any, NamedTuple

from timeline_contracts import jsontext, names
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.events import (
    _choice,
    _Fields,
    _HeaderFields,
    _keep,
    _object,
    _short,
    _text,
    _time,
    _within_limits,
)
from timeline_contracts.hlc import Hlc
from timeline_contracts.limits import Limits
from timeline_contracts.redaction.events import DEFAULT, Redaction
from timeline_contracts.timeline_events import EVIDENCE_FIELDS, TimelineEvent, canonical, derived_id, digest_of

_SHARED = ("tenantId", "correlationId", "traceId", "traceParent", "actor", "severity", *EVIDENCE_FIELDS)
_OWN = ("eventId", "id", "idempotencyKey", "payload", "attributes", "engineVersion", *_SHARED)
_HLC = _Fields("service", "kind", "tHlc", "tsWall", *_OWN)
_INDEXER = _Fields("eventType", "source", "occurredAt", *_OWN)
_CLOUD = _Fields("specversion", "id", "type", "source", "time", "data", *_SHARED)
_TRACE_PARENT = re.compile(r"[0-9a-f]{2}-([0-9a-f]{32})-")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Draft(NamedTuple):
    """A valid event that has no position yet, and no stamp or id unless its producer gave them."""

    event: TimelineEvent
    stamp: Hlc | None = None
    spare_id: str | None = None
    """For a CloudEvent whose id another source has used."""
    redaction: Redaction = DEFAULT
    """What it has been through, for the comparison with an event of the same id."""


def read_timeline_event(
    sent: Any,
    tenant: str,
    limits: Limits,
    arrived: datetime,
    default_key: str | None = None,
    redaction: Redaction = DEFAULT,
) -> Draft:
    """Check one parsed JSON value and take its secrets out, or raise the `Refusal` that names its fault.

    `default_key` tells the redelivery of an event that has no stamp, id or key of its own.
    """
    sent = redaction.event(_within_limits(sent, limits)[0])
    return _in_any_envelope(sent, tenant, limits, arrived, default_key)._replace(redaction=redaction)


def _in_any_envelope(
    sent: dict[str, Any], tenant: str, limits: Limits, arrived: datetime, default_key: str | None
) -> Draft:
    fields, extra = _HLC.split(sent)
    if "specversion" in extra:
        return _cloud_event(sent, tenant, limits, arrived)
    if fields.get("service") is None or fields.get("kind") is None:
        other, its_extra = _INDEXER.split(sent)
        if other.get("eventType") is not None or other.get("source") is not None:
            return _indexer_event(other, its_extra, tenant, limits, arrived)
    _require(fields, "correlationId", "service", "kind")
    stamp = _stamp(fields.get("tHlc"))
    stamped_at = _EPOCH + timedelta(milliseconds=stamp.millis) if stamp else arrived
    service, kind = _name(fields, "service", limits), _name(fields, "kind", limits)
    event = TimelineEvent("hlc", None, service, kind, _time_or(fields.get("tsWall"), stamped_at), arrived, None)
    _fill(event, fields, extra, tenant, limits)
    if stamp:
        event.event_id = derived_id(event.correlation_id, stamp, service, kind)
    keys = (_text(fields.get(name), name) for name in ("idempotencyKey", "eventId", "id"))
    if key := next(filter(None, keys), None if stamp else default_key):
        event.retry_key = _key(event.correlation_id, service, kind, key)
    return Draft(event, stamp)


def _indexer_event(
    fields: dict[str, Any], extra: dict[str, Any], tenant: str, limits: Limits, arrived: datetime
) -> Draft:
    if fields.get("eventId") is None:
        fields = fields | {"eventId": fields.get("id"), "id": None}
    _require(fields, "eventId", "eventType", "source", "occurredAt")
    source, kind = _name(fields, "source", limits), _name(fields, "eventType", limits)
    event = TimelineEvent("indexer", None, source, kind, _time(fields["occurredAt"]), arrived, None)
    event.event_id = _name(fields, "eventId", limits)
    unused = {name: fields[name] for name in ("id", "idempotencyKey") if fields.get(name) is not None}
    _fill(event, fields, extra | unused, tenant, limits)
    return Draft(event)


def _cloud_event(sent: dict[str, Any], tenant: str, limits: Limits, arrived: datetime) -> Draft:
    fields, extra = _CLOUD.split(sent)
    if not (version := _text(fields.get("specversion"), "specversion") or "").startswith("1."):
        raise Refusal(400, "invalid_field", f"The CloudEvents specversion {quoted(version)} is not 1.x.")
    _require(fields, "id", "type", "source")
    source, kind = _name(fields, "source", limits), _name(fields, "type", limits)
    event = TimelineEvent("indexer", None, source, kind, _time_or(fields.get("time"), arrived), arrived, None)
    event.event_id = _name(fields, "id", limits)
    event.retry_key = _key(source, event.event_id)
    payload = fields.get("data")
    if payload is None and "data_base64" in extra:
        payload = {"data_base64": extra.pop("data_base64")}
    _fill(event, fields | {"payload": payload, "attributes": extra}, {}, tenant, limits)
    return Draft(event, spare_id=event.retry_key.hex()[:32])


def _fill(event: TimelineEvent, fields: dict[str, Any], extra: dict[str, Any], tenant: str, limits: Limits) -> None:
    """Read the fields that all envelopes have in common."""
    get, header = fields.get, _HeaderFields(limits)
    if (claimed := _text(get("tenantId"), "tenantId")) and claimed != tenant:
        raise Refusal(403, "tenant_claim_mismatch", f"The event names the tenant {quoted(claimed)}, not {tenant!r}.")
    actor, parent = get("actor"), _text(get("traceParent"), "traceParent")
    if isinstance(actor, dict):  # As in an audit event. Only its id is kept apart from the content.
        extra, actor = extra | {"actor": actor}, actor.get("id")
    traced = _TRACE_PARENT.match(parent or "")
    event.correlation_id = header.fit(get("correlationId"), "correlationId", limits.max_field_bytes)
    event.trace_id = header.fit(get("traceId") or (traced and traced[1]), "traceId", limits.max_field_bytes)
    event.actor = header.fit(actor, "actor", limits.max_id_bytes)
    event.severity = _choice(get("severity"), "severity", names.SEVERITY_SYNONYMS) or "info"
    evidence = {name: text for name in EVIDENCE_FIELDS if (text := _text(get(name), name))}
    links = {"traceParent": parent, "engineVersion": get("engineVersion"), "evidence": evidence}
    links = {name: value for name, value in links.items() if value not in (None, {})}
    attributes = _keep(_keep(_object(get("attributes"), "attributes"), "_extra", extra), "_overflow", header.overflow)
    event.links = canonical(links) if links else None
    event.attributes = canonical(attributes) if attributes else None
    event.payload = canonical({} if get("payload") is None else fields["payload"])
    event.payload_digest = digest_of(event.payload)


def _require(fields: dict[str, Any], *required: str) -> None:
    for name in required:
        if not (_text(fields.get(name), name) or "").strip():
            raise Refusal(400, "field_required", f"The event has no {name}. It needs {', '.join(required)}.")


def _name(fields: dict[str, Any], name: str, limits: Limits) -> str:
    return _short((_text(fields[name], name) or "").replace("\0", "\ufffd"), name, limits)


def _time_or(value: Any, default: datetime) -> datetime:
    return default if value in (None, "") else _time(value)


def _stamp(value: Any) -> Hlc | None:
    try:
        return Hlc.parse(text) if (text := _text(value, "tHlc")) else None
    except ValueError as error:
        raise Refusal(400, "invalid_hlc", f"The tHlc {error}.") from None


def _key(*parts: str | None) -> bytes:
    return sha256(jsontext.encode(parts)).digest()
