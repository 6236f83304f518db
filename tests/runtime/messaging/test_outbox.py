"""A failure is blamed on the server that failed."""

import asyncio

import pytest
from structlog.testing import capture_logs

from tests.support.stack import eventually, run_stack
from timeline_contracts import subjects
from timeline_contracts.errors import Refusal
from timeline_runtime.loops import cancel
from timeline_store.eventing import outbox


async def test_a_broker_that_does_not_answer_is_not_called_a_database_outage(environment, broker, monkeypatch):
    monkeypatch.setattr("timeline_runtime.messaging.broker._PUBLISH_SECONDS", 0.05)
    subject = subjects.job("export", "acme")
    await broker.jetstream().delete_stream(subjects.JOBS_STREAM)
    await broker.subscribe(subject)  # With a listener that says nothing, the publish times out.
    await broker.flush()

    async def body(conn, message):
        return b"{}"

    async with run_stack(environment, services=[]) as stack:
        await outbox.enqueue(stack.sql, "test", outbox.Outgoing("acme", subject, "m-1"))
        with capture_logs() as lines:

            async def codes():
                return {line["error_code"] for line in lines if "error_code" in line}

            relay = asyncio.create_task(stack.ctx.outbox.relay("test", body))
            assert await eventually(codes) == {"broker_unavailable"}
            await cancel([relay])
        assert await stack.sql.fetchval("SELECT sent_at IS NULL FROM eventing.outbox")

        for error in (ConnectionResetError, FileNotFoundError, TimeoutError):
            with pytest.raises(error):
                async with stack.ctx.db.reading():
                    raise error
        with pytest.raises(Refusal, match="database is not available"):
            async with stack.ctx.db.reading() as conn:
                await conn.execute("SELECT pg_sleep(60)", timeout=0.01)
