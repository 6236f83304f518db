"""A source reads what it can, counts the rest, says when it stores nothing, and declares only the past as history."""

import asyncio
import bz2
import gzip
import json
import lzma
from datetime import timedelta

import pytest
from aiohttp import web

from tests.connectors.sources.test_buckets import putting, set_sweep
from tests.connectors.sources.vendors import GitHub, Okta, ago, serving, source_of
from tests.support.client_commands import invoke
from tests.support.logs import KUBERNETES
from tests.support.receivers import receiving
from tests.support.sources import (
    add,
    backfilled,
    change,
    declared_history,
    failing,
    s3_source,
    status_when,
    trail_file,
    trail_key,
    trail_record,
)
from tests.support.stack import eventually
from timeline_connectors.sources import passing_over
from timeline_formats.readers.compression import zstd
from timeline_formats.readers.streams import PassedOver
from timeline_store.connectors.sources import Progress


def lines(*names):
    return b"".join(json.dumps(trail_record(name)).encode() + b"\n" for name in names)


async def test_a_bucket_is_failed_while_it_gives_nothing_and_counts_each_object_once(stack, store):
    api, (bucket, put) = stack.api(), putting(store)
    await put("photo.jpg", bytes(100))
    await put(trail_key("flows", kind="vpcflowlogs"), gzip.compress(b"2 111122223333 eni-1"))
    await put(trail_key("digest", kind="CloudTrail-Digest"), b"{}")
    source = await add(api, s3_source(store.url, bucket))
    status = await status_when(api, source, lambda status: status["state"] == "failed")
    assert (status["lastError"].startswith("Nothing that it has read"), status["nextTryAt"]) == (True, None)

    await put("a.bz2", bz2.compress(lines("bz2")))
    await put("a.xz", lzma.compress(lines("xz")))
    await put("a.zst", zstd.compress(lines("zst")))
    await put("cut.gz", gzip.compress(lines("lost", "after-the-cut")[5:]))
    await put(trail_key("a", kind="forwarded"), trail_file("other-folder"))
    await put(
        "cluster.json", json.dumps([KUBERNETES, KUBERNETES | {"verb": "delete"}, KUBERNETES | {"auditID": "_system/1"}])
    )
    await set_sweep(stack, source, "now()")
    status = await status_when(api, source, lambda status: status["events"] == 8 and status["state"] == "ok")
    assert (status["refused"], status["passedOver"]["count"]) == (1, 2)
    reasons = {example["name"].rpartition("/")[2]: example["reason"] for example in status["passedOver"]["examples"]}
    assert ("vpcflowlogs" in reasons["flows.json.gz"], "known format" in reasons["photo.jpg"]) == (True, True)
    assert f"s3://{bucket}/photo.jpg" in (await invoke("sources", "list", api=api)).stdout


def test_a_source_that_has_had_events_fails_only_after_a_long_run_of_new_objects_without_any():
    progress = Progress(began_at=ago(days=9), quiet_since=ago(), last_event_at=ago(days=1))
    later, strange = ago() + timedelta(hours=2), [PassedOver("a.parquet", "not a log")] * 10
    passing_over.count_in_vain(progress, "sweep", strange * 9, 0)
    passing_over.count_in_vain(progress, "poll", [PassedOver("syslog", "only cron", is_understood=True)] * 90, 0)
    passing_over.count_in_vain(progress, "poll", strange, 0)
    assert passing_over.complaint(progress, later) is None
    passing_over.count_in_vain(progress, "poll", [], 10)
    assert passing_over.complaint(progress, ago()) is None
    assert passing_over.complaint(progress, later).startswith("None of the last 20 ")


async def test_only_what_a_bucket_held_before_its_source_is_history(stack, store):
    api, (bucket, put) = stack.api(), putting(store)
    await put(trail_key("before"), trail_file(trail_record("before", time=ago(hours=3))))
    source = await add(api, s3_source(store.url, bucket))
    await backfilled(api, source)
    await put(trail_key("late"), trail_file(trail_record("late", time=ago(minutes=61))))
    await api.holds(2)

    await change(api, source, enabled=False)
    await put(trail_key("outage"), trail_file(trail_record("during-an-outage", time=ago(hours=2))))
    # As if the outage had been long. Then another config has the backfill run again.
    await stack.sql.execute("UPDATE timeline.connectors SET created_at = created_at - interval '150 minutes'")
    await change(api, source, enabled=True, config=s3_source(store.url, bucket, timezone="UTC")["config"])
    await api.holds(3)
    history = await declared_history(stack)
    assert [history[name] for name in ("before", "late", "during-an-outage")] == [f"source:{source}", None, None]


