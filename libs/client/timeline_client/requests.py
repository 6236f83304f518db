"""A request as the middleware, the hooks and the handler share it, whatever the web framework."""

import asyncio
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol

from timeline_client.redaction import Redactor

Hook = Callable[["AuditedRequest"], Any]
CURRENT: ContextVar["AuditedRequest | None"] = ContextVar("timeline_request", default=None)


@dataclass(frozen=True)
class Action:
    """Holds the arguments with which `audited` marked a handler."""

    module: str
    action: str
    resource_type: str | None
    resource_param: str | None
    capture_body: bool
    redact: tuple[str, ...]
    before: Hook | None
    resource_name: Hook | None
    is_wrapped: bool = True
    """Whether the decorator is called with the handler, and so knows of a request that never reached it."""


class BeforeHookRunner(Protocol):
    """Runs an action's `before` hook. The auditor gives one to each request, for the decorator to call."""

    async def look_before(self, request: "AuditedRequest", action: Action) -> None: ...

    def wait_for_before(self, request: "AuditedRequest", action: Action) -> None: ...


@dataclass(eq=False)
class AuditedRequest:
    """Describes the request being served. Hooks are given it, and a handler adds to its event through it."""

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

    _hooks: BeforeHookRunner | None = None
    _loop: asyncio.AbstractEventLoop | None = None
    _action: Action | None = None
    _finished: bool = False
    _stream: str | None = None
    """What became of a response that was begun and has not ended well: `open`, `cut short` or `failed with …`."""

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
    """Return the request being served. Outside a middleware, as in a unit test, it is one that goes nowhere."""
    return CURRENT.get() or AuditedRequest()
