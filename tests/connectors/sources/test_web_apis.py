"""The Okta and GitHub sources, against their stand-ins."""

import json
from datetime import datetime, timedelta

import pytest

from tests.connectors.sources.vendors import TOKEN, GitHub, Okta, ago, serving, source_of
from tests.support.receivers import receiving
from tests.support.sources import add, backfilled, change, failing, status_when, tried_out
from tests.support.stack import eventually


async def stored_ids(api):
    return sorted(event["id"] for event in (await api.get("events", limit=200))["items"])


async def befall(vendor, *mishaps):
    async def all_met():
        return not vendor.mishaps

    vendor.mishaps.extend(mishaps)
    await eventually(all_met, 60)


@pytest.mark.parametrize("kind", [Okta, GitHub])
async def test_nothing_is_lost_or_repeated_whatever_the_vendor_does(stack, kind):
    api, expected = stack.api(), [f"old-{number:02}" for number in range(14)]
    async with serving(kind()) as vendor, receiving() as other_host:
        vendor.elsewhere = other_host.url
        for number, name in enumerate(expected):
            vendor.log(name, ago(days=85 - number))
        vendor.log("faulty", ago(days=3), **{"eventType" if kind is Okta else "action": None})
        source = await add(api, source_of(vendor, enabled=False))
        tested = await tried_out(api, source)
        assert (tested["ok"], tested["events"][0]["module"], await api.count()) == (True, kind.__name__.lower(), 0)

        vendor.backfill_may_go_on.clear()
        await change(api, source, enabled=True)
        vendor.log("new")
        await api.holds(1)  # While the backfill hangs.
        assert not (await api.get(f"sources/{source}"))["status"]["backfill"]["done"]
        vendor.backfill_may_go_on.set()

        mishaps = ["empty", "empty", "fail", "throttle", "cut_short", "lead_elsewhere", "refuse_link"]
        for mishap in mishaps + ["throttle_secondary"] * (kind is GitHub):
            for number in range(4):
                vendor.log(name := f"{mishap}-{len(expected)}-{number}")
                expected.append(name)
            await befall(vendor, mishap, None)
        vendor.log("late", ago(hours=5), **({"stored": ago()} if kind is Okta else {"action": "git.clone"}))

        async def is_all_found():
            """Only a sweep finds GitHub's late entry, and it would rest for a second for each page of the last."""
            await stack.sql.execute("UPDATE timeline.source_lanes SET due_at = now() WHERE due_at > now()")
            return await api.count() == len(expected) + 2

        await eventually(is_all_found, 60)

        vendor.token = "another-token"
        vendor.log("meanwhile")
        error = await status_when(api, source, lambda status: "401" in (status["lastError"] or ""))
        assert "revoked" in error["lastError"]
        assert TOKEN not in error["lastError"]
        await change(api, source, secret={"token": "another-token"})
        await api.holds(len(expected) + 3)
        await backfilled(api, source)
        status = await status_when(api, source, lambda status: status["state"] == "ok")

    assert await stored_ids(api) == sorted([*expected, "new", "late", "meanwhile"])
    assert (status["events"], status["refused"], status["gaps"]) == (len(expected) + 3, 1, [])
    assert other_host.tried == []
    [letter] = (await api.get("dead-letters"))["items"]
    assert letter["detail"].startswith(f"'{vendor.url}/")
    assert "faulty" in letter["body"]


async def test_a_rate_limit_holds_back_both_lanes_for_as_long_as_it_says(stack):
    for number, (kind, mishap) in enumerate([(Okta, "throttle"), (GitHub, "throttle"), (GitHub, "throttle_secondary")]):
        api = stack.api(f"tenant-{number}")
        async with serving(kind()) as vendor:
            vendor.limit_seconds = 600
            vendor.mishaps.extend([mishap, mishap])
            source = await add(api, source_of(vendor))
            assert "fewer requests" in await failing(api, source)
        query = "SELECT extract(epoch FROM due_at - now()) FROM timeline.source_lanes WHERE source_id = $1"
        assert [500 < wait <= 601 for (wait,) in await stack.sql.fetch(query, source)] == [True, True]


async def test_what_the_vendor_no_longer_holds_is_a_gap(stack):
    api = stack.api()
    async with serving(Okta()) as okta, serving(GitHub()) as github:
        okta.log("kept", ago(days=80))
        okta.log("expired", ago(days=95))
        first = await add(api, source_of(okta, since=ago(days=400).isoformat()))
        [gap] = (await backfilled(api, first))["gaps"]
        assert abs(datetime.fromisoformat(gap["end"]) - ago(days=90)) < timedelta(hours=1)

        server = {"url": f"{github.url}/api/v3/", "enterprise": "example"}
        second = await add(api, source_of(github, config=server))
        await backfilled(api, second)
        await change(api, second, enabled=False)
        github.log("while-paused", ago(days=9))
        github.log("clone-while-paused", ago(days=9), "git.clone")
        query = "UPDATE timeline.source_lanes SET cursor = $2 WHERE source_id = $1 AND lane = 'poll'"
        await stack.sql.execute(query, second, json.dumps({"through": ago(days=10).isoformat()}))
        await change(api, second, enabled=True)
        [gap] = (await status_when(api, second, lambda status: status["gaps"]))["gaps"]
        assert "Git events" in gap["detail"]
    assert await stored_ids(api) == ["kept", "while-paused"]
    assert await api.count(modules="_system", search="action:source_gap") == 2


async def test_what_expires_while_a_backfill_is_held_up_is_a_gap(stack):
    api = stack.api()
    async with serving(GitHub()) as github:
        github.log("expired-meanwhile", ago(days=8), "git.clone")
        config = {"url": f"{github.url}/api/v3", "enterprise": "example"}
        source = await add(api, source_of(github, config=config, enabled=False))
        under_way = {"beganAt": ago(days=3), "start": ago(days=30), "readAt": ago(days=3)}
        query = "UPDATE timeline.source_lanes SET cursor = $2 WHERE source_id = $1 AND lane = 'sweep'"
        await stack.sql.execute(query, source, json.dumps({"underWay": under_way}, default=datetime.isoformat))
        await change(api, source, enabled=True)
        [gap] = (await backfilled(api, source))["gaps"]
    assert [round((ago() - datetime.fromisoformat(gap[end])) / timedelta(days=1)) for end in ("start", "end")] == [
        10,
        7,
    ]
