import asyncio
import gzip
import io
import json

import pytest

from tests.support import servers
from tests.support.stack import eventually, run_stack
from timeline_chain.records import system_event
from timeline_contracts.errors import Refusal
from timeline_ingest.intake.admission import AdmissionLimit

EVENT = {"id": "e-1", "timestamp": "2026-03-01T10:00:00.25Z", "module": "policy", "action": "update"}


async def post(api, **changes):
    return await api.call("POST", "ingest", json=EVENT | changes)


async def test_a_receipt_names_what_was_stored(api):
    answer = await post(api)
    stored = await api.get("events/e-1")
    assert answer.status == 202
    assert answer.json == {
        "eventId": "e-1",
        "status": "accepted",
        "sequence": 1,
        "contentHash": stored["contentHash"],
        "duplicate": False,
    }
    assert stored["submittedBy"] == "tester"


@pytest.mark.parametrize("again", [{}, {"timestamp": None}, {"action": "Update"}])
async def test_the_same_id_again_is_a_duplicate(api, again):
    first = await post(api)
    await post(api, id="e-2")
    assert (await post(api, **again)).json == first.json | {"duplicate": True}
    assert await api.count() == 2


async def test_the_same_id_for_another_event_is_a_conflict_that_names_the_field(api):
    await post(api)
    others = {
        "timestamp": {"timestamp": "2026-03-01T10:00:00.26Z"},
        "module": {"module": "scanner"},
        "action": {"action": "delete"},
        "actor id": {"actor": {"id": "u-1"}},
        "resource id": {"resource": {"id": "r-1"}},
    }
    for field, change in others.items():
        answer = await post(api, **change)
        assert (answer.status, answer.json["error_code"]) == (409, "event_id_conflict")
        assert f"another {field}" in answer.json["detail"]
    assert await api.count() == 1


async def test_tenants_do_not_share_ids(stack):
    answers = [await post(stack.api(tenant)) for tenant in ("acme", "globex")]
    assert [(answer.json["sequence"], answer.json["duplicate"]) for answer in answers] == [(1, False)] * 2


@pytest.mark.parametrize("form", ["[%s]", "%s"])
async def test_bad_events_do_not_sink_their_batch(api, form):
    good = [json.dumps(EVENT | {"id": f"e-{n}"}) for n in range(3)]
    start = '{"module":"policy","action":"update","details":{"x":'
    bad = {
        "invalid_json": start + "NaN}}",
        "event_too_deep": start + "[" * 5000 + "]" * 5000 + "}}",
        "event_too_large": start + '"' + "x" * 2**20 + '"}}',
        "invalid_event": "7",
        "event_id_conflict": json.dumps(EVENT | {"id": "e-0", "action": "delete"}),
    }
    items = [good[0], *bad.values(), good[1], good[0], good[2]]
    body = form % ("," if form == "[%s]" else "\r\n\r\n").join(items)
    answer = await api.call("POST", "ingest/batch", data=io.BytesIO(body.encode()))
    assert (answer.status, answer.json["accepted"], answer.json["duplicates"]) == (207, 3, 1)
    assert [(item["index"], item["error_code"]) for item in answer.json["rejected"]] == list(enumerate(bad, 1))
    assert [item["id"] for item in (await api.get("feed"))["items"]] == ["e-0", "e-1", "e-2"]


async def test_concurrent_requests_share_commits_and_each_gets_its_own_answer(stack, api):
    answers = await asyncio.gather(*(post(api, id=f"e-{n}") for n in range(200)))
    stored = {item["id"]: item["sequence"] for item in (await api.get("feed", limit=1000))["items"]}
    assert {answer.json["eventId"]: answer.json["sequence"] for answer in answers} == stored
    assert sorted(stored.values()) == list(range(1, 201))
    assert await stack.sql.fetchval("SELECT count(DISTINCT xmin::text) FROM timeline.audit_chain") < 100
    assert (await api.get("chain/verify"))["verified"]


async def test_an_event_that_the_database_refuses_costs_only_its_own_request(stack, api):
    await stack.sql.execute("ALTER TABLE timeline.unified_audit_events ADD CHECK (id <> 'e-20')")
    answers = await asyncio.gather(*(post(api, id=f"e-{n}") for n in range(40)))
    assert [n for n, answer in enumerate(answers) if answer.status != 202] == [20]
    assert answers[20].json["error_code"] == "not_stored"
    assert (await api.get("chain/verify"))["checked"] == 39


async def test_values_at_the_limits_are_stored(api):
    noise = "".join(chr(0x4E00 + n * 7919 % 20000) for n in range(682))
    event = {
        "id": "i" * 256,
        "actor": {"id": noise},
        "resource": {"id": noise + "more"},
        "tags": [f"{n}" * 100 for n in range(70)],
        "details": {"blob": "x" * 900_000, "words": " ".join(f"w{n}" for n in range(10_000))},
    }
    assert (await api.store([event]))["accepted"] == 1
    assert await api.count(actorId=noise, resourceId=noise + "more", search="w9999") == 1
    assert (await api.get("chain/verify"))["verified"]


