"""The anonymous routes that every service has."""

import asyncio
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from timeline_contracts.scopes import ANONYMOUS
from timeline_contracts.wire import Wire
from timeline_runtime.http.openapi import describe
from timeline_runtime.http.requests import Call
from timeline_runtime.http.responses import json_response
from timeline_runtime.http.routes import Route, Routes
from timeline_runtime.messaging.asyncapi import describe_subjects
from timeline_runtime.messaging.broker import Broker
from timeline_runtime.probes import BrokerProblem, DatabaseProblem, broker_problem, database_problem
from timeline_runtime.settings import Settings
from timeline_runtime.telemetry.metrics import Metrics
from timeline_store.database import Database

Problem = DatabaseProblem | BrokerProblem | Literal["starting"]


class Health(Wire):
    status: Literal["healthy", "degraded", "unhealthy"]
    database: bool | None = None
    """Whether PostgreSQL has just committed a write."""
    broker: bool | None = None
    """Whether NATS has just stored a message."""
    problems: list[Problem] | None = None


class _Readiness:
    """Probes both servers. Requests that overlap share one probe, so anonymous callers hold one connection at most."""

    def __init__(self, needs_writes: bool) -> None:
        self._needs_writes = needs_writes
        self._probing: asyncio.Task[Health] | None = None

    async def check(self, db: Database, broker: Broker, settings: Settings) -> Health:
        if self._probing is None or self._probing.done():
            self._probing = asyncio.create_task(self._probe(db, broker, settings))
        return await asyncio.shield(self._probing)

    async def _probe(self, db: Database, broker: Broker, settings: Settings) -> Health:
        of_database, of_broker = await asyncio.gather(database_problem(db), broker_problem(broker, settings))
        problems: list[Problem] = [problem for problem in (of_database, of_broker) if problem]
        is_useless = of_database == "database_unavailable" or (of_database and self._needs_writes)
        status: Literal["healthy", "degraded"] = "degraded" if problems else "healthy"
        return Health(
            status="unhealthy" if is_useless else status,
            database=not of_database,
            broker=not of_broker,
            problems=problems,
        )


def with_health(
    served: Sequence[Route], *, needs_writes: bool = True, has_started: Callable[[], bool] | None = None
) -> list[Route]:
    """Add the anonymous routes.

    The process is not ready before `has_started` says so, nor, with `needs_writes`, on a read-only database.
    """
    routes, readiness = Routes(), _Readiness(needs_writes)
    description, subjects = cache(lambda: describe([*served, *routes])), cache(describe_subjects)

    @routes.add("GET", "/health/live", ANONYMOUS, {200: Health})
    async def live(call: Call) -> Health:
        """The process answers. Nothing else is checked."""
        return Health(status="healthy")

    @routes.add("GET", "/health", ANONYMOUS, {200: Health, 503: Health})
    @routes.add("GET", "/health/ready", ANONYMOUS, {200: Health, 503: Health})
    async def ready(call: Call, db: Database, broker: Broker, settings: Settings) -> web.Response:
        """The service can do its work, as far as a small write to each server shows.

        Without the broker it is degraded but ready, because HTTP ingest and reads go on. So is the query service on a
        database that it can only read. Lag never counts.
        """
        if has_started and not has_started():
            return json_response(Health(status="unhealthy", problems=["starting"]), 503)
        health = await readiness.check(db, broker, settings)
        return json_response(health, 503 if health.status == "unhealthy" else 200)

    @routes.add("GET", "/metrics", ANONYMOUS, {200: "text/plain"})
    async def scrape(call: Call, metrics: Metrics) -> web.Response:
        """Prometheus metrics."""
        return web.Response(body=generate_latest(metrics.registry), headers={"Content-Type": CONTENT_TYPE_LATEST})

    @routes.add("GET", "/openapi.json", ANONYMOUS, {200: "application/json"})
    async def openapi(call: Call) -> dict[str, Any]:
        """This description."""
        return description()

    @routes.add("GET", "/asyncapi.json", ANONYMOUS, {200: "application/json"})
    async def asyncapi(call: Call) -> dict[str, Any]:
        """The description of the NATS subjects."""
        return subjects()

    return [*served, *routes]
