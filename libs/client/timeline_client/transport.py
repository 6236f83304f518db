"""Requests to one Timeline: the credential, problem documents as refusals, and repeats where they are safe."""

import asyncio
import io
import time
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from typing import Any

import aiohttp
from yarl import URL

from timeline_contracts import jsontext
from timeline_contracts.backoff import Backoff
from timeline_contracts.errors import Refusal

BACKOFF = Backoff(first=0.2, longest=5, jitter=1)
_FIRST_CONTACT_ATTEMPTS = 3  # An address that has never answered is more likely wrong than restarting.
_CONNECT_SECONDS = 10

Credential = str | Mapping[str, str]
"""A bearer token, or the headers that sign a request in."""


def credential_headers(credential: Credential) -> Mapping[str, str]:
    return {"Authorization": f"Bearer {credential.strip()}"} if isinstance(credential, str) else credential


def json_array(encoded: Iterable[bytes]) -> bytes:
    return b"[%b]" % b",".join(encoded)


class Unreachable(Refusal):
    """No whole answer came. If `sent`, the request may have taken effect all the same."""

    def __init__(self, url: str, cause: Exception) -> None:
        super().__init__(503, "unreachable", f"No answer from {url}: {str(cause) or 'it timed out'}.")
        self.sent = not isinstance(cause, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)


def transient(error: Refusal) -> bool:
    return error.status in (429, 502, 503, 504)


def _had_no_effect(error: Refusal) -> bool:
    return not error.sent if isinstance(error, Unreachable) else error.status == 429


def refusal_from(problem: dict[str, Any]) -> Refusal:
    refusal = Refusal(problem["status"], problem["error_code"], problem["detail"])
    standard = ("type", "title", "status", "error_code", "detail")
    refusal.extra = {key: value for key, value in problem.items() if key not in standard}
    return refusal


class Transport:
    """Sends requests to one server, over a session that it opens when first needed."""

    def __init__(
        self, url: str, token: Credential | Callable[[], Credential], tenant: str | None, retry_seconds: float
    ) -> None:
        self.url = url.rstrip("/")
        self._token, self.tenant, self._retry_seconds = token, tenant, retry_seconds
        self._session: aiohttp.ClientSession | None = None
        self.answered = False

    async def close(self) -> None:
        if self._session:
            await self._session.close()
            self._session = None

    async def fetch(self, method: str, path: str, *, repeatable: bool, **request: Any) -> bytes:
        """Return the body of a success. A request that is not `repeatable` is sent again only if it had no effect."""
        may_repeat = transient if repeatable else _had_no_effect
        deadline, failures = time.monotonic() + self._retry_seconds, 0
        while True:
            try:
                async with self.open(method, path, **request) as response:
                    return await response.read()
            except Refusal as refusal:
                pause = BACKOFF.pause(failures, at_least=refusal.extra.get("retryAfter", 0))
                failures += 1
                no_contact = not self.answered and failures >= _FIRST_CONTACT_ATTEMPTS
                if not may_repeat(refusal) or no_contact or time.monotonic() + pause >= deadline:
                    raise
            await asyncio.sleep(pause)

    @asynccontextmanager
    async def open(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, Any] | None = None,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
        silence: float | None = 90,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Make one attempt. `path` is already escaped; `silence` is for how many seconds the server may say nothing."""
        self._session = self._session or aiohttp.ClientSession()
        token = self._token() if callable(self._token) else self._token
        given = {**(query or {}), **({"tenantId": self.tenant} if self.tenant else {})}
        whole_path = path if path.startswith("/") else f"/api/v1/audit/{path}"
        params = {name: _parameter(value) for name, value in given.items() if value is not None}
        try:
            async with self._session.request(
                method,
                URL(f"{URL(self.url)}".rstrip("/") + whole_path, encoded=True).with_query(params),
                data=aiohttp.BytesIOPayload(io.BytesIO(body), disposition=None) if body else None,
                headers={**credential_headers(token), **(headers or {})},
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(connect=_CONNECT_SECONDS, sock_read=silence),
            ) as response:
                self.answered = True
                if response.status >= 300:
                    raise await self._refusal(response)
                yield response
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unreachable(self.url, error) from error

    def unexpected(self, what: str, status: int = 500) -> Refusal:
        return Refusal(status, "unexpected_answer", f"{self.url} answered with {what}. Is that Timeline's address?")

    async def _refusal(self, response: aiohttp.ClientResponse) -> Refusal:
        body = await response.read()
        try:
            refusal = refusal_from(jsontext.parse(body))
        except (Refusal, LookupError, TypeError):
            refusal = self.unexpected(f"HTTP {response.status} {response.reason}", response.status)
        if (seconds := response.headers.get("Retry-After", "")).isdecimal():
            refusal.extra["retryAfter"] = int(seconds)
        return refusal


def _parameter(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return ",".join(value) if isinstance(value, list) else str(value)
