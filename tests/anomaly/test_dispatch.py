"""How alerts reach Notify, what acknowledging does, and alerts about the chain itself."""

import asyncio
import json
import sys
from pathlib import Path

import nats

from tests.detection.test_kinds import AWAY, HOME, habit
from tests.support import servers
from tests.support.alerts import add_rule, event, failures, judged
from tests.support.client_commands import invoke
from tests.support.dumps import dump
from tests.support.governance import cycle, erase
from tests.support.stack import eventually, run_stack, settings_from
from timeline_contracts import subjects
from timeline_detection.baselines import digest
from timeline_runtime.messaging.streams import create_streams
from timeline_store.eventing.history import replay_check

GRANTS = [event(number, "authority:grant", f"u{number}") for number in range(3)]


async def sent(stack, client):
    """All that the stream holds once the outbox is empty."""

    async def is_empty():
        return not await stack.sql.fetchval("SELECT count(*) FROM eventing.outbox WHERE sent_at IS NULL")

    await eventually(is_empty, 60)
    js = client.jetstream()
    count = (await js.stream_info(subjects.ALERTS_STREAM)).state.messages
    return [await js.get_msg(subjects.ALERTS_STREAM, number + 1) for number in range(count)]


async def test_alerts_raised_while_the_broker_is_down_all_arrive_but_for_the_acknowledged(environment):
    with servers.private(servers.Nats) as server:
        environment |= {"TIMELINE_NATS_URL": server.url}
        async with await nats.connect(server.url) as client:
            await create_streams(client, settings_from(environment))
        async with run_stack(environment, sweep_seconds=0.2) as stack:
            api = stack.api()
            await asyncio.to_thread(server.stop)
            await api.store(GRANTS)
            first, *others = await judged(api)
            assert (await api.call("POST", f"anomalies/{first['id']}/acknowledge")).json[
                "dispatchState"
            ] == "suppressed"
            await asyncio.to_thread(server.start)
            async with await nats.connect(server.url) as client:
                messages = await sent(stack, client)
            assert sorted(message.headers["Nats-Msg-Id"] for message in messages) == sorted(
                alert["id"] for alert in others
            )
            assert {message.subject for message in messages} == {"timeline.anomaly.acme.error.privilege_escalation"}
            after = await judged(api)
            assert (
                sorted(map(json.loads, (message.data for message in messages)), key=lambda item: item["detectedAt"])
                == after[1:]
            )
            states = [(alert["dispatchState"], bool(alert["publishedAt"])) for alert in after]
            assert states == [("suppressed", False), ("pending", True), ("pending", True)]


async def test_the_largest_alert_fits_the_broker(stack, api, broker):
    await add_rule(api, "event_match", min_count=1000, max_affected_events=1000)
    for part in "ab":
        await api.store([event(0, id=f"{part}{number}".ljust(256, "\x01")) for number in range(500)])
    [alert], [message] = await judged(api), await sent(stack, broker)
    body = json.loads(message.data)
    assert (len(alert["affectedEventIds"]), body["eventCount"], len(body["affectedEventIds"])) == (1000, 1000, 100)


async def test_the_worklist_runs_oldest_first_and_its_states_are_final(api):
    await api.store(GRANTS)
    ids = [alert["id"] for alert in await judged(api)]
    page = await api.get("anomalies/_pending-dispatch", limit=2)
    rest = await api.get("anomalies/_pending-dispatch", cursor=page["cursor"])
    assert [alert["id"] for alert in page["items"] + rest["items"]] == ids

    async def post(number, what):
        answer = await api.call("POST", f"anomalies/{ids[number]}/{what}")
        return answer.json.get("dispatchState", answer.status)

    steps = [(0, "dispatched"), (0, "dispatched"), (0, "dispatch-failed"), (0, "acknowledge")]
    steps += [(1, "dispatch-failed"), (1, "dispatched"), (2, "acknowledge"), (2, "acknowledge"), (2, "dispatched")]
    expected = ["dispatched", "dispatched", 409, "dispatched", "failed", 409, "suppressed", "suppressed", 409]
    assert [await post(*step) for step in steps] == expected
    assert (await api.get("anomalies/_pending-dispatch"))["items"] == []
    assert await api.count(modules="_system", actions="acknowledge_alert") == 2
    assert [alert["id"] for alert in await judged(api, acknowledged="false")] == [ids[1]]


