"""AWS CloudTrail records."""

import re
from typing import Any

from timeline_contracts.errors import Refusal
from timeline_formats.secrets import without_secrets
from timeline_formats.skips import Skip

_DENIED = re.compile(r"AccessDenied|Unauthori[sz]ed|NotAuthori[sz]ed|Forbidden|AuthorizationError", re.IGNORECASE)


def recognises(record: dict[str, Any]) -> bool:
    marks = record.keys() & {"eventVersion", "eventSource", "eventName", "eventTime", "userIdentity"}
    return len(marks) >= 2 or _is_digest(record)


def to_event(record: dict[str, Any]) -> dict[str, Any] | Skip:
    if _is_digest(record):
        return Skip("CloudTrail digest")
    record = without_secrets(record)
    call = _object(record.get("insightDetails")) | record  # An Insights record names its call one level down.
    for field in ("eventSource", "eventName", "eventTime"):
        if not call.get(field):
            raise Refusal(400, "invalid_event", f"The CloudTrail record has no {field}.")
    resources = record.get("resources")
    resource = _object(resources[0]) if resources and isinstance(resources, list) else {}
    return _present(
        id=record.get("eventID"),
        timestamp=call["eventTime"],
        module="aws." + str(call["eventSource"]).partition(".amazonaws.com")[0],
        action=call["eventName"],
        outcome=_outcome(record),
        actor=_actor(record),
        resource=_present(type=resource.get("type"), id=resource.get("ARN") or resource.get("ARNPrefix")),
        description=record.get("errorMessage"),
        correlationId=record.get("requestID"),
        details=record,
    )


def _is_digest(record: dict[str, Any]) -> bool:
    return "digestStartTime" in record and "logFiles" in record


def _actor(record: dict[str, Any]) -> dict[str, Any]:
    identity = _object(record.get("userIdentity"))
    role = _object(_object(identity.get("sessionContext")).get("sessionIssuer"))
    return _present(
        id=identity.get("arn") or identity.get("invokedBy") or identity.get("principalId"),
        type=identity.get("type"),
        name=identity.get("userName") or role.get("userName"),
        ipAddress=record.get("sourceIPAddress"),
        userAgent=record.get("userAgent"),
    )


def _outcome(record: dict[str, Any]) -> str:
    if code := record.get("errorCode"):
        return "denied" if _DENIED.search(str(code)) else "failure"
    # A failed sign-in has no errorCode, but {"ConsoleLogin": "Failure"}.
    name = str(record.get("eventName"))
    verdicts = (_object(record.get(part)).get(name) for part in ("responseElements", "serviceEventDetails"))
    return "failure" if record.get("errorMessage") or "Failure" in verdicts else "success"


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _present(**members: Any) -> dict[str, Any]:
    return {key: value for key, value in members.items() if value not in (None, "", {})}
