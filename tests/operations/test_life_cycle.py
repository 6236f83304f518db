"""A service as a process: waiting for its servers, draining, and bad senders under a memory cap."""

import asyncio
import gzip
import io
import json
import resource

import aiohttp
import pytest
from yarl import URL

from faults.proxy import Proxy
from tests.support.stack import Api, eventually, replica
from timeline_cli.local.ports import free_port
from timeline_contracts.limits import MIB

EVENT = json.dumps({"module": "policy", "action": "update"}).encode()


async def connect(url):
    return await asyncio.open_connection(URL(url).host, URL(url).port)


def half_a_request(connection, token):
    reader, writer = connection
    head = f"POST /api/v1/audit/ingest HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\n"
    writer.write(f"{head}Content-Length: {len(EVENT)}\r\n\r\n".encode() + EVENT[:9])
    return reader, writer


async def test_it_waits_for_the_database_serves_without_the_broker_and_drains(environment, tmp_path):
    database, port, log = URL(environment["TIMELINE_DATABASE_URL"]), free_port(), tmp_path / "ingest.log"
    late = {"TIMELINE_DATABASE_URL": str(database.with_port(port)), "TIMELINE_NATS_URL": "nats://127.0.0.1:1"}

    async def logged(word, times=1):
        async def found():
            return log.read_text().count(word) >= times

        await eventually(found)

    with replica("ingest", environment | late, log) as ingest:
        await logged("waiting_for_database")
        await (proxy := Proxy(database.port)).start(port)
        await logged('"serving"')
        async with aiohttp.ClientSession() as session:
            api = Api(session, ingest.url, "acme")
            assert (await api.get("/health/ready"))["status"] == "degraded"
            assert (await api.store([{"actor": {"email": "ann@example.com"}}]))["accepted"] == 1
        idle = await connect(ingest.url)
        begun = half_a_request(await connect(ingest.url), api.token)
        await logged('"authorisation"', 2)
        ingest.process.terminate()
        await asyncio.sleep(0.3)
        half_a_request(idle, api.token)
        await logged('"authorisation"', 3)
        for reader, writer in begun, idle:
            writer.write(EVENT[9:])
            assert (await reader.read()).startswith(b"HTTP/1.1 202")
            writer.close()
            await asyncio.sleep(0.1)
        assert await asyncio.to_thread(ingest.process.wait) == 0
        proxy.close()
    assert all("event" in json.loads(line) for line in log.read_text().splitlines())
    assert [secret for secret in (api.token, "ann@", database.password) if secret in log.read_text()] == []


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="this system cannot cap another process's memory")
async def test_under_a_memory_cap_bad_senders_are_refused_and_another_tenant_is_served(environment, tmp_path):
    bomb = gzip.compress(b" " * (64 * MIB), 9) * 16
    flood = b"[%b]" % b",".join([EVENT[:-1] + b',"description":"%b"}' % (b"x" * 500_000)] * 8)
    with replica("ingest", environment | {"TIMELINE_BODY_SECONDS": "3"}, tmp_path / "ingest.log") as ingest:
        await ingest.ready()
        resource.prlimit(ingest.process.pid, resource.RLIMIT_DATA, (400 * MIB, 400 * MIB))
        async with aiohttp.ClientSession() as session:
            bad, good = Api(session, ingest.url, "bad"), Api(session, ingest.url, "good")

            async def status(body, path="ingest/batch", **headers):
                try:
                    return (await bad.call("POST", path, data=io.BytesIO(body), headers=headers)).status
                except aiohttp.ClientError:  # The refusal may close the connection while the body is still being sent.
                    return None

            assert await status(b" " * (17 * MIB)) in (413, None)
            assert await status(bomb, **{"Content-Encoding": "gzip"}) == 413
            assert await status(b'{"details":' + b"[" * 500_000, "ingest") == 400
            reader, writer = half_a_request(await connect(ingest.url), bad.token)
            flooding, served = asyncio.gather(*(status(flood) for _ in range(90))), 0
            while not flooding.done():
                served += (await good.store([{}]))["accepted"]
            assert {429} <= set(flooding.result()) <= {202, 408, 429, None}
            assert (await reader.readline()).startswith(b"HTTP/1.1 408")
            writer.close()
            assert served
            assert (await good.store([{}]))["accepted"] == 1
