"""The middleware for FastAPI, Starlette and any other ASGI application."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, MutableMapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from timeline_client import correlation, requests
from timeline_client.auditor import Auditor
from timeline_client.exchanges import MAX_CAPTURE_BYTES, OVER_THE_CAP
from timeline_client.requests import AuditedRequest

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]


class _Request(AuditedRequest):
    def refresh(self) -> None:
        scope = self.native
        self.state, self.path_params = scope.get("state", {}), self.routing.get("path_params", {})
        self.query = scope.get("query_string", b"").decode(errors="replace")
        self.address = scope["client"][0] if scope.get("client") else None
        self.route = getattr(self.routing.get("route"), "path", None)

    @cached_property
    def routing(self) -> Message:
        """The scope once it is routed. If an inner middleware has answered first, the routes are searched here."""
        scope: Message = self.native
        if "route" in scope and not hasattr(scope["route"], "routes"):
            return scope
        with suppress(Exception):
            return _routed(scope.get("endpoint") or scope["app"], scope) or scope
        return scope


def _routed(router: Any, scope: Message) -> Message | None:
    """Return the scope as Starlette's routing would leave it, or None if no route takes the request."""
    # Newer releases of FastAPI keep an included router as one route, and have this function to list what is in it.
    listed = getattr(sys.modules.get("fastapi.routing"), "iter_route_contexts", iter)
    for route in listed(router.routes):
        match, found = route.matches(scope)
        if match.name == "FULL":
            inner = {**scope, "route": route, **found}
            return _routed(route, inner) if getattr(route, "routes", None) else inner
    return None


class _Response:
    """Follows the messages of a response, and has its request audited as soon as the outcome is known.

    A body of a declared length is done when that is sent, before any background task. A stream is done only when the
    application returns, because a middleware inside this one may end a failed stream neatly, and raise afterwards.
    """

    def __init__(self, auditor: Auditor, request: _Request) -> None:
        self._auditor, self._request = auditor, request
        self._status: int | None = None
        self._bytes_left: int | None = None
        self._is_open = False
        self._waiting: asyncio.TimerHandle | None = None

    @property
    def _handler(self) -> object:
        return self._request.routing.get("endpoint")

    def start(self, message: Message) -> None:
        self._status, self._is_open = message["status"], True
        length = next((value for name, value in message.get("headers", ()) if name.lower() == b"content-length"), b"")
        if self._status in (204, 304) or self._request.method == "HEAD":
            self._bytes_left = 0
        elif length.isdigit():
            self._bytes_left = int(length)
        if self._bytes_left is None:
            self._wait()

    def sent(self, message: Message) -> None:
        self._is_open = message.get("more_body", False)
        if self._bytes_left is not None:
            self._bytes_left -= len(message.get("body", b""))
            if self._bytes_left <= 0:
                self._is_open = False
                self.end()
            else:
                self._wait()

    def _wait(self) -> None:
        if self._status and not self._waiting:
            self._waiting = self._auditor.await_stream(self._request, self._handler, self._status)

    def fail(self, error: Exception) -> None:
        if self._status is None:
            self._status = 500
        elif self._bytes_left is None or self._bytes_left > 0:
            self._auditor.fail_stream(self._request, self._handler, self._status, error)

    def end(self) -> None:
        if self._waiting:
            self._waiting.cancel()
        if self._is_open:
            self._request._stream = "cut short"
        self._auditor.finish(self._request, self._handler, self._status)


class AuditMiddleware:
    """Audits an ASGI application: `app.add_middleware(AuditMiddleware, auditor=…)`.

    It changes no message, and reads no body by itself.
    """

    def __init__(self, app: App, auditor: Auditor) -> None:
        self._app, self._auditor = app, auditor

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._request(scope, receive, send)
            return

        async def sending(message: Message) -> None:
            # A server that ends by raising its stop signal again calls no exit handler.
            if message["type"].startswith("lifespan.shutdown."):
                await self._auditor.flush()
            await send(message)

        await self._app(scope, receive, sending)

    async def _request(self, scope: Message, receive: Receive, send: Send) -> None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope.get("headers", ())}
        request = _Request(scope, method=scope["method"], headers=headers)
        request.correlation_id = correlation.from_headers(headers)
        scope.setdefault("state", {})  # Now, so that copies of the scope share it.
        pieces: list[bytes] = []
        size, response = 0, _Response(self._auditor, request)

        async def receiving() -> Message:
            nonlocal size
            message = await receive()
            if message["type"] == "http.request":
                size += len(piece := message.get("body", b""))
                if size > MAX_CAPTURE_BYTES:
                    request.omitted["body"] = OVER_THE_CAP
                    pieces.clear()
                    return message
                pieces.append(piece)
                if not message.get("more_body"):
                    request.body = b"".join(pieces)
            return message

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                response.start(message)
            await send(message)
            if message["type"] != "http.response.start":
                response.sent(message)

        self._auditor.begin(request)
        ours, theirs = requests.CURRENT.set(request), correlation.CURRENT.set(request.correlation_id)
        try:
            await self._app(scope, receiving, sending)
        except Exception as error:
            response.fail(error)
            raise
        finally:
            response.end()
            requests.CURRENT.reset(ours)
            correlation.CURRENT.reset(theirs)
