"""The probes write a little to each server, to learn whether it can store anything.

Readiness, the doctor and the metrics all use them, so the three agree.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from nats.js.errors import APIError, NoStreamResponseError

from timeline_contracts import subjects
from timeline_contracts.errors import Refusal
from timeline_runtime.loops import log_failures
from timeline_runtime.messaging.broker import BROKER_ERRORS, Broker
from timeline_runtime.messaging.streams import create_stream
from timeline_runtime.settings import Settings
from timeline_store.database import Database
from timeline_store.probe import try_writing

DatabaseProblem = Literal["database_unavailable", "database_full", "database_read_only", "database_not_committing"]
BrokerProblem = Literal["broker_unavailable", "broker_not_storing"]

_PATIENCE_SECONDS = 2  # A server that takes longer over so small a write counts as failing.
_MESSAGE = bytes(8192)  # More than a block of the file system, so that it always needs new space.


async def database_problem(db: Database) -> DatabaseProblem | None:
    """Say why PostgreSQL cannot store, if it cannot. With any problem but `database_unavailable`, reads still work."""
    with _as_failed_probe():
        async with asyncio.timeout(_PATIENCE_SECONDS):
            return await try_writing(db)
    with _as_failed_probe():
        async with asyncio.timeout(_PATIENCE_SECONDS), db.reading():
            return "database_not_committing"
    return "database_unavailable"


@contextmanager
def _as_failed_probe() -> Iterator[None]:
    """Go on after any error, because health must answer however the server fails. An unexpected one is logged."""
    with log_failures("probe"), suppress(Refusal, TimeoutError):
        yield


async def broker_problem(broker: Broker, settings: Settings) -> BrokerProblem | None:
    """Say why JetStream cannot store, if it cannot. The probe's stream is created if it is missing."""
    if not broker.is_connected:
        return "broker_unavailable"
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            client = await broker.client()
            try:
                await client.jetstream().publish(subjects.HEALTH, _MESSAGE)
            except NoStreamResponseError:
                await create_stream(client, settings, subjects.HEALTH_STREAM)
                await client.jetstream().publish(subjects.HEALTH, _MESSAGE)
    except APIError:
        return "broker_not_storing"
    except BROKER_ERRORS:
        return "broker_unavailable"
    return None
