"""An admin whose subject is an e-mail address is erased from the records of what she did."""

from secrets import token_hex

from tests.support import dumps
from tests.support.alerts import add_rule, judged
from tests.support.exports import ended, start_export
from tests.support.governance import erase, hold, release, remaining, set_policy
from tests.support.stack import make_token
from tests.support.tampering import verdict

EMAIL = "ines.k@example.org"


def as_her(stack):
    api = stack.api()
    api.token = make_token("acme", sub=EMAIL)
    return api


async def records_by_her(api):
    records = (await api.get("events", modules="_system"))["items"]
    return sorted(record["action"] for record in records if record.get("actor") == {"email": EMAIL})


async def test_nothing_of_her_is_left_once_no_hold_is_on_her(stack, api, database_url):
    her = as_her(stack)
    await set_policy(her, "personal", 400)
    await add_rule(her, "event_match", patterns=["policy:sweep"])
    by_her = await hold(her, correlationId="case")
    assert (await api.get("holds"))["items"][0]["createdBy"] == EMAIL
    await release(stack, her, by_her)
    await api.store([{"action": "sweep"}])
    [alert] = await judged(api)
    resolved = await her.call("PATCH", f"anomalies/{alert['id']}", json={"status": "resolved", "note": "A drill"})
    assert (resolved.json["resolvedBy"], resolved.json["notes"][0]["author"]) == (EMAIL, EMAIL)
    assert (await her.call("POST", "searches", json={"name": "Mine", "filter": {}})).status == 201
    await ended(her, await start_export(her, "csv"))
    hers = await records_by_her(api)
    assert {"set_retention_policy", "place_hold", "release_hold", "export", "save_search"} <= set(hers)

    on_her = await hold(api, actorId=EMAIL)
    assert ((await erase(api, EMAIL))["held"], await records_by_her(api)) == (len(hers), hers)
    await release(stack, api, on_her)
    answer = await erase(api, EMAIL)
    assert set(remaining(answer)) == {("details", "header"), ("holds.actorId", "setting")}
    left = [line for line in (await dumps.dump(database_url)).splitlines() if b"ines.k" in line]
    assert [line for line in left if on_her.encode() not in line] == []
    assert await verdict(api) is None


async def test_she_cannot_erase_that_she_erased_herself(stack, api):
    her = as_her(stack)
    await set_policy(her, "personal", 400)
    answer = await erase(her, EMAIL, body={"entire": True})
    assert set(remaining(answer)) == {("actor.email", "header"), ("jobs.requestedBy", "setting")}
    assert await records_by_her(api) == ["erasure"]
    assert (await erase(api, EMAIL, body={"entire": True}))["complete"]
    assert await records_by_her(api) == []


async def test_a_destination_that_she_chose_is_named(stack, api):
    destination = {
        "name": "SIEM",
        "kind": "webhook",
        "sends": "events",
        "enabled": False,
        "config": {"url": "https://siem.example/in"},
    }
    made = await as_her(stack).call("POST", "destinations", json=destination | {"secret": {"signingKey": token_hex()}})
    assert made.status == 201, made.body
    assert remaining(await erase(api, EMAIL)) == {("connectorHistory.choosers", "setting"): [made.json["id"]]}
