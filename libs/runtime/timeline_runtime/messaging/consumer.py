"""The pull consumer, which is the one way to read a JetStream stream.

It pulls by hand, because the client's `fetch` takes a message with a header named `Status` for a control frame and
drops it with those before it, cannot bound a batch in bytes, and does not notice that its consumer was deleted.
"""

import asyncio
import itertools
import time
import uuid
from collections import defaultdict
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import ExitStack, aclosing, suppress
from datetime import UTC, datetime, timedelta

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js.api import AckPolicy, ConsumerConfig, RetentionPolicy
from nats.js.errors import NotFoundError

from timeline_contracts import jsontext, subjects
from timeline_contracts.cloudevents import has_envelope, is_binary, to_structured
from timeline_contracts.errors import Refusal
from timeline_contracts.limits import MIB
from timeline_runtime.messaging.broker import BROKER_ERRORS, Broker
from timeline_runtime.messaging.released_defaults import UNLIMITED, replace_released_defaults
from timeline_runtime.messaging.streams import create_streams
from timeline_runtime.settings import Settings
from timeline_runtime.telemetry.logs import log
from timeline_store.intake import Message

BATCH_MESSAGES = 500  # A batch is large enough to share a commit, and bounded in bytes to bound the memory.
BATCH_BYTES = 2 * MIB
_PULL_SECONDS = 2  # An idle pull ends after this, so that a lost consumer is soon noticed.
_BATCHES_IN_FLIGHT = 4  # Further batches are pulled and prepared while one commits.
_RETRY_SECONDS = 1  # Messages that could not be kept are tried again after this, which does not grow.
_INSPECTION_SECONDS = 4  # Long enough for an acked message to have left the stream by the next inspection.
# Messages that are put off come again no faster than this for each tenant, so that they never crowd out another's.
_PUT_OFF_MESSAGES_A_SECOND, _PUT_OFF_BYTES_A_SECOND = 1000, 4 * MIB
# Ids that are derived from it are stored for ever, so it can never change.
_NAMESPACE = uuid.UUID("6f0b5d0e-5c1a-4f0e-9d55-74696d656c6e")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Keep = Callable[[str, list[Message]], Awaitable[None]]
"""Commits the messages of one tenant, whose id is unchecked. After a `Refusal` it is given the same ones again."""


class NoRoom(Exception):
    """A `Keep` cannot take these messages for now. They stay in the broker, which refuses more once it is full."""


