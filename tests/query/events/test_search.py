"""Search as an investigator uses it."""

import json
import random

from tests.support.plans import CountingConnection
from tests.support.searches import EVENTS, FINDS, PIECES
from tests.support.stack import run_stack
from tests.support.tampering import EVENTS as TABLE
from tests.support.tampering import update
from timeline_contracts.filters import EventFilter
from timeline_search.filters import predicate_of
from timeline_store.log.questions import SORTS
from timeline_store.log.reader import LogReader
from timeline_store.log.sql import listing


async def ids(api, **params):
    return [item["id"] for item in (await api.get("events", **params))["items"]]


async def test_each_search_finds_its_events_and_no_others(api):
    await api.store([{"id": f"evt{name}"} | event for name, event in EVENTS.items()])
    wrong = {}
    for search, expected in FINDS.items():
        # A page of one makes the total a query of its own, with another plan.
        found = {id.removeprefix("evt") for id in await ids(api, search=search)}, await api.count(search=search)
        if found != (set(expected.split()), len(expected.split())):
            wrong[search] = found
    assert wrong == {}
    assert (await api.get("timeline/search", q="zed OR disk", search="blocked"))["totalCount"] == 1

    rng = random.Random(1)
    for _ in range(150):
        text = "".join(rng.choices([piece for piece in PIECES if piece != "\ud800"], k=rng.randint(1, 7)))
        answer = await api.call("GET", "events", params={"search": text})
        assert answer.status in (200, 400), text
    refusal = (await api.call("GET", "timeline/search", params={"q": "disk OR"})).json
    assert (refusal["error_code"], refusal["position"]) == ("invalid_search", 5)


async def test_a_layer_that_jsonb_refuses_hides_neither_itself_nor_other_events(stack, api):
    odd = r'{"k":"a\u0000b","slash":"\\u0000 \" 1e999999","vast":1e999999,"n":1e3,"tiny":1e-7}'
    body = ",".join(
        f'{{"id":"{id}","module":"m","action":"a","details":{details}}}'
        for id, details in {"odd": odd, "plain": '{"n":1000}', "edited": '{"n":1000}'}.items()
    )
    assert (await api.call("POST", "ingest/batch", data=f"[{body}]")).status == 202
    await update(stack.sql, TABLE, 3, "content = '{'")
    assert await ids(api, search="details.n=1000", sort="sequence") == ["odd", "plain"]
    assert await ids(api, search="details.tiny=0.0000001 details.k=a\0b") == ["odd"]
    groups = (await api.get("aggregate", groupBy="slash"))["groups"]
    assert [(group["key"], group["count"]) for group in groups] == [([None], 2), (['\\u0000 " 1e999999'], 1)]


async def test_an_event_hidden_from_a_path_search_is_named_by_verification(stack, api):
    await api.store([{"id": "hidden", "details": {"who": {"type": "root"}}}])
    await update(stack.sql, TABLE, 1, "search_text = replace(search_text, 'root', 'user')")
    assert await ids(api, search="who.type=root") == []
    verdict = await api.get("chain/verify")
    assert (verdict["reason"], verdict["brokenEventId"]) == ("search_text_changed", "hidden")


async def test_a_page_can_start_at_an_event_in_either_direction(api):
    times = {"z": 1, "y": 2, "x": 2, "w": 2, "v": 0}
    await api.store([{"id": id, "timestamp": f"2026-03-01T12:00:0{second}Z"} for id, second in times.items()])
    assert await ids(api, sort="time", after="x") == ["w"]
    assert await ids(api, sort="-time", after="x", search="-id:x") == ["y", "z", "v"]
    assert await ids(api, sort="sequence", after="x") == ["w", "v"]
    cursor = (await api.get("events", limit=1))["cursor"]
    for params in ({"after": "x"}, {"sort": "size"}, {"sort": "time", "cursor": cursor}):
        assert (await api.call("GET", "events", params=params)).status == 400


async def test_the_refusal_of_an_unknown_action_stays_small_however_many_were_sent(stack, api):
    sent = "SELECT 'acme', 'policy', 'made_up_' || md5(n::text) FROM generate_series(1, 20000) n"
    await stack.sql.execute(f"INSERT INTO timeline.audit_catalog {sent}")
    await api.store([{"action": "stop_logging"}])
    answer = await api.call("GET", "events", params={"actions": "stop_loging"})
    assert (answer.status, answer.json["unknown"]) == (400, ["stop_loging"])
    assert "stop_logging" in json.loads(answer.body)["accepted"]
    assert len(answer.body) < 20_000


async def test_a_first_page_reads_few_events_whether_its_term_is_common_or_rare(environment, monkeypatch):
    monkeypatch.setattr(listing, "FIRST_LOOK", 100)
    async with run_stack(environment, ["ingest"]) as stack:
        for batch in range(3):
            events = [{"description": "common", "details": {"a": {"b": "x"}, "peer": "10.0.0.1"}}] * 999
            rare = {"timestamp": "2020-01-01T00:00:00Z", "details": {"a": {"b": f"rare{batch}"}, "peer": "192.0.2.7"}}
            now = 1_790_000_000 + batch * 1000
            await stack.api().store([rare, *(event | {"timestamp": now + at} for at, event in enumerate(events))])
        await stack.sql.execute("VACUUM ANALYZE")
        for search in ("common", "a.b:x", "10.0.0.0/8", "rare1", "rare1 OR a.b=rare2", "peer:192.0.2.0/28"):
            async with stack.ctx.db.reading() as conn:
                counting, predicate = (
                    CountingConnection(conn),
                    predicate_of(EventFilter(search=search), stack.ctx.settings),
                )
                rows, _ = await LogReader(counting, "acme").select(predicate, SORTS["-time"], 5)
            assert rows, search
            assert counting.rows < 300, search
