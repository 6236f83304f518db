"""The two ways from a spool to Timeline, and their credentials."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from pydantic import ValidationError
from yarl import URL

from timeline_client.transport import Credential, Transport, credential_headers, json_array
from timeline_contracts import scopes, subjects
from timeline_contracts.answers import BatchReceipt, Rejection
from timeline_contracts.envelopes import Envelope, envelope_headers
from timeline_contracts.errors import Refusal
from timeline_contracts.times import now

if TYPE_CHECKING:
    import nats.aio.client

T = TypeVar("T")
PerTenant = Mapping[str, T] | Callable[[str], T | Awaitable[T]]
Send = Callable[[str, Sequence[bytes]], Awaitable[Sequence[Rejection]]]
"""Delivers one tenant's events and gives those refused for good. A `Refusal` of status 413 asks for fewer at once;
after any other error they are all sent again."""

_IDLE_CONNECTIONS = 64
_HEADER_ROOM = 256


class Sender(Protocol):
    def open(self) -> AbstractAsyncContextManager[Send]:
        """Connect, and give the function that sends. It is called once in each process, on the emitter's loop."""


class IdentityEnvelopes:
    """Makes credentials for any tenant, signed with the server's `TIMELINE_IDENTITY_ENVELOPE_KEY`."""

    def __init__(self, key: str, subject: str, scopes: Sequence[str] = (scopes.INGEST,)) -> None:
        self._key, self._subject, self._scopes = key, subject, list(scopes)

    def __call__(self, tenant: str) -> dict[str, str]:
        issued = now()
        times = {"issued_at_utc": issued, "expires_at_utc": issued + timedelta(minutes=1)}
        return envelope_headers(Envelope(subject=self._subject, tenant=tenant, scopes=self._scopes, **times), self._key)


async def _credential(provider: PerTenant[T], tenant: str) -> T:
    try:
        found = provider[tenant] if isinstance(provider, Mapping) else await asyncio.to_thread(provider, tenant)
        return await found if inspect.isawaitable(found) else found
    except Exception as error:  # Its message may hold a secret.
        detail = f"The credential provider gave none for this tenant ({type(error).__name__})."
        raise Refusal(401, "no_credential", detail) from None


class HttpSender:
    """Sends batches to Timeline's HTTP API.

    `credentials` is one token, a token for each tenant, or a function of the tenant that is asked for each batch.
    """

    def __init__(self, url: str, credentials: str | PerTenant[Credential]) -> None:
        if URL(url).scheme not in ("http", "https") or not URL(url).host:
            raise ValueError("Timeline's URL starts with http:// or https://")
        self._url, self._credentials = url, credentials

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Send]:
        transport, given = Transport(self._url, {}, None, 0), self._credentials

        async def send(tenant: str, events: Sequence[bytes]) -> Sequence[Rejection]:
            credential = given if isinstance(given, str) else await _credential(given, tenant)
            headers = {"Content-Type": "application/json", **credential_headers(credential)}
            # With the tenant named, another tenant's token gets a 403 and stores nothing.
            request: dict[str, Any] = {"query": {"tenantId": tenant}, "headers": headers, "body": json_array(events)}
            async with transport.open("POST", "ingest/batch", **request) as response:
                body = await response.read()
            with suppress(ValidationError):
                receipt = BatchReceipt.model_validate_json(body, extra="allow")
                if receipt.accepted + receipt.duplicates + len(receipt.rejected) == len(events):
                    return receipt.rejected
            raise transport.unexpected("something other than a receipt for these events")

        try:
            yield send
        finally:
            await transport.close()


class NatsSender:
    """Publishes batches to JetStream, on a connection for each tenant.

    `credentials` gives a tenant's options for `nats.connect`, such as `user`.
    """

    def __init__(self, url: str, credentials: PerTenant[Mapping[str, Any]] | None = None) -> None:
        self._servers, self._credentials = url.split(","), credentials

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Send]:
        import nats.errors  # Only those who use it pay for loading it.
        from nats.aio.client import Client as Broker

        idle: dict[str, Broker] = {}

        async def send(tenant: str, events: Sequence[bytes]) -> Sequence[Rejection]:
            broker = idle.pop(tenant, None) or Broker()
            try:
                if not broker.is_connected:
                    await _hang_up(broker)
                    await (broker := Broker()).connect(self._servers, **await self._options(tenant))
                # The broker would drop the connection.
                if fits := len(message := json_array(events)) + _HEADER_ROOM <= broker.max_payload:
                    subject = subjects.audit_ingest(tenant)
                    await broker.jetstream().publish(subject, message, timeout=10, stream=subjects.AUDIT_STREAM)
            except BaseException as error:
                cause = broker.last_error or error
                await _hang_up(broker)
                if isinstance(error, nats.errors.Error | OSError):
                    raise Refusal(503, "not_published", f"The broker did not take the events: {cause}.") from None
                raise
            idle[tenant] = broker
            if len(idle) > _IDLE_CONNECTIONS:
                await _hang_up(idle.pop(next(iter(idle))))
            if not fits:
                raise Refusal(413, "message_too_large", f"It is over the broker's max_payload, {broker.max_payload:,}.")
            return []

        try:
            yield send
        finally:
            for broker in idle.values():
                await _hang_up(broker)

    async def _options(self, tenant: str) -> dict[str, Any]:
        """Return a tenant's connection options. The spool does the retrying, so the library must not."""
        own = {} if self._credentials is None else await _credential(self._credentials, tenant)
        once = {"allow_reconnect": False, "max_reconnect_attempts": 1, "reconnect_time_wait": 0}
        return {"inbox_prefix": f"_INBOX_tenant.{tenant}", "error_cb": _ignore, **own, **once}


def sole_tenant(sender: Sender) -> str | None:
    """Return the tenant of a sender whose credentials are a mapping with just one."""
    credentials = sender._credentials if isinstance(sender, HttpSender | NatsSender) else None
    return next(iter(credentials)) if isinstance(credentials, Mapping) and len(credentials) == 1 else None


async def _ignore(_: Exception) -> None:
    """Ignore a connection's error: the publish fails too, and reports it."""


async def _hang_up(broker: "nats.aio.client.Client") -> None:
    with suppress(Exception):
        await asyncio.wait_for(broker.close(), 1)
