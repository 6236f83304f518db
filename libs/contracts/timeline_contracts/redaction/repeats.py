"""Whether an event that is sent again says what the stored one says, although they were redacted otherwise.

The stored one may be from before redaction, or from before a change of the settings. Only its marks stand for any
value. If the sender's did too, a credential that may only append could read a stored text letter by letter.
"""

from typing import Any

from timeline_contracts.names import REDACTED
from timeline_contracts.redaction.events import Redaction


def differing_field(stored: dict[str, Any], again: dict[str, Any], redaction: Redaction) -> str | None:
    """Name the first field of `stored` that `again` contradicts. `again` has been through `redaction`."""
    differing = [name for name, value in stored.items() if not agrees(value, again.get(name))]
    if any(_has_mark(again.get(name)) for name in differing):
        stored = redaction.event(stored)
        differing = [name for name in differing if not agrees(stored[name], again.get(name))]
    return differing[0] if differing else None


def agrees(stored: Any, sent: Any) -> bool:
    """Say whether `stored` is `sent`, or what a redaction has made of it."""
    if isinstance(stored, str):
        return stored in (sent, REDACTED) or (isinstance(sent, str) and _fills_marks(stored, sent))
    if isinstance(stored, dict) and isinstance(sent, dict):
        return stored.keys() == sent.keys() and all(agrees(value, sent[key]) for key, value in stored.items())
    if isinstance(stored, list) and isinstance(sent, list):
        return len(stored) == len(sent) and all(map(agrees, stored, sent))
    return bool(stored == sent) and isinstance(stored, bool) == isinstance(sent, bool)


def _fills_marks(stored: str, sent: str) -> bool:
    """Say whether `sent` is `stored` with something in the place of some of its marks."""
    if stored.count(REDACTED) <= sent.count(REDACTED):
        return False
    first, *between, last = stored.split(REDACTED)
    at = len(first)
    for part in between:
        if (at := sent.find(part, at)) < 0:
            return False
        at += len(part)
    return sent.startswith(first) and sent.endswith(last, at)


def _has_mark(value: Any) -> bool:
    if isinstance(value, dict):
        return any(REDACTED in key or _has_mark(item) for key, item in value.items())
    return any(map(_has_mark, value)) if isinstance(value, list) else isinstance(value, str) and REDACTED in value
