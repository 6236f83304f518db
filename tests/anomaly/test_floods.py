"""What is published when alerts come in floods or after an acknowledgement, and that other tenants do not wait."""

import asyncio
import json

from tests.support.alerts import add_rule, event, judged
from tests.support.rules import engine_of, rule, rule_events
from tests.support.stack import eventually, run_stack
from timeline_anomaly.rules.engine import MAX_GROUPS, MAX_HITS
from timeline_anomaly.rules.storage import IN_MEMORY
from timeline_contracts import subjects
from timeline_detection.state import RuleState
from timeline_runtime.loops import cancel
from timeline_store.anomaly.rule_state import subject_digest
from timeline_store.eventing import outbox


async def test_a_page_ends_at_so_many_hits_or_when_its_time_is_up():
    many, few = (rule_events([event(0, actor=f"u{n % actors}") for n in range(300)]) for actors in (300, 1))
    for severity, events, seconds, judged_events in (
        ("critical", many, 3600, MAX_GROUPS // 50),
        ("warning", many, 3600, MAX_HITS // 50),  # These fold, so many groups are few alerts.
        ("critical", few, 3600, MAX_HITS // 50),
        ("warning", few, -1, 1),
    ):
        engine = engine_of([rule("event_match", severity, window_minutes=minutes) for minutes in range(1, 51)])
        verdict = await engine.judge(events, RuleState(), IN_MEMORY, seconds)
        assert verdict.judged == judged_events
        assert sum(finding.count for finding in verdict.findings.values()) == 50 * judged_events


async def test_the_outbox_takes_turns_between_tenants(environment):
    async with run_stack(environment, []) as stack:
        messages = [(tenant, f"{tenant}{n}") for tenant, count in (("b", 50), ("a", 2), ("c", 1)) for n in range(count)]
        await outbox.enqueue(stack.sql, "test", *(outbox.Outgoing(tenant, "", key) for tenant, key in messages))
        sent, all_sent = [], asyncio.Event()

        async def note(_, message):
            sent.append(message.message_id)
            if len(sent) == len(messages):
                all_sent.set()

        relay = asyncio.create_task(stack.ctx.outbox.relay("test", note))
        await all_sent.wait()
        await cancel([relay])
    assert sent == ["a0", "b0", "c0", "a1", *(f"b{n}" for n in range(1, 50))]


async def test_whatever_an_acknowledgement_or_a_fold_could_hide_is_published(environment, broker):
    heard = await broker.subscribe(subjects.ALERTS)

    async def published(api, events, count=1):
        await api.store(events)
        return [json.loads((await heard.next_msg(60)).data) for _ in range(count)]

    def stop(minutes):
        return [event(minutes, "aws.cloudtrail:StopLogging", "eve")]

    async with run_stack(environment, ["ingest", "query", "anomaly"]) as stack:
        api = stack.api()
        [first] = await published(api, stop(0))
        await api.call("POST", f"anomalies/{first['id']}/acknowledge")
        [second] = await published(api, stop(5))
        assert (second["id"] != first["id"], second["acknowledged"], second["eventCount"]) == (True, False, 1)

        await add_rule(api, "event_match", patterns=["shop:refund"])
        refunds = [event(n, "shop:refund", f"u{n}") for n in range(8)]
        *_, folded = await published(api, refunds[:7], 6)
        [update] = await published(api, refunds[7:])
        assert (update["id"], update["revision"], update["subjects"][-1]["name"]) == (folded["id"], 1, "u7")
        await eventually(
            lambda: stack.sql.fetchval("SELECT count(*) FROM timeline.alert_feed WHERE change = 'updated'")
        )

    async with run_stack(environment, ["ingest", "query"]) as stack:
        await stack.api().store(stop(6))  # Before the acknowledgement in the chain, but not yet judged.
        await stack.api().call("POST", f"anomalies/{second['id']}/acknowledge")
    async with run_stack(environment, ["query", "anomaly"]) as stack:
        late = json.loads((await heard.next_msg(60)).data)
        assert (late["continues"], late["eventCount"], late["status"]) == (second["id"], 1, "open")
        assert len(await judged(stack.api())) == 9


async def test_an_alert_that_was_acknowledged_before_there_were_routes_hides_nothing(environment):
    async with run_stack(environment, ["ingest", "query", "anomaly"]) as stack:
        api = stack.api()
        await api.store([event(0, "aws.cloudtrail:StopLogging")])
        [alert] = await judged(api)
        await api.call("POST", f"anomalies/{alert['id']}/acknowledge")
        await judged(api)
        unknown_then = [
            subject_digest("acme", subject) for subject in (("route", alert["id"], "history"), ("status", alert["id"]))
        ]
        deleted = await stack.sql.execute("DELETE FROM timeline.anomaly_cells WHERE subject = ANY($1)", unknown_then)
        await api.store([event(1, "aws.cloudtrail:StopLogging")])
        assert (deleted, [alert["acknowledged"] for alert in await judged(api)]) == ("DELETE 2", [True, False])
