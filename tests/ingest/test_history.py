"""What a sender declares as history is recorded in the entry's header."""

import json
import uuid

from tests.support.stack import eventually
from timeline_client import Client
from timeline_contracts import subjects
from timeline_contracts.times import now
from timeline_store import intake


def event(name):
    return {"id": name, "timestamp": "2026-03-01T10:00:00Z", "module": "policy", "action": "update"}


async def history_of(api, name):
    return ((await api.get(f"events/{name}")).get("provenance") or {}).get("history")


async def test_the_declaration_is_recorded_and_makes_no_repeat_a_conflict(api):
    await api.call("POST", "ingest", json=event("live"))
    await api.call("POST", "ingest?history=true", json=event("old"))
    await api.call("POST", "ingest/batch?history=true&import=march-1", json=[event("named"), event("live")])
    assert (await api.call("POST", "ingest", json=event("named"))).json["duplicate"]
    assert [await history_of(api, name) for name in ("live", "old", "named")] == [None, "true", "march-1"]

    for query in ("import=march-1", "history=true&import=ann@example.com", "history=perhaps"):
        assert (await api.call("POST", f"ingest?{query}", json=event("refused"))).status == 400
    assert await api.count() == 3


async def test_a_retried_dead_letter_is_still_history(stack, api):
    await api.call("POST", "ingest/auto?history=true&import=march-1", json=[event("late") | {"severity": "odd"}])
    [letter] = (await api.get("dead-letters"))["items"]
    await api.call(
        "POST", f"dead-letters/{letter['id']}/retry", json={"body": json.dumps(event("late") | {"pwd": "x"})}
    )
    await api.holds(1)
    stored = await api.get("events/late")
    assert (stored["provenance"], stored["details"]) == ({"history": "march-1"}, {"_extra": {"pwd": "[REDACTED]"}})


async def test_the_client_declares_history(stack, api):
    async with Client(stack.url, api.token) as client:
        await client.ingest(event("a"), history=True)
        await client.ingest_batch([event("b")], history="march-1")
    assert [await history_of(api, name) for name in "ab"] == ["true", "march-1"]


async def test_parked_messages_keep_each_its_own_declaration(stack, api):
    declared = {"a": "march-1", "b": None, "c": "true"}
    messages = [
        intake.Message(uuid.uuid4(), subjects.audit_ingest("acme"), now(), json.dumps(event(name)).encode(), history)
        for name, history in declared.items()
    ]
    await intake.park(stack.sql, "acme", messages)
    await eventually(lambda: stack.sql.fetchval("SELECT count(*) = 0 FROM timeline.parked_messages"))
    assert {name: await history_of(api, name) for name in declared} == declared
