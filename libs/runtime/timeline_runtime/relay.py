"""Sending the outbox."""

from collections.abc import Awaitable, Callable

from nats.js.errors import NoStreamResponseError

from timeline_runtime.broker import BROKER_ERRORS
from timeline_runtime.context import Context
from timeline_runtime.crew import outlasting, pause
from timeline_runtime.logs import log
from timeline_runtime.streams import create_streams
from timeline_store.database import Connection
from timeline_store.eventing import outbox

_PUBLISH_SECONDS = 3

Body = Callable[[Connection, outbox.Outgoing], Awaitable[bytes | None]]
"""Makes a message, or gives None to drop it. What it writes commits only if the broker has taken the message."""


async def relay(ctx: Context, topic: str, body: Body) -> None:
    """A crash after a publish sends that message again, under the same id, which the stream knows as a duplicate."""
    while True:
        with outlasting(f"outbox/{topic}"):
            try:
                while ctx.broker.is_connected and await _send_one(ctx, topic, body):
                    pass
            except NoStreamResponseError:
                await create_streams(await ctx.broker.client(), ctx.settings)
            except BROKER_ERRORS as error:
                log.warning("outbox_waiting", topic=topic, error=type(error).__name__)
        await pause(ctx.enqueued(topic), ctx.settings.sweep_seconds)


async def _send_one(ctx: Context, topic: str, body: Body) -> bool:
    js = (await ctx.broker.client()).jetstream(timeout=_PUBLISH_SECONDS)
    async with ctx.db.writing() as conn:
        message = await outbox.take(conn, topic)
        if message and (data := await body(conn, message)) is not None:
            with ctx.tracer.span(f"send {topic}", "PRODUCER", {"traceparent": message.trace_parent or ""}):
                trace = {"traceparent": parent} if (parent := outbox.TRACE_PARENT.get()) else {}
                await js.publish(message.subject, data, headers={"Nats-Msg-Id": message.message_id} | trace)
    return message is not None
