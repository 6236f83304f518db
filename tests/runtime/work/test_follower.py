"""The follower: order, turns, failures, and how far behind it says that it is."""

import asyncio

import pytest

from tests.support.stack import eventually, run_stack
from timeline_contracts.errors import Refusal
from timeline_runtime.loops import cancel
from timeline_runtime.work import follower as follower_module
from timeline_runtime.work.follower import Cursor, Follower
from timeline_store import followers
from timeline_store.eventing.leases import LeaseLost, acquire

MIRRORS = followers.Kind("mirror", named=True)


async def test_named_followers_take_turns_and_one_that_fails_waits_alone(environment, monkeypatch):
    monkeypatch.setattr(follower_module, "_TURN_SECONDS", 0)
    async with run_stack(environment, ["ingest"]) as stack:
        db, sql, delivered, tries = stack.ctx.db, stack.sql, [], []
        await stack.api("busy").store([{}] * 20)
        await stack.api("quiet").store([{}] * 2)
        for name, tenant in ("all", "busy"), ("down", "busy"), ("paused", "busy"), ("few", "quiet"):
            await followers.add(sql, MIRRORS, name, tenant, from_start=True)
        await followers.add(sql, MIRRORS, "idle", "busy", from_start=False)
        await followers.set_paused(sql, MIRRORS, "paused", "busy", True)

        async def send_one(cursor):
            if cursor.follower_id == "down":
                tries.append(cursor.position.sequence)
                raise Refusal(503, "receiver_down", "", retry_after=3600)
            delivered.append((cursor.follower_id, cursor.position.sequence + 1))
            async with db.writing() as conn:
                await cursor.advance(conn, cursor.position.sequence + 1)

        async def nothing_is_due():
            return not await followers.due(sql, MIRRORS)

        follower = Follower(
            db, stack.ctx.settings, MIRRORS, send_one, slots=1, gather_seconds=0, most_retry_seconds=3600
        )
        running = asyncio.create_task(follower.pool.run())
        await eventually(nothing_is_due)
        await cancel([running])
        assert sorted(delivered, key=lambda item: item[0]) == [("all", n) for n in range(1, 21)] + [
            ("few", 1),
            ("few", 2),
        ]
        assert delivered.index(("few", 2)) < delivered.index(("all", 10))
        assert tries == [0]
        lags = await followers.lags(sql, MIRRORS, "busy")
        assert [(lag.name, lag.behind, lag.stuck_seconds > 0, lag.failure) for lag in lags] == [
            ("mirror/all", 0, False, None),
            ("mirror/down", 20, True, "receiver_down"),
            ("mirror/idle", 0, False, None),
            ("mirror/paused", 20, False, None),
        ]

        await sql.execute("UPDATE eventing.consumer_checkpoints SET moved_at = now() - interval '1 day'")
        await stack.api("quiet").store([{}])
        [lag] = await followers.lags(sql, MIRRORS, "quiet")
        assert lag.behind == 1
        assert lag.stuck_seconds < 3600, "a day without work is not a day of being stuck"

        cursor = await Cursor.open(sql, MIRRORS, await acquire(sql, "mirror/paused", "busy", 60))
        await followers.remove(sql, MIRRORS, "paused", "busy")
        with pytest.raises(LeaseLost):
            await cursor.advance(sql, 1)
