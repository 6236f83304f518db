"""Redis Streams as a second transport, on a private redis-server."""

import json
import shutil
import subprocess

import pytest
from faststream.redis import RedisBroker
from redis.asyncio import Redis
from redis.exceptions import ConnectionError

from tests.support.stack import eventually, run_stack
from tests.support.timelines import hlc_event, indexer_event, traced
from timeline_cli.local.ports import free_port
from timeline_ingest.intake.redis_streams import GROUP

KEY = "timeline.events.acme"


@pytest.mark.skipif(not shutil.which("redis-server"), reason="redis-server is not installed")
async def test_entries_are_stored_once_across_an_outage_and_a_dead_replica(environment, tmp_path):
    port = free_port()
    url, command = (
        f"redis://127.0.0.1:{port}",
        ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""],
    )
    settings = {"redis_url": url, "sweep_seconds": 0.1, "redelivery_seconds": 1}
    async with run_stack(environment, ["ingest", "query"], **settings) as stack, Redis.from_url(url) as redis:

        async def answers():
            try:
                return await redis.ping()
            except ConnectionError:
                return False

        async def drained():
            return not await redis.xlen(KEY)

        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as server:
            try:
                await eventually(answers)
                given_to_the_dead = redis.pipeline().xadd(KEY, {"data": json.dumps(hlc_event(kind="ORPHAN"))})
                await given_to_the_dead.xgroup_create(KEY, GROUP, "0").xreadgroup(GROUP, "dead", {KEY: ">"}).execute()
                await redis.xadd(KEY, {"data": json.dumps([hlc_event(id="a", kind="ONCE")] * 2)})
                await redis.xadd(KEY, {"data": b"\xff"})
                await redis.xadd(KEY, indexer_event("flat", correlationId="scan-1", eventType="FLAT"))
                await redis.xadd("timeline.events.globex.acme", {"data": json.dumps(hlc_event())})
                async with RedisBroker(url, logger=None) as producer:
                    await producer.publish(hlc_event(kind="FASTSTREAM"), stream=KEY)
                await eventually(drained)
            finally:
                server.kill()
        assert {event["kind"] for event in await traced(stack.api(), 4)} == {"ORPHAN", "ONCE", "FLAT", "FASTSTREAM"}
        assert [letter["error_code"] for letter in (await stack.api().get("dead-letters"))["items"]] == ["invalid_json"]
