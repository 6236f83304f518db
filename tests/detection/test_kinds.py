"""Each kind fires on its incident, once, and not on a near miss."""

import random

import pytest

from tests.support.alerts import add_rule, event, failures, judged
from tests.support.rules import alerts_of, rule
from timeline_detection.defaults import default_rules

DAY, NIGHT = 1440, 11 * 60  # NIGHT is 23:00.
HOME, AWAY = "203.0.113.7", "198.51.100.9"


def habit(hours=20, each=2, **more):
    """Active hours in the days before."""
    times = (-DAY - 120 * hour + n for hour in range(hours, 0, -1) for n in range(each))
    return [event(time, **{"address": HOME, "about": {"type": "service"}} | more) for time in times]


def many(count, start, minutes, what="findings:read", **more):
    return [event(start + minutes * n / count, what, **more) for n in range(count)]


def login(minutes, **more):
    return event(minutes, "portal:login", outcome="success", **more)


def chain(module="policy", gap=5, severity="warning", actor="ann", **more):
    return [event(0, "authority:scope_grant", **more), event(gap, f"{module}:update", actor, severity=severity, **more)]


def shuffled(events):
    return random.Random(1).sample(events, len(events))


def crowd(count):
    return [event(30 + 59 * n / count, actor=f"u{n}") for n in range(count)]


SPRAY = [event(n / 2, "portal:login", f"u{n}", AWAY, outcome="failure") for n in range(10)]
ROAMING = [event(-4 * DAY, address=f"192.0.2.{n}") for n in range(51)]
SUDO = event(9, "authority:sudo")
# By the rule's name: the events, and how many events each of its alerts counts.
CASES = {
    "Failed logins for one actor": {
        "ten": (failures(10), [10]),
        "nine": (failures(9), []),
        "too slow": (failures(30, step=1.12), []),
        "across the hour": (failures(10, start=57.5), [10]),
        "goes on": (failures(300), [300]),
        "goes on, in any order": (shuffled(failures(20)), [20]),
        "newest first": (failures(100)[::-1], [100]),
        "twice": (failures(10) + failures(12, start=90), [10, 12]),
        "a straggler": (failures(10) + failures(1, start=14), [10]),
        "only an address": (failures(10, actor=None, address=AWAY), []),
        "neither actor nor address": (failures(10, actor=None), [10]),
        "by its action alone": (many(10, 0, 5, "shop:login_failed"), [10]),
        "in the plural": (many(10, 0, 5, "shop:login_failures"), [10]),
        "not logins": (many(10, 0, 5, "iam:get_login_profile", outcome="failure"), []),
    },
    "Failed logins from one address": {
        "many actors": (SPRAY, [10]),
        "any spelling": (failures(4, address=f"{AWAY}:443") + failures(6, 2, address=f"::ffff:{AWAY}, {HOME}"), [10]),
        "two addresses": (failures(9, address=HOME) + failures(9, address=AWAY), []),
        "a name": (failures(10, address="AWS Internal"), []),
    },
    "Login after many failures": {
        "then success": ([*SPRAY, login(6, address=AWAY), login(7, address=AWAY)], [2]),
        "without addresses": ([*failures(10), login(6)], [1]),
        "by anybody": ([*failures(10, actor=None), login(6, actor=None)], []),
        "from elsewhere": ([*failures(10, address=AWAY), login(6, address=HOME)], []),
        "too late": ([*SPRAY, login(14.6, address=AWAY)], []),
        "before the tenth": ([*SPRAY, login(4.4, address=AWAY)], []),
    },
    "Privileges granted": {
        "aws": ([event(0, "aws.iam:AttachUserPolicy"), event(3, "aws.iam:CreateAccessKey")], [2]),
        "kubernetes": ([event(0, "kubernetes:clusterrolebindings.create", outcome="success")], [1]),
        "only received": ([event(0, "kubernetes:clusterrolebindings.create")], []),
        "refused": ([event(0, "authority:grant", outcome="denied")], []),
    },
    "Attempt to stop audit logging": {
        "failed": ([event(0, "aws.cloudtrail:StopLogging", outcome="failure")], [1]),
        "started": ([event(0, "aws.cloudtrail:StartLogging")], []),
    },
    "Burst of denied actions": {
        "ten": (many(10, 0, 5, outcome="denied"), [10]),
        "failures": (many(10, 0, 5, outcome="failure"), []),
    },
    "Burst of destructive actions": {
        "twenty": (many(20, 0, 5, "aws.s3:DeleteBucket"), [20]),
        "nineteen": (many(19, 0, 5, "aws.s3:DeleteBucket") + many(9, 0, 5, "mail:undelete"), []),
    },
    "Activity outside business hours": {
        "at night": (many(10, NIGHT, 100), [10]),
        "on Saturday": (many(10, 3 * DAY, 100), [10]),
        "until ten": (many(10, 510, 100), []),
        "failed": (many(10, NIGHT, 100, outcome="failure"), []),
        "a service": (many(10, NIGHT, 100, about={"type": "Service"}), []),
    },
    "Policy or access changed outside business hours": {
        "at night": ([event(NIGHT, "policy:update")], [1]),
        "by day": ([event(0, "policy:update")], []),
        "only read": ([event(NIGHT, "policy:read")], []),
        "denied": ([event(NIGHT, "policy:update", outcome="denied")], []),
    },
    "Unusual volume": {
        "across the hour": (habit() + crowd(110), [110]),
        "too few": (habit() + crowd(99), []),
        "usual": (habit(each=40) + crowd(110), []),
        "cold": (habit(19) + crowd(110), []),
    },
    "Unusual volume for one actor": {
        "across the hour": (habit() + many(40, 50, 20), [40]),
        "too few": (habit() + many(29, 50, 20), []),
        "usual": (habit(each=20) + many(40, 50, 20), []),
        "cold": (habit(19) + many(40, 50, 20), []),
    },
    "New address for an actor": {
        "new": (habit() + many(3, 0, 5, address=AWAY), [1]),
        "known": ([*habit(), event(0, "policy:read", address=f"{HOME}:51000")], []),
        "its later use came first": ([event(60, address=AWAY), *habit(), event(0, address=AWAY)], [1]),
        "its earlier use comes last": ([*habit(), event(60, address=AWAY), event(0, address=AWAY)], [2]),
        "only guesses": (habit() + failures(3, address=AWAY), []),
        "after guesses": ([*habit(), *failures(3, address=AWAY), login(90, address=AWAY)], [1]),
        "forgotten": ([event(-8 * DAY, address=AWAY), *habit(), event(0, address=AWAY)], [1]),
        "a name": ([*habit(), event(0, address="cloudformation.amazonaws.com")], []),
        "cold": ([*habit(19), event(0, address=AWAY)], []),
        "history is later": ([*habit(), event(-5 * DAY, address=AWAY)], []),
        "one of many that is kept": ([*ROAMING, *habit(), event(0, address="192.0.2.49")], []),
        "after too many to keep": ([*ROAMING, *habit(), *(event(n, address=f"10.0.0.{n}") for n in range(99))], [99]),
    },
    "New action for an actor": {
        "new": ([*habit(), event(0, "signer:rotate"), event(1, "signer:rotate"), event(2, "signer:revoke")], [2]),
        "on another type": ([*habit(), event(0, resource={"type": "image"})], []),
        "cold": ([*habit(19), event(0, "signer:rotate")], []),
    },
    "Escalation chain": {
        **{module: (chain(module), [2]) for module in ("policy", "release", "release-orchestrator", "evidence")},
        "with a terminal": ([*chain(), SUDO], [3]),
        "two terminals": ([*chain(), SUDO, event(10, "authority:impersonate")], [3, 3]),
        "a late terminal": ([*chain(), event(31, "authority:sudo")], [2]),
        "by correlation": (chain(actor="svc", correlationId="c"), [2]),
        "unlinked": (chain(actor="bob"), []),
        "harmless": (chain(severity="info"), []),
        "too late": (chain(gap=31), []),
        "before": (chain(gap=-1), []),
    },
}


