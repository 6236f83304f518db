"""The connection to NATS. It is made in the background and kept for ever, so nothing waits for it to start."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import nats.errors
from faststream.nats import NatsBroker, NatsMessage
from faststream.nats.security import NatsCredentials, NatsSecurity
from nats.aio.client import Client
from nats.aio.msg import Msg

from timeline_runtime.settings import Settings
from timeline_runtime.telemetry.logs import log
from timeline_runtime.telemetry.tracing import Tracer
from timeline_runtime.tls import broker_credentials, broker_tls

BROKER_ERRORS = (nats.errors.Error, TimeoutError, OSError)
_PUBLISH_SECONDS = 3  # The outbox holds a transaction open while it waits for the stream's answer.


class BrokerClosed(Exception):
    """The client gave up the connection for good. Only a restart brings it back."""


class NobodyListens(Exception):
    """No process answers requests on that subject."""


class Broker:
    """The process's connection to NATS.

    FastStream carries what is published and the plain subscriptions. Streams, the witness's bucket and the pull
    consumer use the client beneath it.
    """

    def __init__(self, settings: Settings, tracer: Tracer) -> None:
        self.tracer = tracer
        self._closed = asyncio.Event()
        self._client: Client | None = None
        self._ready = asyncio.Event()
        self._attempted = asyncio.Event()
        self._last_error: str | None = None
        tls, credentials = broker_tls(settings), broker_credentials(settings)
        self._faststream = NatsBroker(
            settings.nats_url.get_secret_value().split(","),
            name="timeline",
            logger=None,
            max_reconnect_attempts=-1,
            reconnect_time_wait=1,
            ping_interval=10,
            error_cb=self._on_error,
            reconnected_cb=self._on_connected,
            closed_cb=self._on_closed,
            security=NatsCredentials(credentials, ssl_context=tls) if credentials else NatsSecurity(ssl_context=tls),
        )

    @property
    def is_connected(self) -> bool:
        return self._client is not None and self._client.is_connected

    @property
    def last_error(self) -> str | None:
        """The type of what went wrong since the connection was last made."""
        return self._last_error

    async def client(self) -> Client:
        """Give the client, once the first connection is made. From then on the same client reconnects by itself."""
        await self._ready.wait()
        assert self._client is not None
        return self._client

    async def publish(self, subject: str, body: bytes) -> None:
        """Send a message that may be lost: nothing waits for the server to take it."""
        await self._ready.wait()
        await self._faststream.publish(body, subject, headers={"content-type": "text/plain"})

    async def publish_durably(self, stream: str, subject: str, body: bytes, headers: dict[str, str]) -> None:
        """Send JSON, and wait until the stream has it. After a timeout it may have it all the same."""
        await self._ready.wait()
        headers = headers | {"content-type": "application/json"}
        await self._faststream.publish(body, subject, headers, stream=stream, timeout=_PUBLISH_SECONDS)

    async def subscribe(self, subject: str, heard: Callable[[str], None]) -> None:
        """From now on, call `heard` with the subject of each message that matches. Bodies are not read."""
        await self._ready.wait()
        subscriber = self._faststream.subscriber(subject, decoder=_undecoded, no_reply=True)

        @subscriber
        async def handle(message: NatsMessage) -> None:
            heard(message.raw_message.subject)

        await subscriber.start()

    async def request(self, subject: str, body: bytes, seconds: float) -> bytes:
        """Send a request to one of the processes that `answer` on the subject, and wait for its reply."""
        if not self.is_connected:
            raise nats.errors.ConnectionClosedError
        try:
            reply: bytes = (await self._faststream.request(body, subject, timeout=seconds)).body
        except nats.errors.NoRespondersError:
            raise NobodyListens from None
        return reply

    async def answer(self, subject: str, reply_to: Callable[[bytes], Awaitable[bytes]]) -> None:
        """Reply to requests on the subject, several at once, until cancelled. Each reaches one answering process."""
        await self._ready.wait()
        subscriber = self._faststream.subscriber(subject, "workers", decoder=_undecoded, no_reply=True)
        requests: asyncio.Queue[Msg] = asyncio.Queue()

        @subscriber
        async def handle(message: NatsMessage) -> None:
            requests.put_nowait(message.raw_message)

        async def reply(request: Msg) -> None:
            try:
                await request.respond(await reply_to(request.data))
            except Exception:
                log.exception("request_not_answered", subject=subject)

        await subscriber.start()
        async with asyncio.TaskGroup() as replies:
            while True:
                replies.create_task(reply(await requests.get()))

    async def first_attempt(self) -> None:
        """Wait until the first connection has been made or has failed, but no longer than two seconds."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._attempted.wait(), 2)

    async def run(self) -> None:
        """Hold the connection until cancelled."""
        self._client = client = await self._faststream.connect()
        try:
            await self._faststream.start()
            await self._on_connected()
            self._ready.set()
            self._attempted.set()
            await self._closed.wait()
            raise BrokerClosed
        finally:
            # FastStream's own stop() drains, which raises while the server is away.
            with suppress(*BROKER_ERRORS):
                await asyncio.wait_for(client.close(), 2)

    async def _on_error(self, error: Exception) -> None:
        kind = "AuthorizationError" if "authorization" in str(error).lower() else type(error).__name__
        if kind != self._last_error:
            log.warning("broker_error", error=kind)
        self._last_error = kind
        self._attempted.set()

    async def _on_connected(self) -> None:
        self._last_error = None
        log.info("broker_connected")

    async def _on_closed(self) -> None:
        self._closed.set()


async def _undecoded(message: NatsMessage) -> bytes:
    body: bytes = message.body
    return body
