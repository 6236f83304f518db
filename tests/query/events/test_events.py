"""Single events, large pages, and requests that cannot be honoured."""

import base64
import json
from urllib.parse import quote

from tests.support.stack import run_stack
from timeline_query.events import correlations


async def test_an_event_reads_back_as_it_was_sent(api):
    sent = {
        "id": "e-1",
        "timestamp": "2026-12-01T09:30:00.000001Z",
        "tenantId": "acme",
        "module": "policy",
        "action": "update",
        "severity": "warning",
        "outcome": "success",
        "actor": {
            "id": "u",
            "type": "user",
            "name": "N\0",
            "email": "n@example.com",
            "ipAddress": "::1",
            "userAgent": "=1",
        },
        "resource": {"type": "policy", "id": "p", "name": "P"},
        "description": "<b>",
        "details": {"n": 2**64 + 1},
        "diff": {"before": {}, "after": {"a": None}},
        "correlationId": "c",
        "parentEventId": "e-0",
        "tags": ["z", "a"],
        "dataClassification": "sensitive",
    }
    receipt = (await api.call("POST", "ingest", json=sent)).json
    event = await api.get("events/e-1")
    added = {"sequence": 1, "contentHash": receipt["contentHash"], "previousHash": "0" * 64, "submittedBy": "tester"}
    assert event == sent | added | {"erased": [], "receivedAt": event["receivedAt"]}
    assert await api.get("events", count="false") == {
        "hints": [],
        "items": [event],
        "cursor": None,
        "hasMore": False,
        "totalCount": None,
    }


async def test_any_id_can_be_fetched(api):
    ids = [
        "a/b",
        "/",
        "{x}",
        "100%",
        "%2F",
        "%25",
        "a%2Fb",
        " a b ",
        "a+b",
        "?#&",
        "a\nb",
        "é😀",
        "a\0b",
        "\\",
        "x/proof",
    ]
    await api.store([{"id": event_id, "correlationId": event_id} for event_id in ids])
    for sequence, one in enumerate(ids, 1):
        assert (await api.get(f"events/{quote(one, safe='')}"))["sequence"] == sequence, one
        cluster = await api.get(f"correlations/{quote(one, safe='')}")
        assert [event["sequence"] for event in cluster["events"]] == [sequence]
    assert (await api.call("GET", "events/never")).json["error_code"] == "event_not_found"


async def test_a_value_that_overflowed_is_found_by_its_whole_text(api):
    long = "x" * 2100
    await api.store([{"actor": long + end, "correlationId": long + end, "tags": [long + end]} for end in "ab"])
    assert await api.count(actorId=long + "a") == await api.count(tags=long + "a") == 1
    assert (await api.get(f"correlations/{long}b"))["eventCount"] == 1


async def test_an_unknown_filter_value_is_refused_with_the_accepted_ones(stack, api):
    await api.store([{"module": "Billing", "action": "SendInvoice"}])
    await stack.api("globex").store([{"module": "theirs", "action": "theirs"}])
    known = {
        "modules": "billing",
        "actions": "send_invoice",
        "severities": "info",
        "outcomes": "denied",
        "classifications": "none",
    }
    for path in ("events", "stats", "correlations"):
        for name, value in known.items():
            problem = (await api.call("GET", path, params={name: f"{value},theirs"})).json
            assert (problem["status"], problem["error_code"]) == (400, f"unknown_{name}_filter")
            assert value in problem["accepted"]
            assert "theirs" not in problem["accepted"]
    assert await api.count(actions="SendInvoice") == 1
    assert await api.count(tags="anything") == await api.count(modules="scanner") == 0


async def test_a_parameter_is_honoured_or_refused(api):
    await api.store([{"timestamp": "2026-12-01T10:00:00Z"}])
    for query in (
        *("limit=0", "limit=1001", "modules=", "modules=policy,", "tags=a&tags=b", "actorId=a&actor_id=b"),
        *("startDate=01/02/2026", "startDate=2026-12-02&endDate=2026-12-01", "fromSequence=2&toSequence=1"),
    ):
        assert (await api.call("GET", f"events?{query}")).status == 400, query
    unescaped_plus = await api.call("GET", "events?startDate=2026-12-01T12:00:00+02:00")
    assert unescaped_plus.json["totalCount"] == 1


async def test_no_parameter_or_cursor_gives_a_server_error(stack, api):
    await api.store([{"correlationId": "c"}] * 2)
    times = ["0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", "2026-01-01T00:00:00"]
    keys = [
        *([time, "a"] for time in times),
        ["2026-01-01T00:00:00Z", "\0"],
        ["2026-01-01T00:00:00Z", "\ud800"],
        [2**70],
        {},
    ]
    cursors = [base64.urlsafe_b64encode(json.dumps(key).encode()).decode() for key in keys]
    texts = [
        "",
        "\0",
        "a\0",
        "'; --",
        "\\",
        "é",
        "-1",
        "9" * 4400,
        "1e999",
        "9999-12-31",
        "1.99999999999999",
        *times[:2],
    ]
    values = [*(quote(text, safe="") for text in texts), "%ff", "%ed%a0%80"]
    searches = [
        quote(f'{field}:"{text}"') for field in ("actor", "tag", "ip", "module") for text in [*texts[:6], "a:b " * 900]
    ]
    for route in stack.routes:
        if route.method == "GET" and route.scopes:
            names = [field.alias for field in route.query.model_fields.values()] if route.query else []
            more = {"cursor": cursors, "search": searches}
            paths = [f"{route.path}?{name}={value}" for name in names for value in values + more.get(name, [])]
            for name in route.path_names:
                paths += [route.path.replace(f"{{{name}}}", value) for value in values]
            for path in paths:
                answer = await api.call("GET", path)
                assert answer.status < 500, path[:200]


async def test_pages_of_large_events_are_shorter_and_miss_nothing(api):
    for number in range(12):
        await api.store([{"timestamp": 1_800_000_000 - number, "details": {"x": "." * 1_000_000}}])
    for path, onward in (("events", "cursor"), ("feed", "after")):
        first = await api.get(path, limit=1000)
        second = await api.get(path, limit=1000, **{onward: first["cursor"]})
        assert (first["hasMore"], second["hasMore"]) == (True, False)
        assert [item["sequence"] for item in first["items"] + second["items"]] == list(range(1, 13))


async def test_a_cluster_that_does_not_fit_says_so(api, monkeypatch):
    monkeypatch.setattr(correlations, "MAX_EVENTS", 3)
    await api.store([{"correlationId": name} for name in "aaaabb"])
    first = await api.get("correlations")
    second = await api.get("correlations", cursor=first["cursor"])
    shown = [(item["eventCount"], len(item["events"]), item["complete"]) for item in first["items"] + second["items"]]
    assert (shown, second["hasMore"]) == ([(4, 3, False), (2, 2, True)], False)


async def test_a_query_past_the_time_limit_is_refused_naming_it(environment):
    async with run_stack(environment, ["query"], query_seconds=2) as stack:
        async with stack.sql.transaction():
            await stack.sql.execute("LOCK timeline.unified_audit_events")
            answer = await stack.api().call("GET", "events")
        assert (answer.status, answer.json["error_code"]) == (503, "query_timeout")
        assert "TIMELINE_QUERY_SECONDS" in answer.json["detail"]
        assert await stack.api().count() == 0
