"""Relaying the outbox: messages that were committed with their cause are published afterwards."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial

from nats.js.errors import NoStreamResponseError

from timeline_runtime.loops import run_periodically
from timeline_runtime.messaging.broker import BROKER_ERRORS, Broker
from timeline_runtime.messaging.streams import create_streams, stream_of
from timeline_runtime.settings import Settings
from timeline_runtime.telemetry.logs import log
from timeline_store.database import Connection, Database
from timeline_store.eventing import outbox

Body = Callable[[Connection, outbox.Outgoing], Awaitable[bytes | None]]
"""Makes a message, or gives None to drop it. What it writes commits only if the broker has taken the message."""
Gate = Callable[[], Awaitable[outbox.HeldBack]]
"""Says, before each message, whose messages must wait."""


class Outbox:
    """Publishes the outbox's rows, one topic for each call of `relay`. Tenants take turns, a message each."""

    def __init__(self, db: Database, broker: Broker, settings: Settings) -> None:
        self._db, self._broker, self._settings = db, broker, settings
        self._wake: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._last_tenant: defaultdict[str, str] = defaultdict(str)

    def wake(self, topic: str) -> None:
        """Call this after committing an outbox row, so that this process's relay need not wait for its next sweep."""
        self._wake[topic].set()

    async def relay(self, topic: str, body: Body, gate: Gate | None = None) -> None:
        """Publish the topic's rows for ever.

        A crash after a publish sends that message again, under the same id, which the stream knows as a duplicate.
        """
        send_waiting = partial(self._send_waiting, topic, body, gate)
        await run_periodically(f"outbox/{topic}", send_waiting, self._settings.sweep_seconds, self._wake[topic])

    async def _send_waiting(self, topic: str, body: Body, gate: Gate | None) -> None:
        try:
            while self._broker.is_connected and await self._send_next(topic, body, gate):
                pass
        except NoStreamResponseError:
            await create_streams(await self._broker.client(), self._settings)
        except BROKER_ERRORS as error:
            log.warning("outbox_waiting", topic=topic, error_code="broker_unavailable", error=type(error).__name__)

    async def _send_next(self, topic: str, body: Body, gate: Gate | None) -> bool:
        held_back = await gate() if gate else outbox.HeldBack()
        async with self._db.writing() as conn:
            message = await outbox.take(conn, topic, self._last_tenant[topic], held_back)
            self._last_tenant[topic] = message.tenant if message else ""
            if message and (data := await body(conn, message)) is not None:
                with self._broker.tracer.span(f"send {topic}", "PRODUCER", {"traceparent": message.trace_parent or ""}):
                    trace = {"traceparent": parent} if (parent := outbox.TRACE_PARENT.get()) else {}
                    headers = {"Nats-Msg-Id": message.message_id} | trace
                    await self._broker.publish_durably(stream_of(message.subject), message.subject, data, headers)
        return message is not None
