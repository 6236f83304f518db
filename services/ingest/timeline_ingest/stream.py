"""Draining the audit stream. A message is acked once PostgreSQL has it: as entries, a dead letter, or parked."""

import asyncio
from collections import defaultdict
from contextlib import aclosing, suppress

from nats.aio.msg import Msg
from prometheus_client import Counter

from timeline_contracts import subjects
from timeline_contracts.errors import Refusal
from timeline_contracts.names import TENANT
from timeline_ingest.messages import from_delivery, settle
from timeline_runtime.broker import BROKER_ERRORS
from timeline_runtime.consumer import BATCH_BYTES, BATCH_MESSAGES, Consumer
from timeline_runtime.context import Context
from timeline_runtime.logs import log
from timeline_store import intake
from timeline_store.database import UNAVAILABLE
from timeline_store.intake import Message

_BATCHES_IN_FLIGHT = 4
_PATIENCE_SECONDS = 2  # The longest that one tenant's commit can hold up the stream.
_RETRY_SECONDS = 1


class StreamIntake:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._stalled: set[str] = set()
        """Their messages are parked without a try, which also keeps them behind those parked before."""
        registry = ctx.metrics.registry
        self._buried = Counter("timeline_dead_letters", "Events refused from the broker.", registry=registry)
        self._parked = Counter("timeline_parked_messages", "Messages of stalled tenants set aside.", registry=registry)

    async def consume(self) -> None:
        consumer = Consumer(self._ctx.broker, self._ctx.settings, subjects.AUDIT_STREAM, "ingest")
        slots = asyncio.Semaphore(_BATCHES_IN_FLIGHT)
        async with asyncio.TaskGroup() as group, aclosing(consumer.batches()) as batches:
            async for batch in batches:
                await slots.acquire()
                group.create_task(self._take_batch(batch)).add_done_callback(lambda _: slots.release())

    async def _take_batch(self, batch: list[Msg]) -> None:
        by_tenant = defaultdict(list)
        for delivery in batch:
            by_tenant[subjects.tenant_of(delivery.subject)].append(delivery)
        await asyncio.gather(*(self._take(tenant, deliveries) for tenant, deliveries in by_tenant.items()))

    async def _take(self, tenant: str, deliveries: list[Msg]) -> None:
        """While the database is away the messages are held, so that no more are pulled and none is buried."""
        messages = [from_delivery(delivery) for delivery in deliveries]
        while True:
            try:
                await self._store_or_park(tenant, messages)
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

    async def _store_or_park(self, tenant: str, messages: list[Message]) -> None:
        if not TENANT.fullmatch(tenant):
            return await self._settle(tenant, messages)
        if tenant not in self._stalled:
            try:
                return await asyncio.wait_for(self._settle(tenant, messages), _PATIENCE_SECONDS)
            except Exception as error:
                if isinstance(error, Refusal) and error.error_code == UNAVAILABLE:
                    raise
                _log_stall(tenant, error)
        async with self._ctx.db.writing() as conn:
            await intake.park(conn, tenant, messages)
        self._stalled.add(tenant)
        self._parked.inc(len(messages))

    async def _settle(self, tenant: str, messages: list[Message], *, parked: bool = False) -> None:
        if buried := await settle(self._ctx, tenant, messages, parked=parked):
            log.warning("dead_letters", tenant=tenant[:64], count=buried)
            self._buried.inc(buried)

    async def drain_parked(self) -> None:
        """Any replica may take any parked message, because storing one twice does nothing."""
        draining: dict[str, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as group:
            while True:
                with suppress(Refusal):
                    async with self._ctx.db.reading() as conn:
                        tenants = await intake.parked_tenants(conn)
                    self._stalled.intersection_update(tenants)
                    draining = {tenant: task for tenant, task in draining.items() if not task.done()}
                    for tenant in set(tenants) - draining.keys():
                        draining[tenant] = group.create_task(self._drain(tenant))
                await asyncio.sleep(_RETRY_SECONDS)

    async def _drain(self, tenant: str) -> None:
        try:
            async with self._ctx.writer.locked(tenant):  # A cheap way to learn that it is still stalled.
                pass
            while True:
                async with self._ctx.db.reading() as conn:
                    messages = await intake.oldest_parked(conn, tenant, 2 * BATCH_MESSAGES, BATCH_BYTES)
                if len(messages) < BATCH_MESSAGES:
                    self._stalled.discard(tenant)  # Else a steady flow would go through the table for ever.
                if not messages:
                    return
                await self._settle(tenant, messages, parked=True)
        except Exception as error:
            _log_stall(tenant, error)
            await asyncio.sleep(_RETRY_SECONDS)


def _log_stall(tenant: str, error: Exception) -> None:
    if isinstance(error, Refusal | TimeoutError):
        log.warning("tenant_stalled", tenant=tenant, error_code=getattr(error, "error_code", "slow_commit"))
    else:
        log.error("tenant_stalled", tenant=tenant, exc_info=error)
