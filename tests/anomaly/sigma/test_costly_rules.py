"""The work on one event is bounded, and what that leaves unjudged is told. The bench has the times."""

import asyncio
import json
import threading

import pytest

from tests.support import vendor_records
from tests.support.alerts import NOON, event
from tests.support.rules import alerts_of, rule, rule_events, shipped_rules, sigma, sigma_rule
from timeline_anomaly.rules import budget
from timeline_contracts.errors import Refusal
from timeline_detection.sigma.compiler import compile_rule
from timeline_formats.sources.records import to_event
from timeline_search.matcher import compile_test
from timeline_search.scope import MILLISECOND, Scope, Unaffordable

TEXT = "ab" * 100_000
UNJUDGED = "Events could not be judged"


def own(selection, title="Costly", **more):
    return sigma_rule(sigma(json.dumps(selection), product="timeline", title=title, **more))


def told(alerts):
    return sorted((alert.rule_name, alert.affected_event_ids) for alert in alerts)


@pytest.mark.parametrize(
    "selection",
    [
        {"a|re": [f"a[ab]{{990}}{letter}" for letter in "cdefghijkl"]},
        {"a": "*a" + "?" * 2000 + "c"},
        {"a[any]": {"b|re": r"\pL{20}"}},
    ],
)
def test_a_rule_that_could_afford_no_event_is_refused(selection):
    with pytest.raises(Refusal, match="too costly"):
        compile_rule(sigma(json.dumps(selection)))


@pytest.mark.parametrize(
    ("selection", "small", "large"),
    [
        ({"a|re": "a[ab]{990}c"}, {"a": "a" * 991 + "c"}, {"a": TEXT}),
        ({"a": "*a" + "?" * 200 + "c"}, {"a": "a" * 201 + "c"}, {"a": TEXT}),
        ({"a|contains": [f"needle number {n}" for n in range(900)]}, {"a": "needle number 1"}, {"a": TEXT}),
        ({"a|fieldref|contains": "b"}, {"a": "xy", "b": "x"}, {"a": ["x"] * 3000, "b": list(range(3000))}),
        ({"a|cidr": [f"10.{n}.0.0/16" for n in range(50)]}, {"a": "10.1.0.1"}, {"a": TEXT}),
        ({"a[any]": [{f"k{n}": 1} for n in range(200)]}, {"a": {"k1": 1}}, {"a": [{}] * 5000}),
    ],
    ids=["expression", "wildcards", "many patterns", "field reference", "ranges", "items"],
)
async def test_an_event_that_is_too_costly_is_told_of_and_the_rule_goes_on(selection, small, large):
    rules = [own(selection, level="critical"), own({"action": "read"}, "Cheap")]
    alerts = await alerts_of(rules, [event(0, details=large), event(1, details=small)])
    assert told(alerts) == [("Cheap", ["e1", "e2"]), ("Costly", ["e2"]), (UNJUDGED, ["e1"])]
    [alert] = [alert for alert in alerts if alert.rule_name == UNJUDGED]
    assert (alert.severity, alert.rule_id, alert.rule_kind) == ("critical", None, "events_unjudged")
    assert alert.description == "1 event (findings read) would take too much work for the rule “Costly” to judge."


async def test_many_rules_share_one_allowance_and_get_the_same_verdicts_in_any_pages():
    rules = [own({"a|re": f"x[xy]{{40}}{n}|b$"}, f"Rule {{{n}}}") for n in range(30)]
    events = [event(n, details={"a": TEXT}) for n in range(3)]
    alerts = await alerts_of(rules, events)
    [report] = [alert for alert in alerts if alert.rule_name == UNJUDGED]
    assert (report.event_count, 1 < len(alerts) < 10) == (3, True)
    assert f"and {30 - len(alerts)} others" in report.description
    assert told(await alerts_of(rules, events, page_size=1)) == told(alerts)


async def test_a_search_and_patterns_are_bounded_too():
    patterns = [f"app:*a{'?' * 200}{n}" for n in range(150)]
    rules = [rule("event_match", patterns=patterns)]
    assert told(await alerts_of(rules, [event(0, "app:" + "a" * 250)])) == [(UNJUDGED, ["e1"])]
    rules = [rule("event_match", filter={"search": f"w*{'0' * 100}*1"})]
    words = " ".join(f"w{n}" for n in range(60_000))
    assert told(await alerts_of(rules, [event(0, description=words)])) == [(UNJUDGED, ["e1"])]


async def test_padding_and_costly_rules_of_the_tenants_do_not_blind_the_defaults_or_the_packs():
    def call(what, **parameters):
        return to_event(vendor_records.aws(NOON, what) | {"requestParameters": parameters}, "cloudtrail")

    statements = [{"Effect": "Allow", "Principal": {"AWS": f"arn:aws:iam::{vendor_records.ACCOUNT}:root"}}] * 3000
    events = [
        call("cloudtrail StopLogging", name=TEXT),
        call("s3 PutObject", key=f"{TEXT * 2}/ransom-note.txt"),
        call("s3 PutBucketPolicy", bucketPolicy={"Statement": [*statements, {"Effect": "Allow", "Principal": "*"}]}),
    ]
    costly = [own({"requestParameters|contains": [f"word {n} {m}" for m in range(60)]}, f"C{n}") for n in range(20)]
    shipped = [one if one.rule_kind != "sigma" else one.model_copy(update={"pack": "aws"}) for one in shipped_rules()]
    alerts = await alerts_of([*costly, *shipped], events)
    assert sorted(key for name, ids in told(alerts) if name != UNJUDGED for key in ids) == ["e1", "e2", "e3"]
    assert all(name[0] == "C" for alert in alerts if alert.rule_name == UNJUDGED for name in alert.details["rules"])


async def test_the_event_loop_goes_on_while_a_large_event_is_judged(monkeypatch):
    loop, run, served = asyncio.get_running_loop(), budget._Budget.run, threading.Event()

    def after_a_turn(*arguments):
        loop.call_soon_threadsafe(served.set)
        assert served.wait(10)
        return run(*arguments)

    monkeypatch.setattr(budget._Budget, "run", after_a_turn)
    assert told(await alerts_of([own({"a|re": "x{50}|b$"})], [event(0, details={"a": TEXT})])) == [("Costly", ["e1"])]
    assert served.is_set()


async def test_many_rules_about_names_are_not_tested_on_the_event_loop(monkeypatch):
    spend, on_the_loop = Scope.spend, []

    def counted(scope, work):
        spend(scope, work)
        if threading.current_thread() is threading.main_thread():
            on_the_loop.append(work)

    rules = [own({"action|re": f"a[ab]{{100}}{n}$"}, f"Rule {n}") for n in range(60)]
    monkeypatch.setattr(Scope, "spend", counted)
    assert told(await alerts_of(rules, [event(0, "app:" + "a" * 240 + "7")])) == [("Rule 7", ["e1"])]
    assert sum(on_the_loop) < 3 * MILLISECOND


def test_numbers_that_are_short_to_send_and_long_to_spell_are_paid_for():
    [found] = rule_events([event(0, details={"a": [1e300] * 1000})])
    with pytest.raises(Unaffordable):
        compile_test(compile_rule(sigma("a: 1", product="timeline")).steps[0].predicate)(Scope(found, 5_000_000))
