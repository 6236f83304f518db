"""No way in stores a secret, and a repeat is told from another event although it was redacted otherwise."""

import json

from tests.support.client_commands import failure, invoke
from tests.support.logs import CLOUDTRAIL
from tests.support.stack import eventually
from tests.support.timelines import hlc_event, traced
from timeline_contracts import subjects
from timeline_contracts.events import read_event
from timeline_contracts.limits import Limits
from timeline_contracts.redaction.events import Redaction
from timeline_contracts.timeline_intake import read_timeline_event
from timeline_contracts.times import now
from timeline_store.log.drafts import draft

MARK = "[REDACTED]"
EVENT = {
    "module": "billing",
    "action": "pay",
    "description": "Ran mysql --password=zebra shop",
    "resource": {"id": "https://example.com/?token=zebra"},
    "details": {"amount": 5, "password": "zebra", "iban": "DE-1", "coin": {"token": "ETH"}},
}


async def post(api, event):
    return await api.call("POST", "ingest", json=event)


async def stored_anywhere(stack, word):
    """List the tables that hold the word, as text or as bytes."""
    tables = await stack.sql.fetch("SELECT schemaname, tablename FROM pg_tables WHERE schemaname = 'timeline'")
    query = "SELECT EXISTS (SELECT FROM {}.{} t WHERE t::text ~ $1)"
    pattern = f"{word}|{word.encode().hex()}"
    return [table[1] for table in tables if await stack.sql.fetchval(query.format(*table), pattern)]


async def test_no_way_in_stores_a_secret(stack, api, broker):
    js, causal = broker.jetstream(), hlc_event(payload={"password": "zebra"}, attributes={"url": "x://a:zebra@b"})
    await post(api, EVENT | {"id": "posted"})
    await api.store([EVENT | {"details": {"long": "x " * 20_000 + "TOKEN=zebra"}}])  # A worker process prepares it.
    await api.call("POST", "ingest/cloudtrail", json=CLOUDTRAIL | {"requestParameters": {"run": "PGPASSWORD=zebra"}})
    await api.call("POST", "/api/v1/timeline/events", json=causal)
    await js.publish(subjects.events("acme"), json.dumps(causal).encode())
    await js.publish(subjects.audit_ingest("acme"), json.dumps([EVENT, EVENT | {"timestamp": "token=zebra"}]).encode())
    await js.publish(subjects.audit_ingest("acme"), b'{"details": {"password": "zebra", "cut')
    await js.publish(subjects.dispositions("acme"), b'{"epoch": 1, "sequence": 9, "payload": {"token": "zebra"}}')
    await api.holds(4)
    await eventually(lambda: stack.sql.fetchval("SELECT count(*) = 2 FROM timeline.dead_letters"))
    await eventually(lambda: stack.sql.fetchval("SELECT count(*) FROM timeline.waiting_dispositions"))
    assert "zebra" not in json.dumps(await traced(api, 2))

    await stack.sql.execute("UPDATE timeline.audit_heads SET last_link = '{}'")
    await js.publish(subjects.audit_ingest("acme"), json.dumps(EVENT).encode())
    await eventually(lambda: stack.sql.fetchval("SELECT count(*) FROM timeline.parked_messages"))
    assert await stored_anywhere(stack, "zebra") == []
    assert {"dead_letters", "parked_messages", "unified_audit_events"} <= set(await stored_anywhere(stack, "DE-1"))
    event = await api.get("events/posted")
    assert (event["description"], event["details"]["amount"]) == (f"Ran mysql --password={MARK} shop", 5)


async def test_the_tenants_paths_hold_at_once_are_recorded_and_make_no_retry_a_conflict(stack, api):
    await post(api, EVENT | {"id": "before"})
    stale = (await api.get("redaction"))["etag"]
    done = await invoke("redaction", "--keep", "details.coin.token", "--also", "details.iban", api=api)
    assert done.stdout == "Never redacted: details.coin.token\nAlways redacted, besides secrets: details.iban\n"

    await post(api, EVENT | {"id": "after"})
    await post(stack.api("globex"), EVENT | {"id": "after"})
    assert (await api.get("events/after"))["details"] == EVENT["details"] | {"password": MARK, "iban": MARK}
    assert (await stack.api("globex").get("events/after"))["details"]["iban"] == "DE-1"
    assert (await post(api, EVENT | {"id": "before"})).json["duplicate"]
    assert (await post(api, EVENT | {"id": "before", "details": EVENT["details"] | {"amount": 6}})).status == 409
    [record] = (await api.get("events", modules="_system", actions="set_redaction"))["items"]
    assert record["details"] == {"keep": ["details.coin.token"], "also": ["details.iban"]}

    assert (await api.call("PUT", "redaction", json={}, headers={"If-Match": stale})).status == 412
    for path in ("iban", "details..iban", "details.items[0].iban", "details.card*", "id"):
        assert (await api.call("PUT", "redaction", json={"also": [path]})).json["field"] == "also.0"
    assert "neither list" in failure(await invoke("redaction", "--remove", "details.other", api=api))


async def test_a_retry_of_what_a_release_stored_unredacted_is_a_duplicate(stack, api):
    old = read_event(EVENT | {"id": "old"}, "acme", Limits(), now(), redaction=None)
    await stack.ctx.writer.append("acme", [draft(old, "tester")])
    causal = hlc_event(id="old", payload={"amount": 5, "run": "x --token=zebra"})
    whole = read_timeline_event(causal, "acme", Limits(), now(), redaction=Redaction(keep=("payload",)))
    await stack.ctx.timeline_writer.append("acme", [whole])

    assert (await api.get("events/old"))["details"]["password"] == "zebra"
    assert (await post(api, EVENT | {"id": "old"})).json["duplicate"]
    assert (await api.call("POST", "/api/v1/timeline/events", json=causal)).json["duplicate"]
    for other in ({"payload": causal["payload"] | {"amount": 6}}, {"severity": "error"}, {"actor": "mallory"}):
        assert (await api.call("POST", "/api/v1/timeline/events", json=causal | other)).status == 409
    # A sender's own mark stands for nothing, or it could read what is stored by trying beginnings.
    assert (await post(api, EVENT | {"id": "old", "description": f"Ran {MARK}"})).status == 409


async def test_a_dead_letter_that_a_release_kept_whole_is_shown_without_its_secrets(stack, api, broker):
    await broker.jetstream().publish(subjects.audit_ingest("acme"), b"{}")
    await eventually(lambda: stack.sql.fetchval("SELECT count(*) FROM timeline.dead_letters"))
    as_released = "UPDATE timeline.dead_letters SET body = $1, detail = 'It has token=zebra.'"
    await stack.sql.execute(as_released, b'{"details": {"password": "zebra"}}')

    [listed] = (await api.get("dead-letters"))["items"]
    letter = await api.get(f"dead-letters/{listed['id']}")
    assert listed["body"] == letter["body"] == f'{{"details": {{"password": "{MARK}"}}}}'
    assert "zebra" not in json.dumps(letter)
    discarded = await api.call("DELETE", f"dead-letters/{letter['id']}", headers={"If-Match": letter["etag"]})
    assert discarded.status == 204
