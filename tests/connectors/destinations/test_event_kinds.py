"""The kinds that send events: Splunk, Datadog, OTLP and the archive."""

import asyncio
import gzip
import json
import re

from tests.connectors.destinations.vendors import Collector, Datadog, Splunk
from tests.support.buckets import KEYS
from tests.support.client_commands import failure, invoke
from tests.support.receivers import LOOPBACK, add, caught_up, failing, receiving, skips, tried_out
from tests.support.stack import run_stack
from timeline_chain.checkpoints import sign_checkpoint


async def test_each_vendor_gets_all_that_it_can_take_and_the_rest_is_recorded(api):
    events = [{"id": f"e{number}", "actor": {"id": "ann"}} for number in range(1100)]
    events[3] |= {"timestamp": "1969-07-20T20:17:00Z"}
    events[5] |= {"description": "unparsable"}
    events[7] |= {"details": {"blob": "x" * 1_010_000}}
    for part in (events[:8], events[8:]):
        await api.store(part)
    splunk, datadog, collector = Splunk("hec-token", "audit"), Datadog("dd-key"), Collector()
    async with receiving(splunk) as hec, receiving(datadog) as intake, receiving(collector) as otlp:

        def body(kind, config, secret):
            return {"kind": kind, "config": config, "secret": secret, "from": "start"}

        to_splunk = await add(api, body("splunk", {"url": hec.url, "index": "audit"}, {"token": "hec-token"}))
        to_datadog = await add(api, body("datadog", {"url": f"{intake.url}/api/v2/logs"}, {"apiKey": "dd-key"}))
        to_collector = await add(api, body("otlp", {"url": otlp.url}, None))
        wrong_index = await add(api, body("splunk", {"url": hec.url, "index": "main"}, {"token": "hec-token"}))
        wrong_key = await add(api, body("datadog", {"url": intake.url}, {"apiKey": "another"}))
        for destination in (to_splunk, to_datadog, to_collector):
            await caught_up(api, destination)
        assert "The index does not exist" in await failing(api, wrong_index)
        assert "refused the credential" in await failing(api, wrong_key)

        def all_but(*numbers):
            return [event["id"] for number, event in enumerate(events) if number not in numbers]

        async def skipped(destination):
            return [(skip["reason"], skip["count"], skip["ranges"][0][0]) for skip in await skips(api, destination)]

        assert [wrapped["event"]["id"] for wrapped in splunk.indexed] == all_but(5, 7)
        assert await skipped(to_splunk) == [("refused", 1, 6), ("refused", 1, 8)]
        assert [log["event"]["id"] for log in datadog.logs] == all_but(7)
        assert await skipped(to_datadog) == [("too_large", 1, 8)]
        assert [json.loads(record.body.string_value)["id"] for record in collector.records] == all_but(5)
        assert await skipped(to_collector) == [("dropped", 1, 1)]
        assert await skipped(wrong_index) == []
        attributes = {pair.key: pair.value.string_value for pair in collector.records[0].attributes}
        assert (attributes["user.id"], collector.records[0].severity_number) == ("ann", 9)
        for destination in (to_splunk, to_datadog, to_collector):
            assert (await tried_out(api, destination))["ok"]


async def test_an_archive_is_a_table_and_a_witness(stack, api, store, signing_key):
    bucket = await asyncio.to_thread(store.new_bucket, ObjectLockEnabledForBucket=True)
    config = {"bucket": bucket, "prefix": "audit log", "endpoint": store.url, "flushSeconds": 0}
    await api.store([{"id": f"e{day}", "timestamp": f"2026-03-0{day % 2 + 1}T10:00:00Z"} for day in range(6)])
    archive = await add(api, {"kind": "s3", "config": config, "secret": KEYS, "from": "start"})
    await caught_up(api, archive)
    # As if the worker had died between the upload and its commit, with more events stored meanwhile.
    await api.call(
        "PUT", f"destinations/{archive}", json={"name": "s3", "kind": "s3", "config": config, "enabled": False}
    )
    before = await asyncio.to_thread(store.objects, bucket)
    span = [int(number) for number in re.search(r"(\d{16})-(\d{16})", max(before)).groups()]
    put_back = "UPDATE timeline.connectors SET progress = progress::jsonb || $1::text::jsonb"
    await stack.sql.execute(put_back, json.dumps({"underWay": span}))
    await stack.sql.execute("UPDATE eventing.consumer_checkpoints SET sequence = 0 WHERE consumer LIKE 'destination/%'")
    await api.store([{"id": "e6", "timestamp": "2026-03-01T11:00:00Z"}])
    await api.call("PUT", f"destinations/{archive}", json={"name": "s3", "kind": "s3", "config": config})
    await caught_up(api, archive)

    by_date = {}
    for key, body in (await asyncio.to_thread(store.objects, bucket)).items():
        if match := re.fullmatch(r"audit log/tenant=acme/date=([-\d]+)/[-\w]+\.ndjson\.gz", key):
            by_date.setdefault(match[1], []).extend(
                json.loads(line)["id"] for line in gzip.decompress(body).splitlines()
            )
        else:
            assert key.startswith("audit log/_checkpoints/tenant=acme/date=")
    assert by_date == {"2026-03-01": ["e0", "e2", "e4", "e6"], "2026-03-02": ["e1", "e3", "e5"]}

    address = f"s3://{bucket}/audit log"
    verified = await invoke("verify", "--archive", address, api=api)
    assert (verified.exit_code, "archived checkpoints" in verified.stdout) == (0, True), verified.output
    assert "nothing was compared" in failure(
        await invoke("verify", "--archive", address, "--since", "2999-01-01", api=api)
    )
    # A checkpoint of another history still counts after it has been deleted, because the bucket keeps its version.
    other = {"Bucket": bucket, "Key": "audit log/_checkpoints/tenant=acme/date=2026-03-01/x.checkpoint"}
    await asyncio.to_thread(
        store.client.put_object, Body=sign_checkpoint(signing_key, "acme", 1, 4, bytes(32)).note, **other
    )
    await asyncio.to_thread(store.client.delete_object, **other)
    forked = await invoke("verify", "--archive", address, "--json", api=api)
    assert (forked.exit_code, json.loads(forked.stdout)["reason"]) == (3, "forked")

    missing = await add(api, {"kind": "s3", "config": config | {"bucket": "no-such-bucket"}, "secret": KEYS})
    assert (await tried_out(api, missing))["detail"].startswith("The bucket does not exist.")
    assert (await api.get(f"destinations/{missing}"))["status"]["state"] == "failed"


async def test_a_role_is_assumed_only_for_the_tenants_that_the_operator_names(environment, store):
    from moto.sts.models import sts_backends

    bucket = await asyncio.to_thread(store.new_bucket)
    config = {"bucket": bucket, "endpoint": store.url, "roleArn": "arn:aws:iam::123456789012:role/archive"}
    async with run_stack(environment, role_tenants=["acme"], **LOOPBACK) as stack:
        api = stack.api()
        archive = await add(api, {"kind": "s3", "config": config})
        assert (await tried_out(api, archive))["ok"]
        assumed = sts_backends["123456789012"]["aws"].assumed_roles[-1]
        assert assumed.external_id == (await api.get(f"destinations/{archive}"))["externalId"]
        refused = await stack.api("globex").call(
            "POST", "destinations", json={"name": "x", "kind": "s3", "config": config}
        )
        assert refused.status == 403
    async with run_stack(environment, **LOOPBACK) as stack:
        assert "does not allow this tenant" in (await tried_out(stack.api(), archive))["detail"]
