"""Events that broke other audit logs get the right result over both transports."""

import json
from functools import reduce

from tests.support.stack import eventually, shared


def cases():
    return [json.loads(line) for line in shared("inputs/awkward-events.jsonl").read_text().splitlines()]


async def check_stored(api, case):
    event = await api.get(f"events/awk-{case['case']}")
    for path, value in case["expect"].items():
        found = reduce(dict.get, path.split("."), event)
        assert (found, type(found)) == (value, type(value)), case["case"]


async def test_over_http(api):
    for case in cases():
        answer = await api.call("POST", "ingest", data=case["body"].encode())
        assert answer.status == case["status"], (case["case"], answer.body)
        if case["status"] == 202:
            await check_stored(api, case)
        elif "error_code" in case:
            assert answer.json["error_code"] == case["error_code"]
    assert (await api.get("chain/verify"))["verified"]


async def test_over_nats(api, broker):
    good = [case for case in cases() if case["status"] == 202]
    bad = {case["body"]: case for case in cases() if case["status"] != 202}
    for case in cases():
        await broker.jetstream().publish("timeline.audit.ingest.acme", case["body"].encode())
    await api.holds(len(good))
    for case in good:
        await check_stored(api, case)

    async def all_buried():
        letters = (await api.get("dead-letters"))["items"]
        return len(letters) == len(bad) and letters

    for letter in await eventually(all_buried):
        over_http = await api.call("POST", "ingest", data=letter["body"].encode())
        assert (
            letter["error_code"]
            == over_http.json["error_code"]
            == bad[letter["body"]].get("error_code", letter["error_code"])
        )
    assert (await api.get("chain/verify"))["verified"]
