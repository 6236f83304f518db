"""A tenant's redaction settings on the wire."""

from typing import Annotated

from pydantic import AfterValidator, Field

from timeline_contracts.wire import WITHOUT_CONTROLS, Editable, Wire

_MAX_PATHS = 100  # Each path is one more look at every event.
_TEXTS = ("description", "tags")
_OBJECTS = ("details", "diff", "actor", "resource", "payload", "attributes")


def _checked(path: str) -> str:
    first, *rest = path.split(".")
    if first not in _OBJECTS and path not in _TEXTS:
        raise ValueError(f"{path!r} must be {' or '.join(_TEXTS)}, or begin with one of {', '.join(_OBJECTS)}")
    if any(not key or key != key.strip() or (key != "*" and "*" in key) or "[" in key for key in rest):
        raise ValueError(f"{path!r} must be keys with dots between them: * is a whole key, and a list has no index")
    return path


_Path = Annotated[str, Field(max_length=256, pattern=WITHOUT_CONTROLS), AfterValidator(_checked)]


class RedactionRequest(Wire):
    keep: list[_Path] = Field([], max_length=_MAX_PATHS)
    """Dotted paths that are never redacted, such as `details.token`. `*` stands for any one key."""
    also: list[_Path] = Field([], max_length=_MAX_PATHS)
    """Dotted paths that are always redacted, such as `details.card.number`."""


class RedactionSettings(Editable):
    keep: list[str]
    """Dotted paths that are never redacted."""
    also: list[str]
    """Dotted paths that are always redacted."""