async def test_the_example_consumer_gets_what_was_raised_before_it_started(stack, api, broker, shared_nats_url):
    await api.store([{"module": "aws.cloudtrail", "action": "StopLogging", "actor": "svc", "tags": ["now"]}])
    await judged(api)
    example = Path(__file__).parents[2] / "examples/notify.py"
    process = await asyncio.create_subprocess_exec(
        sys.executable, example, shared_nats_url, stdout=asyncio.subprocess.PIPE
    )
    try:
        assert json.loads(await process.stdout.readline())[:2] == ["acme", "critical"]
    finally:
        process.kill()
        await process.communicate()


async def test_the_command_lists_and_acknowledges(api):
    await api.store([event(0, "authority:grant", "\x1b[2J")])
    [alert] = await judged(api)
    listed = (await invoke("alerts", "--kind", "privilege_escalation", "--until", "2026-03-11", api=api)).stdout
    assert alert["id"] in listed
    assert r"1 grant of privileges by \x1b[2J (authority grant)" in listed
    assert json.loads((await invoke("alerts", "--acknowledge", alert["id"], "--json", api=api)).stdout)["acknowledged"]
    assert (await invoke("alerts", "--open", api=api)).stdout == ""


async def test_a_failed_verification_and_a_vanished_log_are_one_critical_alert_each(environment):
    async with run_stack(environment, sweep_seconds=0.1, witness_sweep_seconds=0.1) as stack:
        edited, vanished = stack.api("edited"), stack.api("vanished")
        for api in edited, vanished:
            await api.store([{}, {}])

        async def witnessed():
            return (await vanished.get("chain/verify"))["witness"] == "agrees"

        async def raised():
            found = [(await api.get("anomalies"))["items"] for api in (edited, vanished)]
            return all(found) and found

        await eventually(witnessed)
        tables = "audit_heads", "audit_chain", "unified_audit_events"
        await stack.sql.execute(";".join(f"DELETE FROM timeline.{one} WHERE tenant_id = 'vanished'" for one in tables))
        await stack.sql.execute("UPDATE timeline.unified_audit_events SET action = 'read'")
        await cycle(stack)
        await eventually(raised)
        await cycle(stack)
        await asyncio.sleep(0.4)
        [[first], [second]] = await raised()
        facts = [(alert["ruleKind"], alert["severity"], alert["details"]["reason"]) for alert in (first, second)]
        assert facts == [("chain_integrity", "critical", reason) for reason in ("entry_changed", "log_vanished")]
        assert (await vanished.call("POST", f"anomalies/{second['id']}/acknowledge")).json["acknowledged"]


async def test_erasure_reaches_baselines_alerts_their_history_and_the_outbox(stack, api, broker, database_url):
    browser = {"userAgent": "RareBrowser/9", "type": "service"}
    await api.store([*habit(about=browser), *failures(10, address=AWAY)])
    assert sum(AWAY in alert["description"] for alert in await judged(api)) == 1
    await sent(stack, broker)
    traces = [digest(value).hex() for value in (HOME, AWAY, "RareBrowser/9")]
    before = (await dump(database_url)).decode()
    assert all(trace in before for trace in (traces[0], traces[2], AWAY))
    await erase(api, "ann")
    alerts, after = await judged(api), (await dump(database_url)).decode()
    assert [event for event in (*traces, HOME, AWAY, "RareBrowser") if event in after or event in str(alerts)] == []
    assert not await stack.sql.fetchval("SELECT count(*) FROM timeline.anomaly_cells WHERE sequences IS NOT NULL")
    await api.store([event(30, address=HOME)])
    assert len(await judged(api)) == len(alerts)


async def test_the_history_of_alerts_is_compacted(stack, api, broker):
    for start in 0, 5:
        await api.store(failures(10, start))
        before = await judged(api)
    await sent(stack, broker)
    assert (await cycle(stack, 200)).compacted["alerts"] == 2
    assert (await replay_check(stack.sql, "alerts")).equivalent
    assert [alert["affectedEventIds"] for alert in await judged(api)] == [alert["affectedEventIds"] for alert in before]
