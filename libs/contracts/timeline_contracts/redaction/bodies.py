"""The body of a message without its secrets, as a dead letter or a parked message keeps it. It may be any bytes."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from timeline_contracts import jsontext
from timeline_contracts.batches import array_elements, is_array
from timeline_contracts.errors import Refusal
from timeline_contracts.redaction.events import Redaction
from timeline_contracts.redaction.values import redact_text, rewritten


def redact_body(body: bytes, redaction: Redaction, *, is_record: bool = False) -> bytes:
    """Redact each event of a body, and leave the rest as it was written, so that each keeps its place and its fault.

    With `is_record`, it holds another system's record, which is to become an event's `details`.
    """

    def one(value: Any) -> Any:
        return redaction.event({"details": value})["details"] if is_record else redaction.event(value)

    def each(value: Any) -> Any:
        if not isinstance(value, list):
            return one(value)
        items = list(map(one, value))
        return value if all(new is old for new, old in zip(items, value, strict=True)) else items

    if (whole := _as_json(body, each)) is not None:
        return whole
    if is_array(body):
        with suppress(Refusal):
            elements = list(array_elements(body[body.index(b"[") :].rstrip()))
            redacted = [_as_json(element, one) or _as_text(element) for element in elements]
            return body if redacted == elements else b"[%b]" % b",".join(redacted)
    # NDJSON. Lines that are no JSON are read together, since a secret may span several.
    parts: list[bytes] = []
    unread: list[bytes] = []
    for line in body.splitlines(keepends=True):
        if line.lstrip().startswith(b"{") and (event := _as_json(line.rstrip(), one)):
            parts += _as_text(b"".join(unread)), event, line[len(line.rstrip()) :]
            unread = []
        else:
            unread.append(line)
    return b"".join(parts) + _as_text(b"".join(unread))


def _as_json(data: bytes, change: Callable[[Any], Any]) -> bytes | None:
    try:
        value = jsontext.parse(data)
        if (redacted := change(value)) is value:
            return data
        return rewritten(data.decode("utf-8-sig", "surrogatepass"), value, redacted).encode(errors="surrogatepass")
    except (Refusal, RecursionError):
        return None


def _as_text(data: bytes) -> bytes:
    return redact_text(data.decode(errors="surrogateescape"), 0).encode(errors="surrogateescape")
