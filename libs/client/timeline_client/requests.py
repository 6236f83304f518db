"""A request as the middleware, the hooks and the handler share it, whatever the web framework."""

import asyncio
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from timeline_client.redaction import Redactor

if TYPE_CHECKING:
    from timeline_client.hooks import Hooks

Hook = Callable[["AuditedRequest"], Any]
CURRENT: ContextVar["AuditedRequest | None"] = ContextVar("timeline_request", default=None)


@dataclass(frozen=True)
class Action:
    """The arguments of `audited`."""

    module: str
    action: str
    resource_type: str | None
    resource_param: str | None
    capture_body: bool
    redact: tuple[str, ...]
    before: Hook | None
    resource_name: Hook | None


@dataclass(eq=False)
class AuditedRequest:
    """What hooks are given, and what `current_request` gives a handler to add to its event."""

    native: Any = None
    """The ASGI scope, or aiohttp's request."""
    resource_id: str | int | None = None
    resource_name: str | None = None
    before: Any = None
    after: Any = None
    details: dict[str, Any] = field(default_factory=dict)

    state: Mapping[Any, Any] = field(default_factory=dict)
    """Starlette's `request.state`, or aiohttp's request."""
    path_params: Mapping[str, Any] = field(default_factory=dict)
    method: str = ""
    route: str | None = None
    query: str = ""
    address: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    correlation_id: str | None = None
    body: bytes | None = field(default=None, repr=False)
    omitted: dict[str, str] = field(default_factory=dict)
    """What the event lacks, and why."""

    _hooks: "Hooks | None" = None
    _loop: asyncio.AbstractEventLoop | None = None
    _action: Action | None = None
    _finished: bool = False

    def refresh(self) -> None:
        """Read what routing and authentication have added to `native`."""

    def _locate(self, action: Action, redactor: Redactor) -> None:
        self.refresh()
        if self.resource_id is None and self.path_params:
            name = action.resource_param or [*self.path_params][-1]
            # A parameter such as {token} is an id only if the handler says so.
            if action.resource_param or not redactor.is_secret(name):
                self.resource_id = self.path_params.get(name)


def current_request() -> AuditedRequest:
    """Outside a middleware, such as in a handler's unit test, it is one that goes nowhere."""
    return CURRENT.get() or AuditedRequest()
