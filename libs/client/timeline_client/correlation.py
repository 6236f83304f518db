"""The id that ties together the events of one piece of work, across services."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

HEADER = "X-Correlation-Id"
CURRENT: ContextVar[str | None] = ContextVar("timeline_correlation_id", default=None)

_USABLE = re.compile(r"[\w.:/=+|-]{1,128}", re.ASCII)
_TRACEPARENT = re.compile(r"[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-")


def correlation_id() -> str | None:
    """That of the request or the `correlated` block that is running. Send it on as `X-Correlation-Id`."""
    return CURRENT.get()


@contextmanager
def correlated(given: str | None = None) -> Iterator[str]:
    """Events emitted inside get this correlation id, or a new one."""
    token = CURRENT.set(chosen := given or os.urandom(16).hex())
    try:
        yield chosen
    finally:
        CURRENT.reset(token)


def from_headers(headers: Mapping[str, str]) -> str:
    """The caller's, if it looks like an id, since it can never be erased; else a new one. Names are in lower case."""
    if _USABLE.fullmatch(given := headers.get("x-correlation-id", "")):
        return given
    if trace := _TRACEPARENT.match(headers.get("traceparent", "")):
        return trace[1]
    return given if _USABLE.fullmatch(given := headers.get("x-request-id", "")) else os.urandom(16).hex()