async def test_each_limit_is_refused_by_name(environment):
    async with run_stack(environment, max_event_bytes=2000, max_batch_bytes=10_000, max_batch_events=5) as stack:
        api, zipped = stack.api(), {"Content-Encoding": "gzip"}
        for path, body, headers, setting in [
            ("ingest", json.dumps(EVENT | {"description": "x" * 2000}).encode(), {}, "MAX_EVENT_BYTES"),
            ("ingest/batch", json.dumps([EVENT] * 6).encode(), {}, "MAX_BATCH_EVENTS"),
            ("ingest/batch", b" " * 10_001, {}, "MAX_BATCH_BYTES"),
            ("ingest/batch", gzip.compress(b" " * 5_000_000), zipped, "MAX_BATCH_BYTES"),
        ]:
            answer = await api.call("POST", path, data=body, headers=headers)
            assert answer.status == 413
            assert f"TIMELINE_{setting}" in answer.json["detail"]
        assert await api.count() == 0
        assert (
            await api.call("POST", "ingest/batch", data=gzip.compress(json.dumps([EVENT]).encode()), headers=zipped)
        ).status == 202
        assert (await api.call("POST", "ingest", data=b"not gzip", headers=zipped)).status == 400


async def test_a_slow_sender_is_cut_off(environment):
    async with run_stack(environment, body_seconds=0.2) as stack:
        reader, writer = await asyncio.open_connection("127.0.0.1", int(stack.url.rpartition(":")[2]))
        head = f"POST /api/v1/audit/ingest HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {stack.api().token}\r\n"
        writer.write(f"{head}Content-Length: 100\r\n\r\n{{".encode())
        assert (await reader.readline()).startswith(b"HTTP/1.1 408")
        writer.close()


async def test_a_tenant_whose_head_is_locked_fills_only_its_own_share(environment):
    async with run_stack(environment, max_tenant_waiting_bytes=2000) as stack:
        acme, big = stack.api(), {"description": "x" * 1200}
        await post(acme)
        async with stack.sql.transaction():
            await stack.sql.execute("SELECT FROM timeline.audit_heads FOR UPDATE")
            waiting = asyncio.create_task(post(acme, id="e-2", **big))
            await eventually(lambda: stack.sql.fetchval("SELECT count(*) FROM pg_locks WHERE NOT granted"))
            refused = await post(acme, id="e-3", **big)
            assert (refused.status, refused.headers["Retry-After"]) == (429, "1")
            assert "TIMELINE_MAX_TENANT_WAITING_BYTES" in refused.json["detail"]
            assert (await post(stack.api("globex"), **big)).status == 202
        assert (await waiting).status == (await post(acme, id="e-3", **big)).status == 202


def test_the_waiting_room_is_bounded_in_all_and_empties():
    admission = AdmissionLimit(max_bytes=100, max_tenant_bytes=80)
    with admission.admit("acme") as acme, admission.admit("globex") as globex:
        acme(70)
        with pytest.raises(Refusal, match="TIMELINE_MAX_WAITING_BYTES"):
            globex(40)
    with admission.admit("globex") as alone:
        alone(500)


async def test_without_the_database_nothing_is_acknowledged_and_then_all_goes_on(environment):
    with servers.private(servers.Postgres) as postgres:
        async with run_stack(environment, database_url=postgres.url) as stack:
            api = stack.api()
            await post(api)
            await asyncio.to_thread(postgres.stop)
            refused = await post(api, id="e-2")
            assert (refused.status, refused.json["error_code"]) == (503, "database_unavailable")
            assert (await api.call("GET", "/health/ready")).status == 503
            assert (await api.call("GET", "/health/live")).status == 200
            await asyncio.to_thread(postgres.start)
            assert (await post(api, id="e-2")).json["sequence"] == 2


async def test_the_duplicate_check_never_scans_whatever_was_planned_while_the_table_was_empty(stack, api):
    for n in range(8):  # After five runs, PostgreSQL may keep a statement's plan.
        await post(api, id=f"first-{n}")
    await api.store([{"id": f"e-{n}"} for n in range(1500)])
    rows_read = """SELECT pg_stat_get_xact_tuples_returned('timeline.audit_chain'::regclass)
                          + pg_stat_get_xact_tuples_returned('timeline.audit_chain_pkey'::regclass)"""
    async with stack.ctx.writer.locked("acme") as log:
        before = await log.conn.fetchval(rows_read)
        await log.record(system_event("test", {}))
        assert await log.conn.fetchval(rows_read) == before
