"""Late events, history and alerts that people have dealt with, on the engine alone."""

import itertools
import random

import pytest

from tests.support.alerts import event, failures
from tests.support.rules import alerts_of, record, rule
from timeline_detection.defaults import default_rules

DAY, STOP = 1440, "aws.cloudtrail:StopLogging"
DEFAULTS = default_rules("acme")
IMPORTED = {"late": 61, "history": "march"}


def named(*names):
    return [found for found in DEFAULTS if found.name in names]


STOPS, SPIKE = named("Attempt to stop audit logging"), [rule("failed_auth_spike", "error")]


@pytest.mark.parametrize(
    ("arrival", "import_name"),
    [
        ({"late": 61}, None),
        ({"late": 30 * DAY}, None),
        ({"late": 60, "history": "march"}, None),
        (IMPORTED, "march"),
        ({"late": 30 * DAY + 1}, "late:2026-04-10"),
    ],
)
async def test_only_what_is_declared_or_a_month_late_is_history(arrival, import_name):
    [alert] = await alerts_of(STOPS, [event(0, STOP, **arrival)])
    assert (alert.historical, alert.import_name) == (import_name is not None, import_name)


async def test_a_live_event_never_joins_a_historical_alert():
    deletes = [event(1 + n / 10, "aws.cloudtrail:DeleteTrail") for n in range(8)]
    old, live = await alerts_of(STOPS, [event(0, STOP, **IMPORTED), *deletes, event(2, STOP, **IMPORTED)])
    assert (old.historical, old.event_count) == (True, 2)
    assert (live.historical, live.event_count, live.continues) == (False, 8, old.id)

    imported = [one for n in range(8) for one in failures(10, actor=f"old{n}", **IMPORTED)]
    *past, attack = await alerts_of(SPIKE, [*imported, *failures(10, actor="victim")])
    assert [(alert.historical, alert.subject_count) for alert in past] == [*[(True, 0)] * 5, (True, 3)]
    assert (attack.historical, attack.actors) == (False, ["victim"])


async def test_one_live_event_makes_a_burst_live_whichever_completes_it():
    events = [*failures(9, **IMPORTED), *failures(1, start=5)]
    for ordered in events, events[::-1]:
        assert [(alert.historical, alert.event_count) for alert in await alerts_of(SPIKE, ordered)] == [(False, 10)]


async def test_a_resolved_alert_is_followed_by_another():
    [first] = await alerts_of(SPIKE, failures(14))
    start = [*failures(14), record("resolve_alert", first.id)]
    for later in failures(14), failures(14, start=3 * DAY):
        old, new = await alerts_of(SPIKE, [*start, *later])
        assert (old.event_count, new.event_count, new.follows) == (14, 14, old.id)
        assert new.description.endswith("It follows an alert that was resolved.")
    assert (await alerts_of(SPIKE, [*start, *failures(14, actor="bob")]))[1].follows is None
    reopened = await alerts_of(SPIKE, [*start, record("reopen_alert", first.id), *failures(14)])
    assert [alert.event_count for alert in reopened] == [28]


@pytest.mark.parametrize("action", ["resolve_alert", "acknowledge_alert"])
async def test_a_second_grant_is_never_filed_under_one_that_was_dealt_with(action):
    rules, grant = named("Privileges granted"), event(0, "aws.iam:AttachUserPolicy", resource={"id": "eve"})
    [first] = await alerts_of(rules, [grant])
    old, new = await alerts_of(rules, [grant, record(action, first.id), grant])
    assert (old.event_count, new.event_count, new.follows or new.continues) == (1, 1, old.id)


@pytest.mark.parametrize(
    ("group", "later", "counts"),
    [
        ("actor", {"address": "192.0.2.1"}, [11]),
        ("actor", {}, [11]),
        ("actor", {"address": "192.0.2.99"}, [10, 1]),
        ("address", {"address": "192.0.2.2", "actor": "eve"}, [10, 1]),
    ],
)
async def test_a_new_actor_or_address_is_not_absorbed_by_an_acknowledged_alert(group, later, counts):
    rules, first_address = [rule("failed_auth_spike", group_by=[group])], f"192.0.2.{1 if group == 'actor' else 2}"
    start = [*failures(1, address=first_address), *failures(9, start=1, address="192.0.2.2")]
    [alert] = await alerts_of(rules, start)
    for page_size in 1, 100:
        events = [*start, record("acknowledge_alert", alert.id), *failures(1, start=6, **later)]
        assert [found.event_count for found in await alerts_of(rules, events, page_size)] == counts