@pytest.mark.parametrize("kind", [Okta, GitHub])
async def test_what_came_while_a_token_was_refused_is_no_history_and_the_error_goes_with_the_token(stack, kind):
    api = stack.api()
    async with serving(kind()) as vendor:
        vendor.token = "another-token"
        vendor.log("before", ago(days=3))
        source = await add(api, source_of(vendor))
        await failing(api, source)
        await stack.sql.execute("UPDATE timeline.connectors SET created_at = created_at - interval '1 day'")
        vendor.log("meanwhile", ago(hours=5))
        vendor.backfill_may_go_on.clear()
        mended = await change(api, source, secret={"token": "another-token"})
        assert [mended["status"][name] for name in ("state", "lastError", "failingSince")] == ["ok", None, None]
        vendor.backfill_may_go_on.set()
        await api.holds(2)
    history = await declared_history(stack)
    assert (history["before"], history["meanwhile"]) == (f"source:{source}", None)


async def test_a_github_entry_that_is_later_than_the_look_back_is_found(stack):
    api = stack.api()
    async with serving(GitHub()) as github:
        await backfilled(api, await add(api, source_of(github)))
        github.log("very-late", ago(hours=70))

        async def is_found():
            await stack.sql.execute("UPDATE timeline.source_lanes SET due_at = now()")
            await asyncio.sleep(0.1)
            return await api.count()

        await eventually(is_found, 60)
    assert (await declared_history(stack))["very-late"] is None


async def test_a_tenants_redaction_holds_for_a_source_a_post_and_an_import(stack, store):
    api, (bucket, put) = stack.api(), putting(store)
    paths = {"keep": ["details.requestParameters.password"], "also": ["details.awsRegion"]}
    assert (await api.call("PUT", "redaction", json=paths)).status == 200

    def log(name):
        return json.dumps(trail_record(name) | {"requestParameters": {"password": "kept", "sessionToken": "gone"}})

    await put("a.json", log("source"))
    await add(api, s3_source(store.url, bucket))
    await api.call("POST", "ingest/auto", data=log("post"))
    await invoke("import", "-", api=api, stdin=log("import"))
    await api.holds(3)
    for event in (await api.get("events"))["items"]:
        assert event["details"]["requestParameters"] == {"password": "kept", "sessionToken": "[REDACTED]"}, event["id"]
        assert event["details"]["awsRegion"] == "[REDACTED]"


async def test_an_error_that_was_mended_elsewhere_goes_with_the_first_events(stack):
    api, is_allowed, may_finish = stack.api(), asyncio.Event(), asyncio.Event()

    async def answer(request):
        if not is_allowed.is_set():
            return web.Response(status=403, text="<Error><Code>AccessDenied</Code></Error>")
        if key := request.path.removeprefix("/logs/"):
            if key == "large":  # It is fetched after the small one is stored, in the same visit.
                await may_finish.wait()
            return web.Response(body=trail_file(key))
        objects = "".join(
            f"<Contents><Key>{key}</Key><Size>{size}</Size><LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
            for key, size in (("small", 9), ("large", 2**21))
        )
        return web.Response(text=f"<ListBucketResult>{objects}</ListBucketResult>")

    async with receiving(answer) as bucket:
        source = await add(api, s3_source(bucket.url, "logs"))
        await eventually(lambda: stack.sql.fetchval("SELECT bool_and(failures > 0) FROM timeline.source_lanes"))
        is_allowed.set()
        status = await status_when(api, source, lambda status: status["state"] == "ok")
        may_finish.set()
        assert (status["events"], status["lastError"], status["backfill"]["done"]) == (1, None, False)
        await api.holds(2)
