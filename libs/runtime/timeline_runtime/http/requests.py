"""One authorised request, as a handler sees it."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

from aiohttp import web
from aiohttp.http_exceptions import HttpProcessingError

from timeline_contracts.errors import Refusal
from timeline_contracts.scopes import ACCESS_LOG, ADMIN
from timeline_runtime.auth.caller import Caller
from timeline_runtime.auth.credentials import Credentials
from timeline_runtime.http.exchange import Exchange
from timeline_runtime.settings import Settings
from timeline_store.database import Connection
from timeline_store.log.questions import Access
from timeline_store.log.reader import LogReader


@dataclass(slots=True)
class Call:
    """A request, who made it, and the ways to read its body and to stream its answer within the tenant's budget."""

    request: web.Request
    caller: Caller
    _settings: Settings
    _exchange: Exchange | None = None
    _credentials: Credentials | None = None

    @property
    def tenant(self) -> str:
        """The credential's tenant. A route that is neither anonymous nor an operator's always has one."""
        if self.caller.tenant is None:
            raise Refusal(403, "tenant_required", "The credential names no tenant.")
        return self.caller.tenant

    @property
    def access(self) -> Access:
        """What the caller may see of their tenant's log."""
        is_admin = ADMIN in self.caller.scopes
        return Access(self.caller.visible, holds=is_admin, access_log=is_admin or ACCESS_LOG in self.caller.scopes)

    def reader(self, conn: Connection) -> LogReader:
        """Return a reader of what the caller may see of their tenant's log."""
        return LogReader(conn, self.tenant, self.access)

    async def read(self, max_bytes: int, too_large: Refusal, took: Callable[[int], None] | None = None) -> bytes:
        """Read the body, decompressed, and never more than `max_bytes` of it.

        `took` hears of each piece's size, and may refuse it. By default the pieces count against the tenant's budget.
        """
        request, deadline = self.request, time.monotonic() + self._settings.body_seconds
        if (request.content_length or 0) > max_bytes and "Content-Encoding" not in request.headers:
            raise too_large
        if took is None and self._exchange:
            took = self._exchange.received
        body = bytearray()
        try:
            while piece := await (request.content.readany() if request.content.is_eof() else self._piece(deadline)):
                if len(body) + len(piece) > max_bytes:
                    raise too_large
                if took:
                    took(len(piece))
                body += piece
        except (web.RequestPayloadError, HttpProcessingError, ConnectionError):
            detail = "The body is cut short, or is not what its Content-Encoding says."
            raise Refusal(400, "invalid_body", detail) from None
        return bytes(body)

    async def _piece(self, deadline: float) -> bytes:
        """Wait for more of the body. A stall is answered with 429, because clients send again after that."""
        left, stall = deadline - time.monotonic(), self._settings.stall_seconds
        try:
            async with asyncio.timeout(min(left, stall)):
                return await self.request.content.readany()
        except TimeoutError:
            if stall < left:
                detail = f"Nothing more of the body came for {stall:g} seconds (TIMELINE_STALL_SECONDS)."
                raise Refusal(429, "body_stalled", detail) from None
            detail = f"The body took over {self._settings.body_seconds:g} seconds to arrive (TIMELINE_BODY_SECONDS)."
            raise Refusal(408, "body_too_slow", detail) from None

    async def send(self, response: web.StreamResponse, data: bytes) -> None:
        """Write a piece of a streamed answer. Raises `ConnectionError` if the client has gone or was cut off.

        Server-sent events have no end of their own, so they are cut off when the credential expires, read or not.
        Raises a `Refusal`, and sends nothing, if the caller has lost their key, their session or their role.
        """
        if self._credentials and self.caller.is_revocable:
            await self._credentials.confirm(self.request, self.caller)
        if self._exchange is None:
            return await response.write(data)
        if response.content_type == "text/event-stream":
            self._exchange.ends_at = self.caller.expires
        await self._exchange.send(response, data)