def message_of(subject: str, place: str, nanoseconds: int, body: bytes) -> Message:
    """Name a message by its place and the broker's time, because a stream that is created again counts from 1."""
    name = uuid.uuid5(_NAMESPACE, f"{subject} {place} {nanoseconds}")
    time = _EPOCH + timedelta(microseconds=nanoseconds // 1000)
    return Message(name, subject.replace("\0", "\ufffd"), time, body)


def from_delivery(delivery: Msg) -> Message:
    tokens = delivery.reply.split(".")
    # $JS.ACK.[domain.account.]stream.consumer.deliveries.sequence.consumer-sequence.nanoseconds.pending[.token]
    sequence, _, nanoseconds = tokens[5:8] if len(tokens) == 9 else tokens[7:10]
    return message_of(delivery.subject, sequence, int(nanoseconds), _body_of(delivery))


def _body_of(delivery: Msg) -> bytes:
    """Give a message's body. A CloudEvent in binary mode has part of itself in headers, which are not kept."""
    if delivery.headers and delivery.subject.startswith(subjects.events("")) and is_binary(delivery.headers):
        try:
            return delivery.data if has_envelope(delivery.data) else to_structured(delivery.headers, delivery.data)
        except Refusal:
            pass  # Its data is not JSON, and it becomes a dead letter for that reason.
    return delivery.data


class _Silence(TimeoutError):
    """The server did not end a pull as it should: it may have restarted, or lost the consumer."""


class Consumer:
    """A durable consumer that all replicas share. A message comes again until it is acked, however often."""

    def __init__(self, broker: Broker, settings: Settings, stream: str, name: str) -> None:
        self._broker, self._settings = broker, settings
        self._stream, self._name = stream, name
        self._arrived: list[Msg] = []
        self._pull_ended = asyncio.Event()
        self._reply = ""
        self._status: str | None = None
        self._inspection_due = 0.0
        self._passed_over: int | None = None
        self._due: dict[str, float] = {}
        """When the last of the messages that each tenant has had put off comes again, on the monotonic clock."""

    async def drain(self, keep: Keep) -> None:
        """Hand the stream's messages to `keep`, for ever. Each is acked once `keep` has returned."""
        slots = asyncio.Semaphore(_BATCHES_IN_FLIGHT)
        async with asyncio.TaskGroup() as group, aclosing(self.batches()) as batches:
            async for batch in batches:
                await slots.acquire()
                group.create_task(self._traced(keep, batch)).add_done_callback(lambda _: slots.release())

    async def _traced(self, keep: Keep, batch: list[Msg]) -> None:
        """Each message that is part of a trace gets a span there, from its delivery to its ack."""
        tracer = self._broker.tracer
        parents = (
            [message.headers for message in batch if message.headers and "traceparent" in message.headers]
            if tracer.is_on
            else []
        )
        with ExitStack() as spans:
            for parent in parents:
                spans.enter_context(tracer.span(f"process {self._stream}", "CONSUMER", parent))
            await self._take_batch(keep, batch)

    async def _take_batch(self, keep: Keep, batch: list[Msg]) -> None:
        async def take(tenant: str, deliveries: list[Msg]) -> None:
            try:
                await _take(keep, tenant, deliveries)
            except NoRoom:
                await self._put_off(tenant, deliveries)

        by_tenant = defaultdict(list)
        for delivery in batch:
            by_tenant[subjects.tenant_of(delivery.subject)].append(delivery)
        await asyncio.gather(*itertools.starmap(take, by_tenant.items()))

    async def _put_off(self, tenant: str, deliveries: list[Msg]) -> None:
        """Have the broker deliver these again later, behind those of the tenant that were put off before."""
        now, size = time.monotonic(), sum(len(delivery.data) for delivery in deliveries)
        seconds = max(len(deliveries) / _PUT_OFF_MESSAGES_A_SECOND, size / _PUT_OFF_BYTES_A_SECOND)
        self._due[tenant] = due = max(self._due.get(tenant, 0), now + _RETRY_SECONDS) + seconds
        with suppress(*BROKER_ERRORS):  # Without an answer, a message comes again too.
            for delivery in deliveries:
                await delivery.nak(due - now)

    async def batches(self) -> AsyncGenerator[list[Msg]]:
        """Yield whatever is waiting, as soon as there is anything, for ever. Close it with `aclosing`."""
        client = await self._broker.client()
        inbox = client.new_inbox()
        subscription = await client.subscribe(f"{inbox}.*", cb=self._receive)
        exists = False
        try:
            for number in itertools.count():
                try:
                    if exists and await self._has_passed_over_messages(client):
                        log.warning("consumer_ahead_of_stream", stream=self._stream)
                        await client.jetstream(timeout=_PULL_SECONDS).delete_consumer(self._stream, self._name)
                        exists = False
                    if not exists:
                        await self._create(client)
                    exists = await self._pull(client, f"{inbox}.{number}")
                except BROKER_ERRORS as error:
                    log.warning("consumer_unavailable", stream=self._stream, error=type(error).__name__)
                    exists = False
                if self._arrived:
                    batch, self._arrived = self._arrived, []
                    yield batch
                elif not exists:
                    await asyncio.sleep(0.5)
        finally:
            with suppress(*BROKER_ERRORS):
                await subscription.unsubscribe()

    async def _has_passed_over_messages(self, client: Client) -> bool:
        """Say whether the work queue holds a message that the consumer takes for acked, and would never deliver.

        After a crash on a full disk, NATS can count an empty stream from 1 again while its consumer keeps its place.
        An acked message also stays for a moment, so the same one must be found by two inspections in a row.
        """
        if time.monotonic() < self._inspection_due:
            return False
        self._inspection_due = time.monotonic() + _INSPECTION_SECONDS
        js, earlier = client.jetstream(timeout=_PULL_SECONDS), self._passed_over
        floor = (await js.consumer_info(self._stream, self._name)).ack_floor
        stream = await js.stream_info(self._stream)
        is_waiting = stream.config.retention == RetentionPolicy.WORK_QUEUE and stream.state.messages
        first = stream.state.first_seq
        self._passed_over = first if is_waiting and floor and first <= floor.stream_seq else None
        return earlier is not None and earlier == self._passed_over

    async def _create(self, client: Client) -> None:
        js = client.jetstream(timeout=_PULL_SECONDS)
        try:
            config = (await js.consumer_info(self._stream, self._name)).config
        except NotFoundError:
            await create_streams(client, self._settings)
            config = ConsumerConfig(
                durable_name=self._name,
                ack_policy=AckPolicy.EXPLICIT,
                ack_wait=self._settings.redelivery_seconds,
                max_deliver=-1,
                max_ack_pending=UNLIMITED,
            )
            await js.add_consumer(self._stream, config)
        try:
            await replace_released_defaults(js, self._stream, config, self._settings.max_backlog_messages)
        except BROKER_ERRORS as error:  # A broker that allows no such change must still be read.
            log.warning("released_defaults_kept", stream=self._stream, error=type(error).__name__)

    async def _pull(self, client: Client, reply: str) -> bool:
        """Ask for one batch. False if the server's answer says that the consumer may be gone."""
        self._reply, self._status = reply, None
        self._pull_ended.clear()
        request = {
            "batch": BATCH_MESSAGES,
            "max_bytes": BATCH_BYTES + client.max_payload,
            # Together these mean: wait for the first message, but not for the batch to fill.
            "no_wait": True,
            "expires": _PULL_SECONDS * 10**9,
        }
        await client.publish(f"$JS.API.CONSUMER.MSG.NEXT.{self._stream}.{self._name}", jsontext.encode(request), reply)
        try:
            await asyncio.wait_for(self._pull_ended.wait(), _PULL_SECONDS + 1)
        except TimeoutError:
            raise _Silence from None
        return bool(self._arrived) or self._status in ("404", "408")

    async def _receive(self, message: Msg) -> None:
        if message.reply:  # A control frame has none.
            self._arrived.append(message)
            if len(self._arrived) >= BATCH_MESSAGES:
                self._pull_ended.set()
        elif message.subject == self._reply:
            self._status = (message.headers or {}).get("Status")
            self._pull_ended.set()


async def _take(keep: Keep, tenant: str, deliveries: list[Msg]) -> None:
    """Keep and ack the messages. While the database is away they are held, so no more are pulled and none is buried."""
    messages = [from_delivery(delivery) for delivery in deliveries]
    while True:
        try:
            await keep(tenant, messages)
            break
        except Refusal as refusal:
            log.warning("intake_waiting", error_code=refusal.error_code)
        await asyncio.sleep(_RETRY_SECONDS)
        with suppress(*BROKER_ERRORS):
            for delivery in deliveries:
                await delivery.in_progress()
    with suppress(*BROKER_ERRORS):  # A lost ack brings the message again, as a duplicate.
        for delivery in deliveries:
            await delivery.ack()
