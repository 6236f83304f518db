"""A taken id with other content is a conflict, and a true retry is a duplicate."""

import json

from tests.support.logs import CLOUDTRAIL, KUBERNETES
from tests.support.stack import eventually
from tests.support.timelines import hlc_event
from timeline_contracts import subjects
from timeline_formats.sources.records import to_event

EVENT = {
    "id": "pay-1",
    "module": "billing",
    "action": "pay",
    "outcome": "success",
    "actor": {"id": "u-1", "email": "ann@example.com"},
    "tags": ["a", "b"],
    "details": {"amount": 1, "currency": "EUR"},
}
OTHERS = [
    ("details", {"details": {"amount": 500, "currency": "EUR"}}),
    ("details", {"details": {"amount": True, "currency": "EUR"}}),
    ("details", {"details": None}),
    ("details", {"unknown": 1}),
    ("details", {"details": {"amount": 1, "currency": "EUR " * 10_000}}),
    ("outcome", {"outcome": "failure"}),
    ("tags", {"tags": ["a"]}),
    ("severity", {"severity": "error"}),
    ("description", {"description": "Paid 500"}),
    ("diff", {"diff": {"after": 1}}),
    ("actor", {"actor": {"id": "u-1", "email": "eve@example.com"}}),
    ("correlationId", {"correlationId": "c"}),
]
RESPELLED = EVENT | {"outcome": "ok", "tags": ["b", "a"], "details": {"currency": "EUR", "amount": 1.0}}


async def batch(api, events):
    return (await api.call("POST", "ingest/batch", json=events)).json


async def test_other_content_is_a_conflict_in_the_same_batch_and_later_and_a_dead_letter_over_nats(api, broker):
    for accepted in (1, 0):
        receipt = await batch(api, [EVENT, RESPELLED, *(EVENT | change for _, change in OTHERS)])
        assert (receipt["accepted"], receipt["duplicates"]) == (accepted, 2 - accepted)
        assert [one["detail"].split()[-1] for one in receipt["rejected"]] == [f"{name}." for name, _ in OTHERS]

    other = json.dumps(EVENT | OTHERS[0][1])
    for body in (json.dumps(EVENT), other):
        await broker.jetstream().publish(subjects.audit_ingest("acme"), body.encode())

    async def letters():
        return (await api.get("dead-letters"))["items"]

    assert [(one["error_code"], one["body"]) for one in await eventually(letters)] == [("event_id_conflict", other)]
    assert await api.count() == 1


async def test_a_record_that_is_mapped_otherwise_or_comes_back_from_an_export_is_a_duplicate(api):
    events = [to_event(CLOUDTRAIL), to_event(KUBERNETES)]
    await batch(api, [*events, EVENT])
    remapped = [
        event | {"actor": event["actor"] | {"ipAddress": "192.0.2.99"}, "details": event["details"] | {"more": 1}}
        for event in events
    ]
    assert (await batch(api, [*remapped, await api.get("events/pay-1")]))["duplicates"] == 3


async def test_after_an_erasure_a_retry_is_a_duplicate_and_what_was_erased_cannot_be_guessed(api):
    await batch(api, [EVENT])
    assert (await api.call("POST", "events/pay-1/erase", json={"reason": "It held a secret."})).status < 300

    async def is_erased():
        return "content" in (await api.get("events/pay-1"))["erased"]

    await eventually(is_erased)
    receipt = await batch(api, [EVENT, EVENT | OTHERS[0][1], EVENT | {"outcome": "failure"}])
    assert (receipt["duplicates"], [one["index"] for one in receipt["rejected"]]) == (2, [2])


async def test_a_timeline_event_with_other_attributes_is_a_conflict_but_not_with_another_trace(api):
    first = hlc_event(id="pay-1", attributes={"amount": 1, "currency": "€"})
    events = [first, first | {"traceId": "retry"}, first | {"attributes": {"amount": 500}}, first | {"unknown": 1}]
    for accepted in (1, 0):
        receipt = (await api.call("POST", "/api/v1/timeline/events", json=events)).json
        assert (receipt["accepted"], receipt["duplicates"]) == (accepted, 2 - accepted)
        assert [one["detail"].split()[-1] for one in receipt["rejected"]] == ["attributes."] * 2
