"""Administering rules, backtests and baselines."""

from tests.detection.test_kinds import AWAY, DAY, HOME, habit
from tests.support.alerts import add_rule, event, failures, judged
from tests.support.stack import run_stack
from timeline_contracts.times import format_time, now
from timeline_detection.packs import pack_rules
from timeline_store.eventing.history import replay_check


async def test_a_change_applies_from_its_record_on_even_to_a_worker_that_is_behind(environment):
    async with run_stack(environment, ("ingest", "query")) as stack:
        api = stack.api()
        await api.store(failures(3, actor="before"))
        before = format_time(now())
        rule = await add_rule(api, "failed_auth_spike", min_count=3)
        await api.store(failures(3, actor="during"))
        body = {"ruleKind": "failed_auth_spike", "params": {"min_count": 3}, "enabled": False}
        assert (await api.call("PUT", f"anomalies/rules/{rule['id']}", json=body)).status == 200
        await api.store(failures(3, actor="after"))
        assert (await api.get("anomalies"))["evaluatedThrough"] == 0
        assert len((await api.get("anomalies/rules", asOf=before))["items"]) == 14 + len(pack_rules())
        assert await api.count(modules="_system", resourceId=rule["id"]) == 2
    async with run_stack(environment) as stack:
        assert [alert["details"]["actor_id"] for alert in await judged(stack.api())] == ["during"]
        assert rule["appliesFrom"] == 5
        for store in ("rules", "alerts"):
            assert (await replay_check(stack.sql, store)).equivalent


async def test_a_deleted_default_stays_deleted(api):
    first = (await api.get("anomalies/rules"))["items"][0]
    assert (await api.call("DELETE", f"anomalies/rules/{first['id']}")).status == 204
    await api.store(failures(10))
    assert await judged(api) == []
    assert first not in (await api.get("anomalies/rules"))["items"]


async def test_every_default_can_be_saved_as_it_is(api):
    for rule in (await api.get("anomalies/rules"))["items"][:16]:
        body = {name: rule[name] for name in ("ruleKind", "params")}
        assert (await api.call("PUT", f"anomalies/rules/{rule['id']}", json=body)).status == 200


async def test_a_rule_that_is_wrong_or_exists_is_refused_with_the_cause(api):
    await add_rule(api, "event_match", group_by=["actor", "module"])
    for kind, params, status, cause in [
        ("event_match", {"group_by": ["module", "actor"], "min_count": 1}, 409, "has this kind and these params"),
        ("failed_auth_spike", {}, 409, "has this kind and these params"),
        ("failed_auth_spike", {"min_count": 0}, 400, "min_count"),
        ("failed_auth_spike", {"minCount": 3}, 400, "minCount"),
        ("new_actor_ip", {"min_samples": 5}, 400, "min_samples"),
        ("event_match", {"filter": {"modules": "polcy"}}, 400, "polcy"),
        ("event_match", {"filter": {"search": "a OR"}}, 400, "OR"),
        ("event_match", {"patterns": ["StopLogging"]}, 400, "patterns"),
        ("event_match", {"patterns": ["bill-ing:refund-*"]}, 400, "bill-ing:refund_*"),
        ("event_match", {"patterns": ["billing:refund?"]}, 400, "matches no action"),
        ("chain_integrity", {}, 400, "ruleKind"),
    ]:
        answer = await api.call("POST", "anomalies/rules", json={"ruleKind": kind, "params": params})
        assert (answer.status, cause in answer.json["detail"]) == (status, True), answer.body


async def test_a_backtest_finds_what_the_rule_finds_and_stores_no_alert(api):
    await api.store([*habit(), event(0, address=AWAY), *failures(4, start=DAY), *failures(4, start=2 * DAY)])
    [live] = await judged(api, ruleKind="new_actor_ip")
    before = await judged(api)

    async def backtest(kind, **more):
        answer = await api.call("POST", "anomalies/rules/backtest", json={"ruleKind": kind} | more)
        while answer.status == 202:
            answer = await api.call("GET", f"anomalies/rules/backtest/{answer.json['id']}")
        return answer.json["items"]

    [again] = await backtest("new_actor_ip", startDate="2026-03-11")
    assert (again["description"], again["affectedEventIds"]) == (live["description"], live["affectedEventIds"])
    [one] = await backtest("failed_auth_spike", params={"min_count": 4}, startDate="2026-03-13", endDate="2026-03-13")
    assert (one["eventCount"], one["detectedAt"][:10]) == (4, "2026-03-13")
    assert len(await backtest("failed_auth_spike", params={"min_count": 4}, startDate="0001-01-01")) == 2
    assert [alert["id"] for alert in await judged(api)] == [alert["id"] for alert in before]


async def test_a_baseline_has_nearest_rank_percentiles_of_a_week_and_fifty_addresses(api):
    hours = [
        event(-60 * hour + n / 2, address=f"192.0.2.{hour * 3 + n % 3}") for hour in range(1, 22) for n in range(hour)
    ]
    await api.store([event(-7 * DAY - 1), *hours, event(1, address=HOME), event(-9, "policy:update")])
    await judged(api)
    read, update = (await api.get("anomalies/baselines", actorId="ann", at="2026-03-11T12:30Z"))["items"]
    assert [read[name] for name in ("sampleCount", "p50", "p95", "p99", "warm")] == [21, 11, 20, 21, True]
    assert (len(read["ipAddresses"]), read["ipAddresses"]) == (50, sorted(read["ipAddresses"]))
    assert (update["action"], update["sampleCount"], update["warm"]) == ("update", 1, False)


async def test_the_group_limit_is_for_each_tenant_shows_and_raises_nothing_false(environment):
    async with run_stack(environment, baseline_rollup_max_distinct_groups=2) as stack:
        full, other = stack.api("full"), stack.api("other")
        await full.store(
            [event(-8 * DAY, actor="bob"), *habit(), event(-DAY, "signer:rotate"), event(0, "signer:rotate")]
        )
        await other.store([event(0), event(0, actor="bob")])
        assert await judged(other) == []
        await judged(full)
        states = [await api.get("anomalies/baselines", at="2026-03-11T13:00Z") for api in (full, other)]
        assert [(state["state"], state["groups"], state["omittedEvents"]) for state in states] == [
            ("degraded_distinct_group_limit", 2, 1),
            ("complete", 2, 0),
        ]
        found, notice = await judged(full)
    assert (found["detectedAt"][:10], notice["ruleKind"]) == ("2026-03-10", "baselines_full")


async def test_a_rules_filter_takes_the_whole_search_language(api):
    rule = await add_rule(api, "event_match", filter={"search": "who.type=Root OR ip:10.0.0.0/8"})
    await api.store(
        [
            {"id": "root", "details": {"who": {"type": "Root"}}},
            {"id": "inside", "actor": {"ipAddress": "10.1.2.3"}},
            {"id": "neither", "actor": {"ipAddress": "110.1.2.3"}, "details": {"who": {"type": "User"}}},
        ]
    )
    alerts = [alert for alert in await judged(api) if alert["ruleId"] == rule["id"]]
    assert {id for alert in alerts for id in alert["affectedEventIds"]} == {"root", "inside"}
