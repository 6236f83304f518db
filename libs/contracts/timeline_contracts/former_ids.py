"""The id under which a release may have stored a record that holds a secret.

Releases made an id from a digest of the whole record, against which any reader could test guesses at a password. Such
a record now gets its id from what redaction leaves. Its former id travels with the event, so that the log can tell that
it has the record already, and is never stored.
"""

import re
from collections.abc import Callable
from typing import Any

FORMER_ID = "_formerId"
_FORM = "(?:import|kubernetes)-[0-9a-f]{32}[0-9a-f-]*+"
_is_former_id = re.compile(_FORM).fullmatch
_MEMBER = re.compile(f',"{FORMER_ID}":"{_FORM}"'.encode())

Ids = dict[str, str]
"""Members for an event: its `id`, and its former id if that is another."""


def former_id_of(event: dict[str, Any]) -> str | None:
    """Give the event's former id. Any other value under that name is an unknown field, and is kept as one."""
    value = event.get(FORMER_ID)
    return value if isinstance(value, str) and _is_former_id(value) else None


def changed_ids(event: dict[str, Any], change: Callable[[str], str]) -> Ids:
    """Give the event's id and its former id, both changed in the same way."""
    former = former_id_of(event)
    return {"id": change(event["id"])} | ({FORMER_ID: change(former)} if former else {})


def without_former_id(text: bytes) -> bytes:
    """Give an encoded event as it may be kept or shown."""
    return _MEMBER.sub(b"", text)
