"""Triage that overwrites nobody in silence, mutes that hide no more than they say, and finding one subject's alerts."""

import shlex

from tests.support.alerts import add_rule, event, failures, judged, mute
from tests.support.client_commands import failure, invoke
from tests.support.rules import alerts_of, rule, rule_events
from timeline_contracts.limits import Limits
from timeline_search.matcher import matcher
from timeline_search.parser import parse


async def test_a_change_is_refused_if_it_would_overwrite_what_its_sender_has_not_seen(api):
    await api.store([event(0, "authority:grant", actor) for actor in ("ann", "bob")])
    first, second = ids = [alert["id"] for alert in await judged(api)]
    seen = {key: {"status": "open", "assignee": None, "verdict": None} for key in ids}

    def change(alert_ids, **values):
        return api.call("POST", "anomalies/bulk", json={"ids": alert_ids, **values})

    for _ in range(2):  # A repeat overwrites nothing.
        answer = await change([first], verdict="true_positive", expected={first: seen[first]})
        assert (answer.status, answer.json["replaced"]) == (200, [])
    refused = await change(ids, status="resolved", verdict="benign", expected=seen)
    theirs = [{"id": first, "field": "verdict", "value": "true_positive"}]
    assert (refused.status, refused.json["conflicts"]) == (412, theirs)
    assert [alert["status"] for alert in await judged(api)] == ["open", "open"]
    assert (await change(ids, assignee="cy", expected=seen)).status == 200
    assert (await change(ids, status="resolved", verdict="benign")).json["replaced"] == theirs
    assert (await change([second], assignee="dee", expected=seen)).status == 400


async def test_the_queue_finds_all_alerts_of_an_address_and_tells_shared_ones_apart(api):
    late_comer = failures(1, start=2, address="[2001:DB8::1]:443")
    await api.store([*failures(120, step=0.01, address="192.0.2.1:8080"), *late_comer])
    await api.store([event(5, "authority:grant", f"u{number}") for number in (9, 1, 2, 3, 4, 5, 6)])
    await api.store([event(600, "authority:grant", "u6")])

    async def found(**filters):
        return [(alert["ruleName"], alert["eventCount"]) for alert in await judged(api, severity="error", **filters)]

    by_actor, by_address = ("Failed logins for one actor", 121), ("Failed logins from one address", 120)
    assert await found(address="2001:db8:0::1") == [by_actor]
    assert sorted(await found(address="192.0.2.1")) == [by_actor, by_address]
    assert await found(address="192.0.2.1", shared="false") == [by_address]
    assert await found(actorId="u6", shared="false") == [("Privileges granted", 1)]
    assert await found(actorId="u6", shared="true") == [("Privileges granted", 2)]
    for wrong in {"address": "nowhere"}, {"shared": "false"}:
        assert (await api.call("GET", "anomalies", params=wrong)).status == 400


async def test_a_mute_is_exact_and_its_preview_agrees(api):
    refunds = await add_rule(api, "event_match", patterns=["shop:refund"])
    actors = "backup", "Backup", "backup-admin"
    await api.store([event(0, "shop:refund", actor, "192.0.2.1") for actor in actors])
    await judged(api)
    preview = await api.get("anomalies/mutes/preview", ruleId=refunds["id"], search="actor:backup")
    assert (preview["matchedEvents"], preview["examinedAlerts"], preview["actors"]) == (1, 3, ["backup"])
    assert (await api.get("anomalies/mutes/preview", ruleId=refunds["id"]))["matchedAlerts"] == 3
    muted = await mute(api, refunds["id"], "actor:backup")
    await api.store([event(1, "shop:refund", actor) for actor in actors])
    assert [alert["eventCount"] for alert in await judged(api, ruleId=refunds["id"])] == [1, 2, 2]
    assert (await api.get(f"anomalies/mutes/{muted['id']}"))["matchCount"] == 1
    misspelled = {"ruleId": refunds["id"], "search": "-action:refnud", "until": muted["until"]}
    refused = await api.call("POST", "anomalies/mutes", json=misspelled)
    assert (refused.status, "refund" in refused.json["detail"]) == (400, True)


async def test_the_search_that_an_alert_suggests_covers_its_own_subject_alone():
    def covered(alert, events):
        matches = matcher(parse(alert.mute_search, Limits(), exact=True).predicate)
        return [matches(one) for one in rule_events(events)]

    habit = [event(-70 * n, address="192.0.2.1") for n in range(40, 0, -1)]
    for address in "192.0.2.7", "192.0.2.7:4431", "[2001:DB8::7]:4431":
        [new] = await alerts_of([rule("new_actor_ip")], [*habit, event(0, address=address)])
        again = event(1, "policy:update", address=address.replace("4431", "80"))
        others = event(1, actor="bob", address=address), event(1, address="192.0.2.70")
        assert covered(new, [again, *others]) == [True, False, False]

    names = [*"abcde", 'Jo "J" O', "g", "h", "i"]
    grants = [event(0, "iam:grant", name, resource={"id": "reader"}) for name in names]
    *_, folded = await alerts_of([rule("event_match")], grants[:7])
    assert covered(folded, grants) == [False] * 5 + [True, True, False, False]
    assert covered(folded, [grants[6] | {"resource": {"id": "admin"}}, grants[6] | {"action": "sudo"}]) == [False] * 2
    assert (await alerts_of([rule("event_match")], grants))[-1].mute_search is None

    reader, admin = (
        event(0, "aws.iam:AttachUserPolicy", details={"requestParameters": {"policyArn": f"arn:policy/{name}"}})
        for name in ("ReadOnlyAccess", "AdministratorAccess")
    )
    [granted] = await alerts_of([rule("privilege_escalation")], [reader])
    assert covered(granted, [reader, admin]) == [True, False]


async def test_the_commands_tell_what_they_replace_and_offer_a_mute(api):
    await api.store([event(0, "authority:grant", "ann", "192.0.2.1")])
    [alert] = await judged(api)
    await invoke("triage", alert["id"], "--verdict", "true_positive", "--expect", "verdict=none", api=api)
    refused = await invoke("triage", alert["id"], "--verdict", "benign", "--expect", "verdict=none", api=api)
    assert "true_positive" in failure(refused)
    told = (await invoke("triage", alert["id"], "--verdict", "benign", api=api)).stderr
    assert f"The verdict of {alert['id']} was true_positive before." in told
    offer = shlex.split(told.partition("To mute more of the same: timeline ")[2].splitlines()[0])
    previewed = await invoke("mutes", "preview", *offer[2:5], api=api)
    assert previewed.stdout.endswith("1 of those alerts.\nWho: ann\nFrom: 192.0.2.1\nWhat: grant\n")
    await invoke(*offer, api=api)
    assert "(its rule is muted)" in (await invoke("alerts", "--address", "192.0.2.1", "--not-shared", api=api)).stdout
