"""An erasure that takes long shows its progress and holds up nothing else. One that lacks the broker does not end."""

import asyncio

import nats
import pytest

from tests.support import servers
from tests.support.client_commands import invoke
from tests.support.exports import ended
from tests.support.governance import erase, kept
from tests.support.stack import eventually, run_stack, settings_from
from timeline_cli.local.nats import Nats
from timeline_client import Client, Refusal
from timeline_contracts.backoff import Backoff
from timeline_retention.erasure.search import Search
from timeline_runtime.messaging.streams import create_streams

SERVICES = ["ingest", "query", "retention"]
ZOE = {"id": "u-1", "name": "Zoë Fictional"}


@pytest.fixture
def long_logs(monkeypatch):
    """Each search for `u-1` stops after its first page, until the event that this gives is set."""
    report_progress, go_on = Search.report_progress, asyncio.Event()

    async def pause(search, share):
        await report_progress(search, share)
        if search.order.actor_id == "u-1":
            await go_on.wait()

    monkeypatch.setattr(Search, "report_progress", pause)
    monkeypatch.setattr("timeline_query.jobs._WAIT_SECONDS", 0)
    monkeypatch.setattr("timeline_client.calls.governance._POLL_SECONDS", 0.02)
    return go_on


async def test_other_tenants_erasures_and_that_of_one_event_pass_it(environment, long_logs):
    async with run_stack(environment, SERVICES) as stack:
        api, second, third = map(stack.api, ("acme", "second", "third"))
        for each in api, second, third:
            await each.store([{"id": "own", "actor": ZOE}, {"id": "leak", "description": "4711"}])
        await second.call("DELETE", "actors/u-1/pii")
        has_progressed = asyncio.Event()
        async with Client(stack.url, api.token) as client:
            long = asyncio.create_task(
                client.erase("u-1", on_progress=lambda job: job.progress and has_progressed.set())
            )
            await asyncio.wait_for(has_progressed.wait(), 30)
            assert (await erase(third, "u-2"))["erased"] == 0
            assert (await asyncio.wait_for(client.erase_event("leak", "A code"), 30)).complete
            long_logs.set()
            assert (await long).complete
        assert await kept(api) == {"own": ["identity"], "leak": ["content"]}


async def test_the_command_names_the_job_when_it_loses_sight_of_it(environment, long_logs, monkeypatch):
    async def expired(*_):
        raise Refusal(401, "token_expired", "The token has expired.")

    monkeypatch.setattr(Client, "erasure", expired)
    async with run_stack(environment, SERVICES) as stack:
        api = stack.api()
        result = await invoke("erase", "u-1", "--yes", api=api)
        [job] = (await api.get("jobs"))["items"]
    assert (result.exit_code, f"timeline jobs cancel {job['id']}" in result.stderr) == (1, True)


async def test_without_the_broker_the_log_is_erased_and_the_job_ends_only_when_it_is_back(environment, monkeypatch):
    monkeypatch.setattr("timeline_store.eventing.jobs._BACKOFF", Backoff(0.1, 0.1))
    with servers.private(Nats) as server:
        client = await nats.connect(server.url)
        await create_streams(client, settings_from(environment))
        await client.close()
        async with run_stack(environment, SERVICES, nats_url=server.url, sweep_seconds=0.1) as stack:
            api = stack.api()
            await api.store([{"id": "own", "actor": ZOE}, {"id": "leak", "description": "4711"}])
            await asyncio.to_thread(server.stop)
            assert [gap["what"] for gap in (await erase(api, "u-1", dryRun="true"))["notSearched"]] == ["mentions"]
            asked = await asyncio.gather(
                api.call("DELETE", "actors/u-1/pii"), api.call("POST", "events/leak/erase", json={"reason": "A code"})
            )
            assert [answer.status for answer in asked] == [202, 202]

            async def both_say_why():
                failures = [job["failing"] for job in (await api.get("jobs"))["items"]]
                return [failure and failure["code"] for failure in failures] == ["broker_unavailable"] * 2

            await eventually(both_say_why)
            assert await kept(api) == {"own": ["identity"], "leak": ["content"]}
            await asyncio.to_thread(server.start)
            for answer in asked:
                result = (await ended(api, f"erasures/{answer.json['id']}"))["result"]
                assert (result["complete"], result["erased"]) == (True, 1)
