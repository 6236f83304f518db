"""Draining an intake stream. A message is acked once PostgreSQL has it: as events, a dead letter, or parked."""

import asyncio
from dataclasses import dataclass
from functools import partial
from typing import Any

from prometheus_client import Counter

from timeline_contracts.errors import Refusal
from timeline_contracts.limits import MIB
from timeline_contracts.names import TENANT
from timeline_ingest.intake.messages import settle
from timeline_ingest.intake.pipeline import Pipeline
from timeline_runtime.loops import Task, run_periodically
from timeline_runtime.messaging.broker import Broker
from timeline_runtime.messaging.consumer import BATCH_BYTES, BATCH_MESSAGES, Consumer, NoRoom
from timeline_runtime.recent import Recent
from timeline_runtime.settings import Settings
from timeline_runtime.telemetry.logs import log
from timeline_runtime.telemetry.metrics import Metrics
from timeline_store import intake
from timeline_store.database import UNAVAILABLE, Database
from timeline_store.intake import Message

_PATIENCE_SECONDS = 2  # The longest that one tenant's commit can hold up the stream.
_RETRY_SECONDS = 1
# What one tenant may have parked from one stream. It covers a slow commit or a burst. The rest stays in the broker.
_MAX_PARKED_MESSAGES, _MAX_PARKED_BYTES = 10_000, 64 * MIB


@dataclass
class _Room:
    """How much more a tenant may park. A batch is taken whole while anything is left."""

    messages: int
    bytes: int

    def take(self, messages: list[Message]) -> None:
        if self.messages <= 0 or self.bytes <= 0:
            raise NoRoom
        self.messages -= len(messages)
        self.bytes -= sum(len(message.body) for message in messages)


class IntakeCounters:
    """The metrics that the intakes of both streams share."""

    def __init__(self, metrics: Metrics) -> None:
        registry = metrics.registry
        self.buried = Counter("timeline_dead_letters", "Events refused from the broker.", registry=registry)
        self.parked = Counter("timeline_parked_messages", "Messages of stalled tenants set aside.", registry=registry)


class StreamIntake:
    """Feeds one intake stream to its pipeline, and parks the messages of a tenant that would hold up the others."""

    def __init__(
        self, stream: str, pipeline: Pipeline[Any, Any], db: Database, counters: IntakeCounters, max_backlog: int
    ) -> None:
        self._stream, self._pipeline, self._db, self._counters = stream, pipeline, db, counters
        self._stalled: set[str] = set()
        """These tenants' messages are parked without a try, which also keeps them behind those parked before."""
        self._draining: set[str] = set()
        self._max_parked = min(_MAX_PARKED_MESSAGES, max_backlog)
        self._rooms = Recent(self._room_of)

    def tasks(self, broker: Broker, settings: Settings) -> list[Task]:
        consumer = Consumer(broker, settings, self._stream, "ingest")
        return [partial(consumer.drain, self.store_or_park), self._drain_parked]

    async def store_or_park(self, tenant: str, messages: list[Message]) -> None:
        """Store the messages, or park them if the tenant is slow, stopped or over its rate.

        Raises `NoRoom` if it has parked all that it may.
        """
        if not TENANT.fullmatch(tenant):
            return await self._settle(tenant, messages)
        if tenant not in self._stalled:
            try:
                return await asyncio.wait_for(self._settle(tenant, messages), _PATIENCE_SECONDS)
            except Exception as error:
                if isinstance(error, Refusal) and error.error_code == UNAVAILABLE:
                    raise
                _log_stall(tenant, error)
        try:
            (await self._rooms.get(tenant)).take(messages)
        except NoRoom:
            self._stalled.add(tenant)
            raise
        async with self._db.writing() as conn:
            await intake.park(conn, tenant, messages)
        self._stalled.add(tenant)
        self._counters.parked.inc(len(messages))

    async def _room_of(self, tenant: str) -> _Room:
        async with self._db.alone() as conn:
            count, size = await intake.parked_size(conn, self._stream, tenant, self._max_parked)
        return _Room(self._max_parked - count, _MAX_PARKED_BYTES - size)

    async def _settle(self, tenant: str, messages: list[Message], *, parked: bool = False) -> None:
        if buried := await settle(self._db, self._pipeline, tenant, messages, parked=parked):
            log.warning("dead_letters", tenant=tenant[:64], count=buried)
            self._counters.buried.inc(buried)

    async def _drain_parked(self) -> None:
        """Store parked messages, for ever. Any replica may take any of them, because storing one twice does nothing."""
        async with asyncio.TaskGroup() as group:
            await run_periodically("parked_messages", partial(self._start_drains, group), _RETRY_SECONDS)

    async def _start_drains(self, group: asyncio.TaskGroup) -> None:
        async with self._db.reading() as conn:
            tenants = await intake.parked_tenants(conn, self._stream)
        self._stalled.intersection_update(tenants)
        for tenant in set(tenants) - self._draining:
            self._draining.add(tenant)
            group.create_task(self._drain(tenant))

    async def _drain(self, tenant: str) -> None:
        """Store one tenant's parked messages, oldest first, until none is left or it stalls again."""
        try:
            async with self._pipeline.locked(tenant):
                pass  # This fails cheaply if the tenant is still stalled.
            while True:
                async with self._db.reading() as conn:
                    messages = await intake.oldest_parked(conn, self._stream, tenant, 2 * BATCH_MESSAGES, BATCH_BYTES)
                if len(messages) < BATCH_MESSAGES:
                    self._stalled.discard(tenant)  # Else a steady flow would go through the table for ever.
                if not messages:
                    return
                await self._settle(tenant, messages, parked=True)
        except Exception as error:
            _log_stall(tenant, error)
            await asyncio.sleep(_RETRY_SECONDS)
        finally:
            self._draining.discard(tenant)


def _log_stall(tenant: str, error: Exception) -> None:
    if isinstance(error, Refusal | TimeoutError):
        log.warning("tenant_stalled", tenant=tenant, error_code=getattr(error, "error_code", "slow_commit"))
    else:
        log.error("tenant_stalled", tenant=tenant, exc_info=error)
