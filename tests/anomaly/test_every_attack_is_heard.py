"""One attack, delivered in any order, lateness and batching, while people work its alerts and others import history."""

import json
import random
from datetime import timedelta

from tests.support.alerts import add_rule, judged, mute
from tests.support.receivers import LOOPBACK, add, caught_up, receiving, webhook
from tests.support.stack import run_stack
from timeline_anomaly import evaluation
from timeline_contracts import subjects
from timeline_contracts.anomaly.alerts import StoredAlert
from timeline_contracts.times import format_time, now
from timeline_detection import crowds
from timeline_runtime.work.follower import Follower
from timeline_store.anomaly.alerts import change_alert, lock_alert
from timeline_store.anomaly.deferred_updates import announce_due
from timeline_store.eventing.leases import acquire
from timeline_store.eventing.positions import ANOMALY
from timeline_store.eventing.temporal import Change
from timeline_store.followers import RULES

STOPS, GRANTS, SPIKE = "Attempt to stop audit logging", "Privileges granted", "Failed logins for one actor"
LOGIN = "Login after many failures"
LATE_MINUTES = 25, 70, 90, 7 * 1440, 29 * 1440


def sent(time, what, actor, address="203.0.113.9", **more):
    module, action = what.split(":")
    about = {"id": actor, "ipAddress": address}
    return {"timestamp": format_time(time), "module": module, "action": action, "actor": about} | more


def attack(dice, start):
    """Return its events, each with the name of the rule that must tell of it."""

    def at(first, last):
        return start + timedelta(minutes=dice.uniform(first, last))

    steps = [(SPIKE, sent(at(0, 4), "portal:login", "ann", outcome="failure")) for _ in range(16)]
    steps += [(LOGIN, sent(at(5, 6), "portal:login", "ann", outcome="success"))]
    steps += [(GRANTS, sent(at(6, 20), "aws.iam:AttachUserPolicy", f"u{n % 8}")) for n in range(12)]
    steps += [(STOPS, sent(at(6, 20), "aws.cloudtrail:StopLogging", f"u{n % 8}")) for n in range(12)]
    return [(name, event | {"id": f"live-{n}"}) for n, (name, event) in enumerate(steps)]


class Rules:
    """Runs the rules only when it is told to, so that people can act on alerts before waiting events are judged."""

    def __init__(self, stack):
        ctx, self._sql, self._leases = stack.ctx, stack.sql, {}
        handle_page = evaluation.Evaluator(ctx.db, ctx.outbox, ctx.settings, ctx.metrics).handle_page
        self._follower = Follower(ctx.db, ctx.settings, RULES, handle_page)

    async def catch_up(self, tenant="acme"):
        if tenant not in self._leases:
            self._leases[tenant] = await acquire(self._sql, ANOMALY, tenant, 600)
        while await self._follower.take_turn(self._leases[tenant]):
            pass


async def stored_alerts(stack, tenant):
    query = "SELECT value FROM timeline.temporal_current WHERE store = 'alerts' AND tenant_id = $1 ORDER BY listed_at"
    return [StoredAlert.model_validate_json(row[0]) for row in await stack.sql.fetch(query, tenant)]


async def deliver(stack, rules, hook, seed):
    """Deliver an attack. Whenever the rules have caught up, each new match must be in an alert that the hook got."""
    api, dice = stack.api(f"t{seed}"), random.Random(seed)
    late = LATE_MINUTES[seed % len(LATE_MINUTES)]
    steps = attack(dice, now() - timedelta(minutes=late))
    dice.shuffle(steps)
    rule_ids = {rule["name"]: rule["id"] for rule in (await api.get("anomalies/rules"))["items"]}
    muted = await mute(api, rule_ids[GRANTS], "actor:u3")
    destination = await add(api, webhook(hook.url, "alerts"))
    unheard, closed, waiting = {}, {}, list(steps)
    while waiting:
        size = dice.choice([1, 2, 5, 12])
        batch, waiting = waiting[:size], waiting[size:]
        if dice.random() < 0.4 and late > 80:
            copies = [event | {"id": f"old-{dice.random()}"} for _, event in dice.sample(steps, 12)]
            answer = await api.call("POST", "ingest/batch", json=copies, params={"history": "true"})
            assert answer.status < 300, answer.body
        await api.store([event for _, event in batch])
        unheard |= {event["id"]: name for name, event in batch}
        known = [alert for alert in await stored_alerts(stack, api.tenant) if alert.status != "resolved"]
        for alert in dice.sample(known, min(len(known), dice.randrange(4))):
            status = dice.choice(["acknowledged", "resolved"])
            answer = await api.call("PATCH", f"anomalies/{alert.id}", json={"status": status})
            closed |= {alert.id: answer.json["eventCount"]} if status == "resolved" else {}
        if waiting and dice.random() < 0.3:
            continue
        await rules.catch_up(api.tenant)
        alerts = await judged(api)
        await caught_up(api, destination)
        heard = {alert["id"] for alert in hook.data("timeline.alert") if alert["tenantId"] == api.tenant}
        assert heard == {alert["id"] for alert in alerts if not alert["historical"]}
        assert {alert["id"]: alert["eventCount"] for alert in alerts if alert["id"] in closed} == closed
        for alert in alerts:
            live = [key for key in alert["affectedEventIds"] if key.startswith("live")]
            assert not (alert["historical"] and live), alert
            if alert["id"] in heard and alert["status"] != "resolved":
                unheard = {key: name for key, name in unheard.items() if key not in live or name != alert["ruleName"]}
        held_back = {match["id"] for match in (await api.get(f"anomalies/mutes/{muted['id']}/matches"))["items"]}
        unheard = {key: name for key, name in unheard.items() if key not in held_back}
        assert set(unheard.values()) <= {SPIKE, LOGIN}  # Only these wait for other events.
    assert unheard == {}
    return alerts


