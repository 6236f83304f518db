"""When the service runs a retention cycle."""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import datetime

from prometheus_client import Counter

from timeline_contracts.errors import Refusal
from timeline_contracts.times import now
from timeline_retention.maintenance.compaction import refuse_unacknowledged_change
from timeline_retention.report import Report
from timeline_runtime.loops import run_periodically
from timeline_runtime.settings import Settings, StartupError
from timeline_runtime.telemetry.metrics import Metrics
from timeline_store.database import Database
from timeline_store.eventing.positions import EVERYONE, RETENTION, seconds_since_move


class Schedule:
    """The schedule starts a cycle whenever the last one, on any replica, ended an interval ago."""

    def __init__(
        self,
        db: Database,
        settings: Settings,
        metrics: Metrics,
        run_cycle: Callable[[datetime], Awaitable[Report | None]],
    ) -> None:
        self._db, self._settings, self._run_cycle = db, settings, run_cycle
        self._purged = Counter(
            "timeline_purged_events", "Events purged.", ["classification"], registry=metrics.registry
        )

    async def run(self) -> None:
        """Keep to the schedule for ever. A change of profile that nobody acknowledged stops the service instead."""
        settings = self._settings
        try:
            await refuse_unacknowledged_change(self._db, settings)
        except Refusal as refusal:
            if not refusal.retryable:
                raise StartupError(refusal.detail) from None
        await asyncio.sleep(settings.retention_delay_seconds)
        seconds = min(settings.retention_interval_seconds, settings.lease_seconds)
        await run_periodically("retention", self._run_if_due, seconds)

    async def _run_if_due(self) -> None:
        async with self._db.reading() as conn:
            age = await seconds_since_move(conn, RETENTION, EVERYONE)
        if age is not None and age < self._settings.retention_interval_seconds:
            return
        if report := await self._run_cycle(now()):
            for tenant in report.tenants.values():
                for classification, count in tenant.purged.items():
                    self._purged.labels(classification).inc(count)