async def test_each_default_rule_fires_on_its_incidents_and_not_on_near_misses():
    cases = {(rule, name): case for rule, group in CASES.items() for name, case in group.items()}
    rules = default_rules("acme")
    found = {}
    for key, (events, _) in cases.items():
        alerts = sorted(await alerts_of(rules, events), key=lambda alert: alert.detected_at)
        found[key] = [alert.event_count for alert in alerts if alert.rule_name == key[0]]
    assert found == {key: counts for key, (_, counts) in cases.items()}
    assert {rule.name for rule in rules} == set(CASES)


@pytest.mark.parametrize("step", [0.01, 0.5])
async def test_a_login_after_failures_says_how_many_there_were(step):
    events = [*failures(147, step=step, address=AWAY), login(147 * step, address=AWAY)]
    alerts = {alert.rule_name: alert for alert in await alerts_of(default_rules("acme"), events, page_size=7)}
    assert "right after 147 failed;" in alerts["Login after many failures"].description
    assert alerts["Failed logins for one actor"].addresses == [AWAY]
    assert alerts["Failed logins for one actor"].attack == ["T1110"]


async def test_an_alert_says_what_was_seen_and_points_to_its_events(api):
    await api.store([event | {"id": f"e{n}"} for n, event in enumerate([*SPRAY, login(6, address=AWAY)])])
    burst, success = await judged(api)
    assert burst["description"] == f"10 failed logins from {AWAY} in 5 minutes; expected fewer than 10 in 10 minutes."
    assert success["description"].startswith(f"1 successful login as ann from {AWAY}, right after 10 failed")
    assert success["affectedEventIds"] == [f"e{n}" for n in range(11)]
    assert (success["severity"], success["detectedAt"]) == ("critical", "2026-03-11T12:06:00.000000Z")
    assert success["historical"]
    assert await api.count(**{name: value for name, value in burst["filter"].items() if value}) == 10