async def test_a_week_that_is_caught_up_on_is_summed_up_and_nothing_is_lost():
    week = [event(15 * n, STOP, f"u{n % 40}", late=7 * DAY - 15 * n + 61) for n in range(672)]
    going_on = event(15 * 671 + 1, STOP, "u31")
    *own, summary, current = await alerts_of(STOPS, [*week, going_on], page_size=50)
    assert (len(own), summary.catching_up, summary.severity, summary.historical) == (5, True, "critical", False)
    listed = [subject.event_id for subject in summary.subjects]
    assert [alert.affected_event_ids[0] for alert in own] + listed == [f"e{n + 1}" for n in range(672)]
    assert summary.description.startswith("In events that came late, the rule fired 667 more times, for u5, u6, u7 and")
    assert (current.catching_up, current.continues) == (False, summary.id)


async def test_a_week_that_trips_two_hundred_rules_is_summed_up_across_them():
    rules = [
        rule("event_match", "error", patterns=[f"app:act{n}"]).model_copy(update={"id": f"r{n}", "name": f"Rule {n}"})
        for n in range(200)
    ]
    week = [event(5 * n, f"app:act{n % 200}", f"u{n}", late=7 * DAY - 5 * n + 61) for n in range(1600)]
    graver, on_time = event(8000, STOP, late=7 * DAY - 8000 + 61), event(7 * DAY + 61, "app:act199")
    found = [await alerts_of([*rules, *STOPS], [*week, graver, on_time], size) for size in (37, 4000)]
    assert [alert.id for alert in found[0]] == [alert.id for alert in found[1]]
    *late, stop, current = found[0]
    own, summaries = late[:20], late[20:]
    assert [(alert.rule_kind, alert.rule_id, alert.severity) for alert in summaries] == [
        ("catch_up", None, "error")
    ] * 2
    listed = [subject.event_id for alert in summaries for subject in alert.subjects]
    assert [alert.affected_event_ids[0] for alert in own] + listed == [f"e{n + 1}" for n in range(1600)]
    assert summaries[0].subjects[0].name == "Rule 20: u20"
    assert summaries[0].description == (
        "In events that came late, rules fired 1,000 more times: “Rule 20”, “Rule 21”, “Rule 22” and 197 more."
    )
    assert (stop.rule_id, current.rule_id, stop.catching_up, current.catching_up) == (STOPS[0].id, "r199", False, False)


async def test_a_source_that_is_always_late_gets_an_alert_for_each_burst():
    alerts = await alerts_of(STOPS, [event(20 * n, STOP, f"u{n}", late=90) for n in range(30)])
    assert [alert.catching_up for alert in alerts] == [False] * 30


async def test_who_and_from_cover_all_of_an_alert():
    events = [*failures(100, step=0.01, address="192.0.2.1"), *failures(400, start=1, step=0.01, address="192.0.2.2")]
    [alert] = await alerts_of(SPIKE, events, page_size=70)
    assert (alert.addresses, alert.attributed_events) == (["192.0.2.2", "192.0.2.1"], 500)

    spray = [event(n / 100, actor=f"u{n}", address="192.0.2.1") for n in range(600)]
    [alert] = await alerts_of([rule("event_match", group_by=[])], [*spray, event(7, address="192.0.2.2")])
    assert (alert.addresses, len(alert.actors), alert.attributed_events) == (["192.0.2.1", "192.0.2.2"], 501, 501)


async def test_a_login_after_failures_is_found_in_any_order():
    dice, rules = random.Random(3), named("Login after many failures")
    logins = [event(minutes, "portal:login", address="192.0.2.1", id=f"at{minutes}") for minutes in (-1, 12, 30)]
    for _ in range(30):
        events = dice.sample([*failures(12, address="192.0.2.1"), *logins], 15)
        [alert] = await alerts_of(rules, events, dice.choice([1, 100]))
        assert (alert.event_count, [key for key in alert.affected_event_ids if key[0] == "a"]) == (1, ["at12"])


async def test_an_escalation_chain_is_found_in_any_order():
    steps = [event(25, "authority:grant"), event(35, "policy:update", severity="warning"), event(40, "authority:sudo")]
    for events in itertools.permutations([*steps, event(20, "policy:update", severity="warning")]):
        [alert] = await alerts_of(named("Escalation chain"), events)
        assert (alert.event_count, alert.details["actions"]) == (3, ["grant", "update", "sudo"])


async def test_an_unusual_volume_is_found_when_the_newest_events_come_first():
    habit, flood = [event(-60 * n) for n in range(60, 2, -1)], [event(n * 0.4) for n in range(125)]
    for events in flood, flood[::-1]:
        alerts = await alerts_of(named("Unusual volume", "Unusual volume for one actor"), [*habit, *events])
        assert [alert.event_count for alert in alerts] == [125, 125]


async def test_an_unusual_volume_that_goes_on_after_it_was_resolved_says_how_large_it_is():
    rules, start = named("Unusual volume"), [*(event(-60 * n) for n in range(60, 2, -1)), *[event(1)] * 100]
    [first] = await alerts_of(rules, start)
    _, new = await alerts_of(rules, [*start, record("resolve_alert", first.id), event(2)])
    assert new.description.endswith("was resolved. With that one's events, there were 101 in an hour.")
