"""Sigma's correlations, first-seen rules and tuning, on the engine alone."""

import random
from itertools import combinations

from tests.support.alerts import event
from tests.support.rules import alerts_of, engine_of, rule_events, sigma_rule
from timeline_anomaly.rules.storage import IN_MEMORY
from timeline_detection.state import RuleState

DAY = 1440


def step(name, field="action"):
    detection = f"{{it: {{{field}: {name}}}, condition: it}}"
    return f"{{title: x, name: {name}, logsource: {{product: timeline}}, detection: {detection}}}"


def correlation(kind, names, more="", *others, **params):
    head = f"{{title: C, correlation: {{type: {kind}, rules: [{', '.join(names)}], timespan: 10m, {more}}}}}"
    return sigma_rule("\n---\n".join([head, *(others or map(step, names))]), **params)


def did(*pairs, **more):
    return [event(minutes, f"app:{action}", **more) for minutes, action in pairs]


async def counts(rule, events):
    return [alert.event_count for alert in await alerts_of([rule], events)]


async def test_event_count_counts_an_event_once_and_leaves_out_those_without_a_group():
    both = step("a"), step("app", "module")
    rule = correlation("event_count", ["a", "app"], "group-by: actor, condition: {gt: 2}", *both)
    assert await counts(rule, did((0, "a"), (1, "a"))) == []
    assert await counts(rule, did((0, "a"), (1, "b"), (10, "a"))) == [3]
    assert await counts(rule, did((0, "a"), (1, "b"), (10.1, "a"))) == []
    assert await counts(rule, did((0, "a"), (1, "a"), (2, "a"), actor=None)) == []


async def test_value_count_and_the_temporal_kinds_fire_exactly_when_a_plain_search_says_so():
    values = correlation("value_count", ["app"], "condition: {field: action, gte: 3}", step("app", "module"))
    together, ordered = correlation("temporal", "abc"), correlation("temporal_ordered", "abc")
    dice, outcomes = random.Random(3), set()
    for _ in range(150):
        pairs = [(time, dice.choice("aabc")) for time in dice.sample(range(45), dice.randint(3, 12))]
        near = [triple for triple in combinations(sorted(pairs), 3) if triple[2][0] - triple[0][0] <= 10]
        words = {"".join(action for _, action in triple) for triple in near}
        expected = (any(len(set(word)) == 3 for word in words),) * 2 + ("abc" in words,)
        assert tuple([bool(await counts(rule, did(*pairs))) for rule in (values, together, ordered)]) == expected, pairs
        outcomes.add(expected)
    assert len(outcomes) == 3


async def test_aliases_join_steps_that_name_a_value_differently():
    rule = correlation("temporal_ordered", "ab", "group-by: user, aliases: {user: {a: target, b: actor}}")
    created = event(0, "app:a", "admin", details={"target": "eve"})
    assert await counts(rule, [created, *did((1, "b"), actor="bob")]) == []
    [alert] = await alerts_of([rule], [event(1, "app:b", "eve"), created])
    assert alert.description.startswith("2 kinds of event in order with target eve in 60 seconds (app a, app b)")
    assert (alert.details["target"], alert.affected_event_ids) == ("eve", ["e2", "e1"])


async def test_a_count_can_be_a_step():
    many = "{title: M, name: many, correlation: {type: event_count, rules: a, group-by: actor, timespan: 1m, condition: {gte: 3}}}"  # noqa: E501
    rule = correlation("temporal_ordered", ["many", "b"], "group-by: actor", many, step("a"), step("b"))
    assert await counts(rule, did((0, "a"), (0.5, "a"), (1, "a"), (5, "b"))) == [2]
    assert await counts(rule, did((0, "a"), (0.5, "a"), (2, "a"), (5, "b"))) == []


async def test_first_seen_learns_from_the_sources_first_event_on():
    text = step("a")[:-1] + ", timeline: {first-seen: region, learn: %s}}"
    events = [event(0), *(event(DAY * day, "app:a", who, details={"region": region}) for day, who, region in [
        (1, "ann", "eu"), (3, "ann", "eu"), (4, "ann", "us"), (5, "ann", "us"), (6, "bob", "us"), (7, "bob", None)
    ])]  # fmt: skip
    for learn, expected in ("2d", ["e4", "e6"]), ("1d", ["e2", "e4", "e6"]), ("0", ["e2", "e4", "e6"]), ("7d", []):
        alerts = await alerts_of([sigma_rule(text % learn)], events, page_size=2)
        assert [key for alert in alerts for key in alert.affected_event_ids] == expected, learn


async def test_tuning_a_first_seen_rule_keeps_what_it_has_learnt():
    text, state = step("a")[:-1] + ", timeline: {first-seen: region}}", RuleState()
    days = (0, "eu"), (8, "eu"), (9, "us")
    first, *later = rule_events([event(DAY * day, "app:a", details={"region": region}) for day, region in days])
    await engine_of([sigma_rule(text)]).judge([first], state, IN_MEMORY, 60)
    verdict = await engine_of([sigma_rule(text, unless="actor=backup")]).judge(later, state, IN_MEMORY, 60)
    assert [finding.trigger.id for finding in verdict.findings.values()] == ["e3"]


async def test_an_alert_carries_what_the_rule_says_and_tuning_cannot_be_met_by_logged_text():
    about = """, level: high, author: 'Ada {Example}', falsepositives: [Backups], description: About.,
               tags: [attack.impact, attack.t1485, attack.T1562.008], timeline: {check: Ask.}}"""
    rule = sigma_rule(step("a")[:-1] + about, unless="actor=backup", min_count=2, window_minutes=1)
    assert await counts(rule, did((0, "a"), (1, "a"), actor="backup") + did((0, "a"), (2, "a"))) == []
    [alert] = await alerts_of([rule], did((0, "a"), (1, "a"), description="actor=backup"))
    said = alert.severity, alert.author, alert.false_positives, alert.attack, alert.next_steps, alert.rule_description
    assert said == ("error", "Ada {Example}", ["Backups"], ["T1485", "T1562.008"], "Ask.", "About.")
