"""Okta System Log events."""

from typing import Any

from timeline_contracts.names import SEVERITY_SYNONYMS
from timeline_formats.sources.members import as_object, as_text, first_object, present, required

# CHALLENGE, SKIPPED, UNKNOWN and the like decide nothing.
_OUTCOMES = {"SUCCESS": "success", "ALLOW": "success", "FAILURE": "failure", "DENY": "denied", "RATE_LIMIT": "denied"}


def recognises(record: dict[str, Any]) -> bool:
    return len(record.keys() & {"eventType", "published", "uuid", "displayMessage"}) >= 3


def to_event(record: dict[str, Any]) -> dict[str, Any]:
    actor, client, outcome = (as_object(record.get(name)) for name in ("actor", "client", "outcome"))
    target = first_object(record.get("target"))
    login = _known(actor.get("alternateId"))
    return present(
        id=record.get("uuid"),
        timestamp=required("Okta", record, "published"),
        module="okta",
        action=required("Okta", record, "eventType"),
        severity=SEVERITY_SYNONYMS.get(as_text(record.get("severity")).lower()),
        outcome=_OUTCOMES.get(as_text(outcome.get("result")).upper()),
        actor=present(
            id=_known(actor.get("id")),
            type=actor.get("type"),
            name=_known(actor.get("displayName")) or (None if "@" in login else login),
            email=login if "@" in login else None,
            ipAddress=client.get("ipAddress"),
            userAgent=as_object(client.get("userAgent")).get("rawUserAgent"),
        ),
        resource=present(
            type=target.get("type"),
            id=_known(target.get("id")),
            name=_known(target.get("displayName")) or _known(target.get("alternateId")),
        ),
        description=": ".join(filter(None, map(as_text, (record.get("displayMessage"), outcome.get("reason"))))),
        correlationId=_known(as_object(record.get("transaction")).get("id")),
        details=record,
    )


def _known(value: Any) -> str:
    """Okta writes "unknown" where it has no value, which would make one actor of all strangers."""
    return "" if value == "unknown" else as_text(value)
