"""Which requests are audited, in whose name and for which tenant. Nothing here raises into the request."""

import asyncio
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple
from uuid import UUID

from timeline_client.decorator import action_of
from timeline_client.emitting import BaseEmitter, NullEmitter
from timeline_client.exchanges import Claims, Exchange, subject
from timeline_client.hooks import Hooks, omit
from timeline_client.requests import AuditedRequest

OPEN_STREAM_SECONDS = 5.0


class _Caller(NamedTuple):
    claims: Claims
    author: Claims
    """The claims of the person in whose name the request was made."""
    delegate: Any
    """The id of the service that acted for the author, if one did."""


class Auditor:
    """Turns the requests that a middleware sees into audit events.

    `claims` gives the caller's verified claims, and `on_behalf_of` those of the person for whom a service calls.

    By default they are `claims` and `stellaops:onBehalfOf` in the request's state. The tenant is the first of
    `tenant_claims` in the caller's, else the emitter's own; nothing else in a request can choose it.

    It raises `ValueError` if the emitter has no tenant of its own, because failed logins would then be lost.
    """

    def __init__(
        self,
        emitter: BaseEmitter,
        *,
        claims: Callable[[AuditedRequest], Claims | None] = lambda request: request.state.get("claims"),
        on_behalf_of: Callable[[AuditedRequest], Claims | None] = lambda r: r.state.get("stellaops:onBehalfOf"),
        tenant_claims: Iterable[str] = ("stellaops:tenant", "tenant"),
        before_seconds: float = 0.25,
        resource_name_seconds: float = 2,
    ) -> None:
        if emitter.default_tenant() is None and not isinstance(emitter, NullEmitter):
            raise ValueError(
                "Give the emitter a tenant= for the events of callers who are not signed in, such as failed logins. "
                "In a service with several customers, choose a tenant that none of them can read."
            )
        self.emitter, self._claims, self._on_behalf_of = emitter, claims, on_behalf_of
        self._tenant_claims = (tenant_claims,) if isinstance(tenant_claims, str) else tuple(tenant_claims)
        self._hooks = Hooks(emitter.redactor, before_seconds, resource_name_seconds)

    def begin(self, request: AuditedRequest) -> None:
        request._hooks, request._loop = self._hooks, asyncio.get_running_loop()

    def finish(self, request: AuditedRequest, handler: object, status: int | None) -> None:
        """Emit the event, once, if the handler is audited. A `status` of None means that no response was made."""
        if request._finished:
            return
        request._finished = True
        try:
            # For a method that the path lacks, Starlette names another method's handler.
            if not (action := request._action or (None if status == 405 else action_of(handler, request.method))):
                return
            request._locate(action, redactor := self.emitter.redactor.adding(action.redact))
            claims, author, delegate = self._caller(request)
            tenant, exchange = self._tenant(claims), Exchange(request, action, status, author, delegate, redactor)
            if action.resource_name and request.resource_id is not None and request.resource_name is None:
                self._hooks.look_up_name(request, action.resource_name, lambda name: self._emit(exchange, tenant, name))
            else:
                self._emit(exchange, tenant, request.resource_name)
        except Exception as error:
            self._unmade(error)

    def await_stream(self, request: AuditedRequest, handler: object, status: int) -> asyncio.TimerHandle:
        """Audit a response that is still being sent a while from now, as it may never end. Cancel this if it does."""

        def still_open() -> None:
            request._stream = "open"
            self.finish(request, handler, status)

        return asyncio.get_running_loop().call_later(OPEN_STREAM_SECONDS, still_open)

    def fail_stream(self, request: AuditedRequest, handler: object, status: int, error: BaseException) -> None:
        """Audit a response that failed after its headers. If it was audited as open, this is a second event."""
        if request._stream == "open":
            request._finished = False
        request._stream = f"failed with {type(error).__name__}"
        self.finish(request, handler, status)

    async def flush(self) -> bool:
        """Wait for the hooks that are still running, then for the emitter. The middleware calls it at shutdown."""
        await asyncio.sleep(0)
        await self._hooks.finished()
        return await self.emitter.aflush()

    def _emit(self, exchange: Exchange, tenant: str | None, name: object) -> None:
        exchange.resource_name = name if isinstance(name, str) else None
        try:
            self.emitter.emit(exchange.event(), tenant=tenant)
        except Exception as error:
            self._unmade(error)

    def _unmade(self, error: Exception) -> None:
        self.emitter.counters.dropped(1, f"they could not be made from the request ({type(error).__name__})")

    def _caller(self, request: AuditedRequest) -> _Caller:
        claims: Claims = {}
        try:
            claims = dict(self._claims(request) or {})
            if person := self._on_behalf_of(request):
                return _Caller(claims, dict(person), subject(claims))
        except Exception as error:
            omit(request, "actor", error)
        acting = claims.get("act")  # RFC 8693
        return _Caller(claims, claims, subject(acting) if acting and isinstance(acting, Mapping) else None)

    def _tenant(self, claims: Claims) -> Any:
        for name in self._tenant_claims:
            if tenant := claims.get(name):
                return str(tenant) if type(tenant) in (int, UUID) else tenant
        return None