async def test_logins_after_a_burst_name_every_account(api):
    await api.store([*SPRAY, login(6, address=AWAY), login(7, actor="bob", address=AWAY)])
    [alert] = await judged(api, severity="critical")
    assert alert["description"].startswith(f"2 successful logins as ann, bob from {AWAY}, right after")


async def test_a_filter_finds_an_address_as_it_was_sent_or_is_left_out(api):
    spellings = [("2001:DB8:0:0:0:0:0:1",) * 2, (f"{AWAY}:443", f"::ffff:{AWAY}"), ("2001:db8::2", "2001:db8:0::2")]
    for hour, pair in enumerate(spellings):
        await api.store([event for address in pair for event in failures(5, 60 * hour, actor=None, address=address)])
    *found, mixed = [alert["filter"] for alert in await judged(api)]
    counts = [await api.count(**{name: value for name, value in item.items() if value}) for item in found]
    assert (counts, mixed) == ([10, 10], None)


async def test_an_alert_at_noon_on_a_day_off_says_why(api):
    await api.store([event(3 * DAY, "policy:update")])
    [alert] = await judged(api)
    assert "(06:00 to 22:00, UTC, not on Saturday or Sunday)" in alert["description"]


async def test_an_escalation_chain_has_its_details_and_its_limit(api):
    await add_rule(api, "escalation_chain", max_chains=2)
    steps = [*chain(actor="svc", correlationId="c"), event(9, "authority:sudo", "svc")]
    await api.store([event | {"id": f"e{n}"} for n, event in enumerate(steps)])
    await api.store(many(4, 10, 1, "findings:update", severity="critical"))
    first, last = [alert for alert in await judged(api) if alert["ruleName"] == "Mine"]
    assert (first["type"], first["affectedEventIds"]) == ("escalation_chain_detected", ["e0", "e1", "e2"])
    expected = {"root_event_id": "e0", "leaf_event_id": "e2", "actor_ids": ["ann", "svc"], "correlation_id": "c"}
    assert first["details"].items() >= (expected | {"confidence": 0.95, "linked_via_correlation_id": True}).items()
    assert (last["details"]["confidence"], last["details"]["chains_omitted"]) == (0.75, 3)


async def test_event_match_takes_any_filter_and_grouping(api):
    wanted = {"modules": ["findings"], "search": "payroll -actor:BOB"}
    await add_rule(api, "event_match", filter=wanted, group_by=["resource"], min_count=3, max_affected_events=2)
    reads = {"description": "Opened the Payroll {sheet}", "resource": {"id": "{0}"}}
    await api.store(many(3, 0, 9, **reads) + many(3, 60, 9, actor="bob", **reads) + many(3, 120, 16, **reads))
    [alert] = await judged(api)
    assert alert["description"].startswith("3 matching events on {0} in 6 minutes (findings read)")
    assert len(alert["affectedEventIds"]) == 2


async def test_business_hours_follow_daylight_saving(api):
    hours = {"timezone": "europe/berlin", "start": "08:00", "end": "18:00"}
    assert (await api.call("PUT", "anomalies/business-hours", json=hours)).json["timezone"] == "Europe/Berlin"
    times = {
        "winter-early": "03-27T06:30",
        "summer": "03-30T06:30",
        "winter": "03-27T16:30",
        "summer-late": "03-30T16:30",
    }
    await api.store([{"id": key, "actor": key, "timestamp": f"2026-{time}Z"} for key, time in times.items()])
    assert [alert["affectedEventIds"] for alert in await judged(api)] == [["winter-early"], ["summer-late"]]
    refused = await api.call("PUT", "anomalies/business-hours", json={"timezone": "Mars/Olympus"})
    assert (refused.status, "Mars/Olympus" in refused.json["detail"]) == (400, True)


@pytest.mark.parametrize("kind", ["unusual_volume", "per_actor_volume_zscore"])
async def test_a_past_that_arrives_during_a_burst_counts_as_its_baseline_from_then_on(kind):
    past, burst = [event(-60 * hours) for hours in range(3, 60)], [event(n / 100) for n in range(1000)]
    assert not await alerts_of([rule(kind)], burst)
    [alert] = await alerts_of([rule(kind)], [*burst[:900], *past, *burst[900:]])
    assert alert.details["observed"] == 901
