"""A tenant that stays above its rate fills its own share of the broker, and not the database."""

import json
import shutil
import subprocess

import nats.js.errors
import pytest
from nats.js.api import AckPolicy
from redis.asyncio import Redis
from redis.exceptions import ConnectionError

from tests.support.client_commands import invoke
from tests.support.stack import eventually, run_stack
from tests.support.timelines import hlc_event, traced
from timeline_cli.local.ports import free_port
from timeline_contracts.scopes import OPERATOR
from timeline_contracts.subjects import AUDIT_STREAM, EVENTS_STREAM, audit_ingest, events
from timeline_runtime.messaging.streams import create_streams

EVENT = {"module": "policy", "action": "update"}
BACKLOG = 20
PARKED = "SELECT count(*) FROM timeline.parked_messages"


async def use_up_rate(stack):
    await stack.api().store([{}])
    await invoke("rate", "acme", 1, api=stack.api(None, [OPERATOR]))

    async def refused():
        return (await stack.api().call("POST", "ingest/batch", json=[EVENT | {"id": "same"}] * 500)).status == 429

    await eventually(refused)


async def test_its_producer_is_refused_nothing_is_lost_and_others_go_on(environment, broker):
    js = broker.jetstream()
    await js.delete_stream(AUDIT_STREAM)
    async with run_stack(environment, ["ingest", "query"], sweep_seconds=0.05, max_backlog_messages=BACKLOG) as stack:
        await create_streams(broker, stack.ctx.settings)
        await use_up_rate(stack)
        taken = 0

        async def is_full():
            """Send until the broker refuses, and say whether ingest has seen all that it holds, and left it there."""
            nonlocal taken
            try:
                for _ in range(BACKLOG):
                    await js.publish(audit_ingest("acme"), json.dumps(EVENT | {"action": "submit"}).encode())
                    taken += 1
            except nats.js.errors.APIError:
                return (await js.consumer_info(AUDIT_STREAM, "ingest")).num_redelivered == BACKLOG
            assert taken < 10 * BACKLOG

        await eventually(is_full)
        assert await stack.sql.fetchval(PARKED) < 2 * BACKLOG
        await js.publish(audit_ingest("globex"), json.dumps(EVENT).encode())
        await stack.api("globex").holds(1)

        await invoke("rate", "acme", "--reset", api=stack.api(None, [OPERATOR]))
        await stack.api().holds(taken, actions="submit")


async def test_a_releases_stream_and_consumer_get_todays_bounds_and_an_operators_stay(environment, broker):
    js = broker.jetstream()
    for name, bound in ((AUDIT_STREAM, 1_000_000), (EVENTS_STREAM, 700_000)):
        await js.update_stream((await js.stream_info(name)).config.evolve(max_msgs_per_subject=bound))
    await js.add_consumer(AUDIT_STREAM, durable_name="ingest", ack_policy=AckPolicy.EXPLICIT, max_ack_pending=50_000)
    await js.publish(audit_ingest("acme"), json.dumps(EVENT).encode())
    await js.publish(events("acme"), json.dumps(hlc_event()).encode())
    async with run_stack(environment, ["ingest", "query"]) as stack:
        await stack.api().holds(1)
        await traced(stack.api(), 1)
    bounds = [(await js.stream_info(name)).config.max_msgs_per_subject for name in (AUDIT_STREAM, EVENTS_STREAM)]
    assert bounds == [100_000, 700_000]
    assert (await js.consumer_info(AUDIT_STREAM, "ingest")).config.max_ack_pending == -1


@pytest.mark.skipif(not shutil.which("redis-server"), reason="redis-server is not installed")
async def test_its_entries_wait_in_redis_and_keep_their_secrets_out(environment, tmp_path):
    port = free_port()
    url = f"redis://127.0.0.1:{port}"
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    settings = {"redis_url": url, "sweep_seconds": 0.05, "max_backlog_messages": BACKLOG}
    async with run_stack(environment, ["ingest", "query"], **settings) as stack, Redis.from_url(url) as redis:

        async def answers():
            try:
                return await redis.ping()
            except ConnectionError:
                return False

        async def stored(tenant, count):
            async with stack.sql.transaction():
                await stack.sql.execute("SELECT set_config('app.current_tenant', $1, true)", tenant)
                query = "SELECT count(*) FROM timeline.events WHERE tenant_id = $1 AND payload::text NOT LIKE '%zebra%'"
                return await stack.sql.fetchval(query, tenant) == count

        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as server:
            try:
                await eventually(answers)
                await use_up_rate(stack)
                entry, sending = {"data": json.dumps(hlc_event(payload={"password": "zebra"}))}, redis.pipeline()
                for _ in range(250):
                    sending.xadd(events("acme"), entry)
                await sending.execute()
                await eventually(lambda: stack.sql.fetchval(PARKED))
                for count in (1, 2):  # By the second, the tenant has been offered more.
                    await redis.xadd(events("globex"), entry)
                    await eventually(lambda count=count: stored("globex", count))
                assert (await stack.sql.fetchval(PARKED), await redis.xlen(events("acme"))) == (100, 150)
                await invoke("rate", "acme", "--reset", api=stack.api(None, [OPERATOR]))
                await eventually(lambda: stored("acme", 250))
            finally:
                server.kill()
