"""From a finished request to its audit event."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qs

from timeline_client.redaction import Redactor
from timeline_client.requests import Action, AuditedRequest
from timeline_contracts import jsontext
from timeline_contracts.errors import Refusal
from timeline_contracts.times import format_time

MAX_CAPTURE_BYTES = 64 * 1024
OVER_THE_CAP = f"over {MAX_CAPTURE_BYTES} bytes"

Claims = Mapping[str, Any]

_LONGEST_TEXT = 8192
_REDIRECTS = (301, 302, 303, 307, 308)
_FORM_TYPE = "application/x-www-form-urlencoded"
_FORM = re.compile(rb"(?:[\w.%+\[\]-]++=[^&]*+&?)++")


class Exchange:
    """Copies what the event needs from a request, so that it can still be made after a slow `resource_name` hook."""

    def __init__(
        self, request: AuditedRequest, action: Action, status: int | None, author: Claims, delegate: Any, by: Redactor
    ) -> None:
        self._time, self._action, self._status, self._redactor = time.time(), action, status, by
        self._author, self._delegate, self._stream = author, delegate, request._stream
        self._was_turned_away = action.is_wrapped and request._action is None
        self._method, self._route, self._params = request.method, request.route, dict(request.path_params)
        self._query, self._address, self._correlation_id = request.query, request.address, request.correlation_id
        self._agent, self._type = request.headers.get("user-agent"), request.headers.get("content-type", "")
        self._resource_id, self.resource_name = request.resource_id, request.resource_name
        self._omitted, self._body = request.omitted, request.body
        if not action.capture_body:
            self._body = None
            self._omitted.pop("body", None)
        self._before = None if request.before is None else self._captured("before", request.before)
        self._after = None if request.after is None else self._captured("after", request.after)
        self._details = (self._captured("details", request.details) if request.details else None) or {}

    def _captured(self, name: str, value: Any) -> Any:
        try:
            size = len(jsontext.encode_well_formed(value := self._redactor.value(value)))
        except Exception as error:  # Such as a lazy attribute whose database session has closed.
            self._omitted[name] = f"failed with {type(error).__name__}"
            return None
        if size > MAX_CAPTURE_BYTES:
            self._omitted[name] = OVER_THE_CAP
            return None
        return value

    def event(self) -> dict[str, Any]:
        """Make the event. The emitter has yet to apply its own redaction patterns."""
        author, action = self._author, self._action
        http = {
            "method": self._method,
            "route": self._route,
            "pathParams": self._params or None,
            "query": self._captured("query", _form(self._query)) if self._query else None,
            "status": self._status,
            "stream": self._stream,
            "body": self._parsed_body(),
        }
        details = {**self._details, "http": _present(http)}
        if self._delegate is not None:
            details["onBehalfOf"] = {"delegate": self._delegate}
        if action.redact:
            details = self._redactor.value(details)
        if self._omitted:
            details["omitted"] = dict(self._omitted)
        actor = {
            "id": _text(subject(author)),
            "name": _text(author.get("name") or author.get("preferred_username")),
            "email": _text(author.get("email")),
            "ipAddress": self._address,
            "userAgent": _text(self._agent),
        }
        resource = {"type": action.resource_type, "id": _text(self._resource_id), "name": _text(self.resource_name)}
        outcome, severity = _verdict(self._status, self._stream, self._was_turned_away)
        event = {
            "timestamp": format_time(datetime.fromtimestamp(self._time, UTC)),
            "module": action.module,
            "action": action.action,
            "severity": severity,
            "outcome": outcome,
            "actor": _present(actor),
            "resource": _present(resource),
            "details": details,
            "correlationId": self._correlation_id,
        }
        if self._before is not None or self._after is not None:
            event["diff"] = _present({"before": self._before, "after": self._after})
        return event

    def _parsed_body(self) -> Any:
        """Return the request's body if it is JSON or a form.

        Only what has keys can be redacted, so nothing else is kept, nor the start of a body that is too long.
        """
        if not (body := self._body):
            return None
        if len(body) > MAX_CAPTURE_BYTES:
            self._omitted["body"] = OVER_THE_CAP
            return None
        with suppress(Refusal):
            if isinstance(value := jsontext.parse(body), dict | list):
                return value
        # curl labels anything as a form, and broken JSON would become one key, secrets and all.
        if self._type.lower().startswith(_FORM_TYPE) and _FORM.fullmatch(body):
            return _form(body.decode(errors="replace"))
        self._omitted["body"] = "neither a JSON object or array, nor a form"
        return None


def subject(claims: Claims) -> Any:
    return claims.get("sub") or claims.get("client_id")


def _text(value: Any) -> str | None:
    """Cut a claim or header to a short text, so that no type or size of it gets the event refused."""
    return None if value is None else str(value)[:_LONGEST_TEXT]


def _present(members: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in members.items() if value is not None}


def _verdict(status: int | None, stream: str | None, was_turned_away: bool) -> tuple[str, str]:
    if status is None or status >= 500 or (stream or "").startswith("failed"):
        return "failure", "error"
    if status >= 400:
        return "denied" if status in (401, 403) else "failure", "warning"
    if was_turned_away and status in _REDIRECTS:  # Such as to a sign-in page.
        return "denied", "warning"
    return "success", "info"


def _form(text: str) -> dict[str, str | list[str]]:
    return {key: values if values[1:] else values[0] for key, values in parse_qs(text, keep_blank_values=True).items()}