async def test_each_live_match_is_in_an_alert_that_was_sent_and_is_not_resolved(environment):
    async with receiving() as hook, run_stack(environment, ["ingest", "query", "connectors"], **LOOPBACK) as stack:
        rules = Rules(stack)
        alerts = [one for seed in range(5) for one in await deliver(stack, rules, hook, seed)]
    for kind in "historical", "follows", "continues", "catchingUp", "subjects", "eventsSinceAcknowledged":
        assert any(alert[kind] for alert in alerts), f"no seed makes an alert with {kind}"


async def test_an_alert_that_is_resolved_while_a_page_is_judged_takes_none_of_it(environment, monkeypatch):
    async with run_stack(environment, ["ingest", "query"]) as stack:
        api = stack.api()
        rules, stop, lock = (
            Rules(stack),
            sent(now(), "aws.cloudtrail:StopLogging", "eve"),
            evaluation.lock_statuses,
        )
        await api.store([stop])
        await rules.catch_up()

        async def resolve_first(conn, tenant, alert_ids):
            for alert_id in alert_ids:
                await api.call("PATCH", f"anomalies/{alert_id}", json={"status": "resolved"})
            return await lock(conn, tenant, alert_ids)

        monkeypatch.setattr(evaluation, "lock_statuses", resolve_first)
        await api.store([stop])
        await rules.catch_up()
        old, new = await judged(api, ruleKind="event_match")
    assert (old["eventCount"], old["followedBy"], new["follows"], new["status"]) == (1, [new["id"]], old["id"], "open")


async def test_a_catch_up_pages_a_few_times_and_announces_what_came_last(environment, broker):
    heard = await broker.subscribe(subjects.alert("acme", "critical", "event_match"))
    start = now() - timedelta(days=7)
    week = [sent(start + timedelta(minutes=30 * n), "aws.cloudtrail:StopLogging", f"u{n}") for n in range(300)]
    async with run_stack(environment | {"TIMELINE_SWEEP_SECONDS": "0.2"}, ["ingest", "query", "anomaly"]) as stack:
        api = stack.api()
        for at in range(0, 300, 100):
            await api.store(week[at : at + 100])
            alerts = await judged(api, ruleKind="event_match")
        first = [json.loads((await heard.next_msg(60)).data) for _ in range(6)]
        assert (len(alerts), first[-1]["catchingUp"], await announce_due(stack.ctx.db)) == (6, True, False)
        await stack.sql.execute("UPDATE timeline.alert_updates_due SET due_at = now()")
        update = json.loads((await heard.next_msg(60)).data)
        assert (update["id"], update["revision"], update["subjectCount"]) == (first[-1]["id"], 1, 295)
        query = "SELECT count(*) FROM timeline.alert_feed WHERE alert_id = ANY($1)"
        assert await stack.sql.fetchval(query, [alert["id"] for alert in alerts]) == 7


async def test_a_catch_up_of_many_rules_reaches_a_webhook_as_one_summary(environment, monkeypatch):
    monkeypatch.setattr(crowds, "_LATE_ALERTS", 1)

    def late(*numbers):
        return [sent(now() - timedelta(days=3), f"app:act{n}", "eve") for n in numbers]

    async with receiving() as hook, run_stack(environment, **LOOPBACK) as stack:
        api = stack.api()
        for number in range(4):
            await add_rule(api, "event_match", patterns=[f"app:act{number}"])
        destination = await add(api, webhook(hook.url, "alerts"))
        await api.store(late(*range(4)))
        [summary] = await judged(api, ruleKind="catch_up")
        await api.call("PATCH", f"anomalies/{summary['id']}", json={"status": "resolved"})
        await api.store(late(3))
        old, new = await judged(api, ruleKind="catch_up")
        await caught_up(api, destination)
    assert (old["subjectCount"], old["followedBy"], new["follows"]) == (3, [new["id"]], old["id"])
    heard = [alert["id"] for alert in hook.data("timeline.alert") if alert["severity"] == "warning"]
    assert heard[1:] == [old["id"], new["id"]]


async def test_alerts_and_routes_of_version_0_2_hide_nothing(environment):
    """It had one route for a burst, whatever its alert, no parties, and one word for acknowledged and resolved."""
    async with run_stack(environment, ["ingest", "query"]) as stack:
        api, rules, start = stack.api(), Rules(stack), now() - timedelta(minutes=20)

        def refusals(actor, count, address="203.0.113.9"):
            return [sent(start, "vault:open", actor, address, outcome="denied")] * count

        await api.store([*refusals("late", 10), *refusals("resolved", 10), *refusals("taken", 10)])
        await rules.catch_up()
        then = [{"historical": True}, {"status": "resolved", "acknowledged": True}, {"acknowledged": True}]
        for shown, values in zip(await judged(api, severity="error"), then, strict=True):
            async with stack.ctx.db.writing() as conn:
                alert = await lock_alert(conn, "acme", shown["id"])
                await change_alert(conn, "acme", alert, Change("raise_alert"), parties=[], **values)
        await api.store([*refusals("late", 2), *refusals("resolved", 3), *refusals("taken", 4)])
        await api.store(refusals("taken", 5, "192.0.2.1"))
        await rules.catch_up()
        alerts = await judged(api, severity="error")
    assert [alert["eventCount"] for alert in alerts] == [10, 10, 14, 2, 3, 5]
    assert [alert["follows"] or alert["continues"] for alert in alerts[3:]] == [alert["id"] for alert in alerts[:3]]
    assert [(alert["historical"], alert["status"]) for alert in alerts[3:]] == [(False, "open")] * 3
