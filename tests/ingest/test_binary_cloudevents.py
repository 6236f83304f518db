"""A CloudEvent in binary mode is the same event as in structured mode."""

import json

import pytest

from tests.support.stack import eventually, run_stack
from tests.support.timelines import trace, traced
from timeline_contracts.cloudevents import has_envelope, is_binary, to_structured
from timeline_contracts.subjects import events

ATTRIBUTES = {"specversion": "1.0", "id": "c-1", "type": "build.done", "source": "/ci", "correlationid": "scan-1"}
HEADERS = {f"ce-{name}": value for name, value in ATTRIBUTES.items()}
JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("content_type", "body", "data"),
    [
        ("application/json; charset=utf-8", b'\xef\xbb\xbf{"a": [1]}', {"data": {"a": [1]}}),
        ("Application/Vnd.Thing+JSON", b'"text"', {"data": "text"}),
        ("application/xml", b'<much wow="xml"/>', {"data": '<much wow="xml"/>'}),
        ("text/plain; charset=iso-8859-1", b"caf\xe9", {"data": "café"}),
        ("text/plain", b"\xff", {"data_base64": "/w=="}),
        ("application/octet-stream", b"{}", {"data_base64": "e30="}),
        (None, b"[1]", {"data": [1]}),
        (None, b"\xff", {"data_base64": "/w=="}),
        ("application/json", b"", {}),
    ],
)
def test_the_data_is_kept_as_its_media_type_says(content_type, body, data):
    typed = {"datacontenttype": content_type} if content_type else {}
    headers = HEADERS | ({"Content-Type": content_type} if content_type else {})
    assert json.loads(to_structured(headers, body)) == ATTRIBUTES | typed | data


def test_headers_are_decoded_once_and_in_any_case():
    headers = {"CE-SpecVersion": "1.0", "Ce-Subject": "Euro%20%E2%82%AC+%2541", "ce-old": r'"a \"b\""'}
    assert is_binary(headers)
    assert not is_binary(headers | {"content-type": "application/cloudevents+json"})
    assert json.loads(to_structured(headers, b"")) == {"specversion": "1.0", "subject": "Euro €+%41", "old": 'a "b"'}


async def test_it_is_stored_by_post_and_by_message_and_its_faults_are_named(environment, broker):
    async with run_stack(environment, services=["ingest", "query"]) as stack:
        api = stack.api()

        async def post(headers, body):
            return await api.call("POST", "/api/v1/timeline/events", headers=headers, data=body)

        first = await post(HEADERS | JSON, b"[1, 2]")
        assert (first.status, first.json["eventId"], first.json["duplicate"]) == (202, "c-1", False)
        assert (await post(JSON, json.dumps(ATTRIBUTES | {"data": [1, 2]}))).json["duplicate"]
        assert (await post(HEADERS | JSON | {"ce-arrivaltime": "later"}, b"[1, 2]")).json["duplicate"]
        assert (await post(HEADERS | JSON, b"[1, 3]")).json["error_code"] == "event_id_conflict"
        assert "has no type" in (await post(HEADERS | JSON | {"ce-type": None}, b"{}")).json["detail"]
        assert "Content-Type" in (await post(HEADERS | JSON, b'1,"id":"other"')).json["detail"]
        await broker.jetstream().publish(events("acme"), b'{"ok": true}', headers=HEADERS | {"ce-id": "c-2"})

        async def both():
            stored = await trace(api)
            return len(stored) == 2 and [(event["eventId"], event["payload"]) for event in stored]

        assert await eventually(both) == [("c-1", [1, 2]), ("c-2", {"ok": True})]


def test_only_a_body_with_all_that_an_envelope_requires_has_one():
    hlc = b'{"correlation_id": "c", "Service": "s", "kind": "k"}'
    indexer = b'{"id": "e", "eventType": "t", "source": "s", "occurredAt": "2026-01-01T00:00:00Z"}'
    structured = json.dumps(ATTRIBUTES, indent=2).encode()
    assert all(map(has_envelope, [hlc, b"\xef\xbb\xbf[%b, 1]" % indexer, b"%b\n%b" % (hlc, hlc), structured]))
    assert not any(map(has_envelope, [b"", b"[]", b"[1]", b'{"kind": "k"}', b'{"\xff": 1}', b'{"a": %b}' % hlc]))


async def test_an_envelope_that_is_forwarded_with_such_headers_stays_itself(environment, broker):
    async with run_stack(environment, services=["ingest", "query"]) as stack:
        api = stack.api()
        posted, published = ({"correlationId": "scan-1", "service": "s", "kind": kind} for kind in ("post", "nats"))
        assert (await api.call("POST", "/api/v1/timeline/events", headers=HEADERS, json=posted)).status == 202
        await broker.jetstream().publish(events("acme"), json.dumps([published]).encode(), headers=HEADERS)
        assert [event["kind"] for event in await traced(api, 2, "scan-1")] == ["post", "nats"]
