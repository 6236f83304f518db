"""Editing and upgrading rules, through the services."""

from functools import partial

from tests.anomaly.sigma.test_loading import SERVICES, on
from tests.detection.sigma.test_correlations import DAY, step
from tests.support.alerts import NOON, event, judged
from tests.support.client_commands import invoke
from tests.support.rules import sigma
from tests.support.stack import eventually, run_stack
from timeline_client import Client
from timeline_contracts.anomaly.rules import RuleRequest
from timeline_detection.bursts import fingerprint
from timeline_detection.sigma.documents import learning_key
from timeline_store.anomaly import rules

TOO_COSTLY = sigma(f"a|re: {[f'a[ab]{{990}}{n}' for n in range(10)]}", product="timeline", title="Costly")


def request(text):
    return RuleRequest(rule_kind="sigma", params={"yaml": text})


async def store_unchecked(stack, text, name):
    """Store a rule as a release did that had no objection to it."""
    async with stack.ctx.writer.locked("acme") as log:
        wanted = request(text).model_copy(update={"name": name})
        return await rules.set_rule(log, await rules.locked_rulebook(log), None, wanted, None, 10)


def test_what_was_learnt_under_a_release_keeps_its_name():
    assert learning_key("title: é") == str(fingerprint("title: é"))


async def test_edits_take_effect_and_an_empty_rule_is_refused(environment):
    async with run_stack(environment, SERVICES) as stack, Client(stack.url, stack.api().token) as client:
        api, options = stack.api(), {"first-seen": "region", "learn": "2d"}
        rule = await client.add_rule(request(on("deploy", "Before", level="low", timeline=options)))
        await api.store([event(0, "app:deploy", details={"region": "eu"})])
        rule.params["yaml"] = text = on("[deploy, launch]", "After", level="critical", timeline=options)
        edited = await client.replace_rule(rule.id, rule)
        assert (edited.id, edited.name, edited.severity) == (rule.id, "After", "critical")
        assert (await client.add_sigma_rules({"after.yml": text})).unchanged == 1
        await api.store([event(3 * DAY, "app:launch", id=place, details={"region": place}) for place in ("eu", "us")])
        [alert] = await judged(api, ruleId=rule.id)
        assert (alert["ruleName"], alert["severity"], alert["affectedEventIds"]) == ("After", "critical", ["us"])

        edited.severity, edited.params["yaml"] = "warning", on("deploy", "After", level="high")
        edited = await client.replace_rule(rule.id, edited)
        assert (edited.severity, edited.learnt_as) == ("warning", None)

        count = "{type: event_count, rules: a, timespan: 1m, condition: {gte: 2}}"
        await client.add_rule(request(f"{{title: Many, generate: true, correlation: {count}}}\n---\n{step('a')}"))
        assert {"Many", "x"} < {one.name for one in await client.rules()}

        for params in {}, {"filter": {}, "group_by": ["actor"]}:
            answer = await api.call("POST", "anomalies/rules", json={"ruleKind": "event_match", "params": params})
            assert (answer.status, answer.json["field"]) == (400, "params.filter")

        searching = RuleRequest(rule_kind="event_match", params={"filter": {"search": "region:eu acton:deploy"}})
        saved = await client.add_rule(searching)
        assert [hint.term for hint in saved.hints] == ["acton:deploy"]
        assert (await client.rule(saved.id)).etag == saved.etag
        answer = await api.call("PUT", f"anomalies/rules/{saved.id}", json={"ruleKind": "event_match"})
        assert (answer.status, answer.json["field"]) == (400, "params.filter")
        for unless, terms in ("regon=eu", ["regon=eu"]), ("region=eu", []):
            edited.params["unless"] = unless
            edited = await client.replace_rule(edited.id, edited)
            assert [hint.term for hint in edited.hints] == terms


async def test_a_stored_rule_that_would_be_refused_is_paused_aloud_and_the_others_go_on(environment):
    async with run_stack(environment, SERVICES) as stack, Client(stack.url, stack.api().token) as client:
        api = stack.api()
        rule = await store_unchecked(stack, TOO_COSTLY, "Costly")
        await client.add_rule(request(on("refund")))
        await api.store([event(0, "shop:refund")])
        [paused] = await judged(api, ruleKind="rule_paused")
        assert paused["description"].startswith("The rule “Costly” is paused, and judges no events until it is mended.")
        assert [alert["ruleName"] for alert in await judged(api, ruleKind="sigma")] == ["refund"]
        rule = await client.rule(rule.id)
        assert "too costly" in rule.paused
        assert "Costly  PAUSED: The rule is too costly" in (await invoke("rules", "list", api=api)).stdout

        async def are_statuses(statuses):
            return sorted(alert["status"] for alert in await judged(api, ruleKind="rule_paused")) == statuses

        for rule.enabled, statuses in (False, ["resolved"]), (True, ["open", "resolved"]):
            rule = await client.replace_rule(rule.id, rule, etag=rule.etag)
            await eventually(partial(are_statuses, statuses))
        rule.enabled, rule.params["yaml"] = True, sigma("a|re: a[ab]{990}c", product="timeline", title="Costly")
        await client.replace_rule(rule.id, rule, etag=rule.etag)
        assert not any(one.paused for one in await client.rules())

        await api.store([event(1, id="padded", details={"a": "ab" * 50_000})])
        [unjudged] = await judged(api, ruleKind="events_unjudged")
        assert (unjudged["affectedEventIds"], unjudged["details"]["rule_id"]) == (["padded"], rule.id)
        await eventually(partial(are_statuses, ["resolved", "resolved"]))
        tested = await client.backtest(rule, NOON)
        assert (tested.unjudged_events, tested.total_count) == (1, 0)
