"""A copy of any value as plain JSON, without its secrets."""

import dataclasses
import math
import re
from collections import deque
from collections.abc import Iterable, Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any

import msgspec
from pydantic import BaseModel

from timeline_contracts.names import REDACTED
from timeline_contracts.redaction.events import DEFAULT
from timeline_contracts.redaction.names import held_by
from timeline_contracts.redaction.values import redact

_LEVELS = 60  # Under the server's limit, so that nobody keeps an event out of the log by nesting a body.
_SEPARATORS = re.compile(r"[\W_]+")
_PAIRS = (("value", ("name", "key", "path", "field")), ("Value", ("Name", "Key", "Path", "Field")))
# A pattern such as `id` or `time` must not take an event apart.
_EVENT_FIELDS = frozenset(
    """id timestamp tenantid module action severity outcome actor resource details diff correlationid parenteventid
    tags dataclassification""".split()  # noqa: SIM905
)


def _fold(key: str) -> str:
    return _SEPARATORS.sub("", key).casefold()


class _Secrets(dict[str, bool]):
    """Maps a key to whether it has one of the patterns. It remembers only so many, since callers choose them."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._search = re.compile("|".join(map(re.escape, patterns)) or "(?!)").search

    def __missing__(self, key: str) -> bool:
        secret = bool(self._search(_fold(key)))
        if len(self) >= 4096:
            self.clear()
        if len(key) < 100:
            self[key] = secret
        return secret


class Redactor:
    """Copies values as plain JSON, without their secrets.

    It finds those that the server finds. A key is also secret if it contains one of the patterns in `extra`, whatever
    its letter case and separators.
    """

    def __init__(self, extra: Iterable[str] = ()) -> None:
        self.extra = (extra,) if isinstance(extra, str) else tuple(extra)
        patterns = list(map(_fold, self.extra))
        if not all(patterns):
            raise ValueError("a pattern to redact needs a letter or a digit")
        self._secrets = _Secrets(patterns)
        self._wider: dict[tuple[str, ...], Redactor] = {(): self}

    def adding(self, extra: tuple[str, ...]) -> "Redactor":
        return self._wider.get(extra) or self._wider.setdefault(extra, Redactor(self.extra + extra))

    def is_secret(self, key: str) -> bool:
        return self._secrets[key] or held_by(key) is not None

    def event(self, event: Mapping[str, Any]) -> dict[str, Any]:
        copied: dict[str, Any] = {}
        parents = [id(event)]
        for key, value in event.items():
            if self._secrets[key] and _fold(key) not in _EVENT_FIELDS:
                copied[key] = REDACTED
                continue
            copied[key] = value if type(value) is str else self._copy(value, parents)
            if self.extra and key.lower() in ("actor", "resource") and isinstance(value, Mapping):
                copied[key] |= {name: self.value(value[name]) for name in value if str(name).lower() in ("id", "type")}
        redacted: dict[str, Any] = DEFAULT.event(copied)
        return redacted

    def value(self, value: Any) -> Any:
        return redact(self._copy(value, []))

    def _copy(self, value: Any, parents: list[int]) -> Any:
        kind = type(value)
        if kind is str or kind is int or kind is bool or value is None:
            return value
        if kind is dict or kind is list:
            plain = value
        elif not isinstance(plain := _plain(value), dict | list):
            return plain
        if len(parents) >= _LEVELS or id(value) in parents:
            return "[TOO DEEP]"
        parents.append(id(value))
        copied = self._object(plain, parents) if isinstance(plain, dict) else [self._copy(v, parents) for v in plain]
        parents.pop()
        return copied

    def _object(self, members: dict[Any, Any], parents: list[int]) -> dict[str, Any]:
        copied, secrets = {}, self._secrets
        for key, value in members.items():
            if type(key) is not str:
                key = str(_plain(key))
            if secrets[key]:
                copied[key] = REDACTED
            else:
                copied[key] = value if type(value) is str else self._copy(value, parents)
        # Settings and JSON Patch name a secret beside it: {"name": "DB_PASSWORD", "value": "…"}.
        for held, labels in _PAIRS:
            if held in copied and any(type(name) is str and secrets[name] for name in map(copied.get, labels)):
                copied[held] = REDACTED
        return copied


def _plain(value: Any) -> Any:
    """Convert one level of an object to JSON. It never uses the `repr`, which shows secrets under no key."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Enum):
        return _plain(value.value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if isinstance(value, Decimal):
        return value if value.is_finite() else str(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    if isinstance(value, BaseModel):
        return dict(value)
    if isinstance(value, msgspec.Struct):
        return msgspec.structs.asdict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if isinstance(value, list | tuple | set | frozenset | deque):
        return list(value)
    has_text = any("__str__" in vars(kind) for kind in type(value).__mro__[:-1])
    return str.__str__(str(value)) if has_text else f"<{type(value).__name__}>"
