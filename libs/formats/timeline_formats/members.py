"""Reading a record whose members may be missing or of another type, and writing an event without gaps."""

from typing import Any


def as_object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def present(**members: Any) -> dict[str, Any]:
    return {key: value for key, value in members.items() if value not in (None, "", {})}
