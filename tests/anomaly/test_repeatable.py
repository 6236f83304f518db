"""The same chain gives the same alerts, and the rules' filters agree with SQL's."""

import asyncio
import random
from datetime import datetime

import pytest

from tests.support.alerts import add_rule, event, failures, judged, mute
from tests.support.stack import replica, run_stack
from timeline_anomaly.evaluation import Evaluator
from timeline_contracts.anomaly.params import KINDS
from timeline_contracts.filters import EventFilter
from timeline_contracts.times import now
from timeline_detection.events import Reading
from timeline_detection.index import RuleIndex
from timeline_runtime.work.follower import Follower
from timeline_search.filters import predicate_of
from timeline_store.eventing.leases import LeaseLost, acquire
from timeline_store.eventing.positions import ANOMALY
from timeline_store.followers import RULES
from timeline_store.log.reader import LogReader

WHAT = """findings:read portal:login portal:login authority:grant policy:update authority:sudo aws.s3:delete_object
          aws.cloudtrail:stop_logging""".split()  # noqa: SIM905

CORRELATIONS = """
{title: a, name: login, logsource: {product: timeline}, detection: {it: {action: login}, condition: it}}
---
{title: b, name: grant, logsource: {product: timeline}, detection: {it: {description|contains: d fox, action: grant}, condition: it}}
---
{title: Values, correlation: {type: value_count, rules: login, group-by: actor, timespan: 2m, condition: {field: outcome, gte: 3}}}
---
{title: Together, correlation: {type: temporal, rules: [login, grant], group-by: ip, timespan: 20s}}
---
{title: In order, correlation: {type: temporal_ordered, rules: [grant, login], group-by: actor, timespan: 10s}}
---
{title: Folded, logsource: {product: timeline}, detection: {it: {action: read}, condition: it}, timeline: {group-by: id}}
---
{title: New, logsource: {product: timeline}, detection: {it: {action: sudo}, condition: it}, timeline: {first-seen: ip, learn: 1d}}
"""  # noqa: E501


def busy_days(dice):
    """Habits, then incidents of every kind, in files that arrive out of order."""
    events = [event(-70 * n, actor=actor, address="192.0.2.1") for n in range(40, 0, -1) for actor in ("ann", "Bob")]
    for start in (0, 50, 660):
        for what in dice.choices(WHAT, [1, 6, 6, 1, 1, 1, 14, 1], k=200):
            more = {"outcome": dice.choice(["success", "success", "denied", "failure"]), "tags": [dice.choice("xY")]}
            more |= {"severity": dice.choice(["info", "warning"]), "description": dice.choice(["Red fox", "fox red"])}
            address = dice.choice(["192.0.2.1", "192.0.2.1", f"192.0.2.{start % 7 + 2}"])
            events.append(event(start + dice.uniform(0, 12), what, dice.choice(["ann", "Bob"]), address, **more))
    events.sort(key=lambda one: one["timestamp"])
    files = [events[at : at + 40] for at in range(80, len(events), 40)]
    events = events[:80] + [one for file in dice.sample(files, len(files)) for one in file]
    return [one | {"id": f"e{n}"} for n, one in enumerate(events)]


def essence(alerts):
    varying = ("id", "ruleId", "tenantId", "raisedAt", "publishedAt", "revision")
    return sorted(str({key: value for key, value in one.items() if key not in varying}) for one in alerts)


async def held_back(api):
    """The ids of the events that each mute held back, the newest mute first."""
    mutes = (await api.get("anomalies/mutes"))["items"]
    pages = [await api.get(f"anomalies/mutes/{listed['id']}/matches", limit=100) for listed in mutes]
    return [[match["id"] for match in page["items"]] for page in pages]


async def test_batch_sizes_kills_and_replicas_change_nothing(environment, tmp_path, monkeypatch):
    dice = random.Random(5)
    events, environment = busy_days(dice), environment | {"TIMELINE_LEASE_SECONDS": "1"}
    async with run_stack(environment, ("ingest", "query")) as stack:
        whole, piecemeal = stack.api("whole"), stack.api("piecemeal")
        for api in whole, piecemeal:
            files = [{"file": "rules.yml", "yaml": CORRELATIONS}]
            assert (await api.call("POST", "anomalies/rules/sigma", json={"files": files})).json["added"] == 5
        parts, ended = [events[:200], events[200:400], events[400:560], events[560:]], {}

        async def between(api, part):
            """Before the second part come two mutes; before the third, one that expires; before the last, one ends."""
            rules = {rule["name"]: rule["id"] for rule in (await api.get("anomalies/rules"))["items"]}
            if part == 1:
                ended[api] = await mute(api, rules["Burst of destructive actions"], "actor=Bob description:red")
                await mute(api, rules["Together"], "tag:x")
            elif part == 2:
                with monkeypatch.context() as stopped:  # The clock stands until the event is in, however slowly.
                    for module in "timeline_query.anomaly.mutes", "timeline_store.log.append":
                        stopped.setattr(f"{module}.now", lambda moment=now(): moment)  # noqa: B008
                    brief = await mute(api, rules["Folded"], seconds=0.5)
                    await api.store([event(50, id="brief")])
                await asyncio.sleep((datetime.fromisoformat(brief["until"]) - now()).total_seconds())
            elif part == 3:
                await api.call("DELETE", f"anomalies/mutes/{ended[api]['id']}")

        for part, batch in enumerate(parts):
            await between(whole, part)
            await whole.store(batch)
        with (
            replica("anomaly", environment, tmp_path / "one.log") as one,
            replica("anomaly", environment, tmp_path / "two.log") as two,
        ):
            expected, number = await judged(whole), 0
            for part, batch in enumerate(parts):
                await between(piecemeal, part)
                while batch:
                    size, number = dice.choice([1, 2, 9, 90]), number + 1
                    await piecemeal.store(batch[:size])
                    if number in (5, 14):
                        (victim := one if number == 5 else two).kill()
                        victim.start()
                    found, batch = await judged(piecemeal), batch[size:]
        muted = [await held_back(api) for api in (whole, piecemeal)]
    assert muted[0] == muted[1]
    assert (len(muted[0]), all(muted[0]), muted[0][0]) == (3, True, ["brief"])
    assert essence(found) == essence(expected)
    assert {alert["ruleName"] for alert in expected} >= {"Values", "Together", "In order", "Folded", "New"}
    assert any(alert["subjects"] for alert in expected)
    assert {one["ruleKind"] for one in expected} == set(KINDS)


async def test_a_replica_whose_lease_was_taken_commits_nothing(environment):
    async with run_stack(environment, ("ingest", "query")) as stack:
        api, ctx = stack.api(), stack.ctx
        evaluator = Evaluator(ctx.db, ctx.outbox, ctx.settings, ctx.metrics)
        follower = Follower(ctx.db, ctx.settings, RULES, evaluator.handle_page)
        await api.store(failures(10))
        old, new = [await acquire(stack.sql, ANOMALY, "acme", seconds) for seconds in (0, 60)]
        with pytest.raises(LeaseLost):
            await follower.take_turn(old)
        page = await api.get("anomalies")
        assert (page["items"], page["evaluatedThrough"]) == ([], 0)
        await follower.take_turn(new)
        assert [one["eventCount"] for one in await judged(api)] == [10]


async def test_a_filter_means_the_same_to_a_rule_as_to_a_query(stack, api):
    dice = random.Random(6)
    await api.store(busy_days(dice))
    await add_rule(api, "event_match", min_count=999)
    terms = [
        "fox",
        '"red fox"',
        "-actor:bob",
        "actor:BOB",
        "tag:y",
        "ip:192.0.2.2",
        "-outcome:denied",
        "module:_system",
        "(tag:x OR actor=ann)",
        "description:*fox",
    ]
    choices = {
        "modules": ["portal,policy", "_system"],
        "outcomes": ["denied", "ok,failed"],
        "tags": ["x", "y"],
        "actorId": ["ann", "bob"],
        "startDate": ["2026-03-11T12:05Z"],
        "endDate": ["2026-03-11T13:00Z"],
        "fromSequence": [100],
        "toSequence": [400],
    }
    sizes = set()
    async with stack.ctx.db.reading() as conn:
        log = LogReader(conn, api.tenant)
        events, last = await log.event_page(1, 1000, Reading.of(["search_text", "content"]))
        for _ in range(150):
            wanted = {name: dice.choice(values) for name, values in choices.items() if dice.random() < 0.2}
            wanted |= {"search": " ".join(dice.sample(terms, 2))} if dice.random() < 0.6 else {}
            predicate = predicate_of(EventFilter(**wanted), stack.ctx.settings)
            index = RuleIndex([predicate])
            found = [event.sequence for event in events if index.matching(event)]
            assert found == await log.matching(predicate, 1, last), wanted
            sizes.add(len(found))
    assert len(sizes) > 30
