"""Answers from the tallies are those from the events, and a change to the tallies shows."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.governance import cycle, set_policy
from tests.support.stack import eventually, run_stack
from tests.support.tallies import tally
from tests.support.tampering import verdict
from timeline_chain.verifier import Broken
from timeline_store.integrity.resume import resume
from timeline_store.log import tallies
from timeline_store.log.derived import rebuild_derived

MONDAY = datetime(2024, 1, 1, tzinfo=UTC)


def some_time(dice):
    """Often on the edge of a period, or a microsecond off it."""
    step = timedelta(hours=dice.choice([0.1, 1, 24, 168]))
    time = MONDAY + step * dice.randint(0, timedelta(weeks=3) // step)
    return (time + dice.choice([-1, 0, 0, 1]) * timedelta.resolution).isoformat()


def some_events(dice, count):
    return [
        {
            "timestamp": some_time(dice),
            "module": dice.choice(["policy", "scanner"]),
            "outcome": dice.choice(["denied", None]),
            "actor": {"id": dice.choice(["a", "b", "(a,b)", None])},
            "resource": {"type": dice.choice(["t", None]), "id": dice.choice(["r", "s", None])},
            "correlationId": f"c{dice.randrange(count // 2)}",
        }
        for _ in range(count)
    ]


async def test_tallies_change_no_answer(stack, api):
    dice, untallied = random.Random(1), stack.api("globex")
    events = some_events(dice, 600)
    await untallied.store(events)
    for part in events[:200], events[200:500]:
        await api.store(part)
        await tally(stack)
    await api.store(events[500:])
    for _ in range(60):
        start, end = sorted([some_time(dice), some_time(dice)], key=datetime.fromisoformat)
        choices = {"startDate": start, "endDate": end, "modules": "policy", "outcomes": "denied", "actorId": "a"}
        params = {name: value for name, value in choices.items() if dice.random() < (0.8 if "Date" in name else 0.2)}
        stats = await api.get("stats", **params)
        assert stats == await untallied.get("stats", **params), params
        assert await api.count(**params) == stats["totalEvents"]
    assert await verdict(api) is None


async def test_the_newest_clusters_are_found_among_many(api):
    events, clusters = some_events(random.Random(2), 400), {}
    await api.store(events)
    for event in events:
        clusters.setdefault(event["correlationId"], []).append(datetime.fromisoformat(event["timestamp"]))
    due = sorted(name for name, times in clusters.items() if len(times) > 1)
    due.sort(key=lambda name: min(clusters[name]), reverse=True)
    pages = [await api.get("correlations", limit=3)]
    while pages[-1]["hasMore"]:
        pages.append(await api.get("correlations", limit=3, cursor=pages[-1]["cursor"]))
    assert [item["correlationId"] for page in pages for item in page["items"]] == due


async def test_the_service_tallies_a_grown_log_and_a_purge_leaves_nothing_of_it(stack, api):
    await api.store(some_events(random.Random(3), 1000))
    await eventually(lambda: stack.sql.fetchval("SELECT count(*) FROM timeline.audit_tallies"))
    for classification in ("none", "personal"):
        await set_policy(api, classification, 1, "event")
    assert not (await cycle(stack)).problems
    assert await stack.sql.fetchval("SELECT count(*) FROM timeline.audit_tallies") == await api.count() == 0


async def test_an_emptied_tally_goes_however_the_server_spells_times(stack, api):
    await api.store(some_events(random.Random(6), 5))
    await tally(stack)
    async with stack.ctx.db.writing() as conn:
        await conn.execute("SET LOCAL DateStyle = 'SQL'; SET LOCAL TimeZone = 'Asia/Shanghai'")  # CST reads as Chicago.
        await tallies.subtract(conn, "acme", range(1, 6))
    assert await stack.sql.fetchval("SELECT count(*) FROM timeline.audit_tallies") == 0


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE timeline.audit_tallies SET events = events - 1 WHERE kind = 1 AND hours = 24",
        "UPDATE timeline.audit_tallies SET actor_id = 'z' WHERE actor_id = 'a' AND hours = 168",
        "UPDATE timeline.audit_tallies SET module = '_system' WHERE actor_id = 'a'",
        "DELETE FROM timeline.audit_tallies WHERE resource_id = 'r'",
        "UPDATE eventing.consumer_checkpoints SET sequence = sequence - 1 WHERE consumer = 'tallies'",
        "DELETE FROM eventing.consumer_checkpoints WHERE consumer = 'tallies'",
    ],
)
async def test_changed_tallies_fail_verification_until_they_are_rebuilt(stack, api, change):
    await api.store(some_events(random.Random(4), 20))
    await tally(stack)
    right = await api.get("stats")
    await stack.sql.execute(change)
    assert await verdict(api) == ("tallies_changed", None)
    assert (await api.get("chain/verify", fromSequence=20, tallied="true"))["reason"] == "tallies_changed"
    await rebuild_derived(stack.ctx.db, "acme")
    await tally(stack)
    assert (await verdict(api), await api.get("stats")) == (None, right)


async def test_entries_cut_before_a_resume_are_not_counted(stack, api):
    await api.store(some_events(random.Random(5), 20))
    await tally(stack)
    for table in ("unified_audit_events", "audit_chain"):
        await stack.sql.execute(f"DELETE FROM timeline.{table} WHERE sequence_number > 10")
    async with stack.ctx.db.writing() as conn:
        await resume(conn, stack.ctx.keyring, "acme", "restored", "tester")
    assert await api.count() == 10


async def test_the_check_takes_short_spans_and_misses_none_of_them(environment, monkeypatch):
    monkeypatch.setattr(tallies, "_CHECKED_ROWS", 2)
    async with run_stack(environment, ["ingest"]) as stack:
        days = ["0001-01-01", *(f"2026-{month:02}-{day:02}" for month in (1, 2) for day in (4, 5, 20)), "2026-03-01"]
        events = [{"timestamp": f"{day}T{hour}:30Z", "actor": "a"} for day in days for hour in ("00", "23")]
        await stack.api().store(events)
        await tally(stack)
        spans, check_span = [], tallies._check_span

        async def watched(conn, *arguments):
            spans.append(await conn.fetchval("SELECT virtualtransaction FROM pg_locks WHERE pid = pg_backend_pid()"))
            return await check_span(conn, *arguments)

        monkeypatch.setattr(tallies, "_check_span", watched)
        await tallies.check(stack.ctx.db, "acme")
        assert len(set(spans)) == len(spans) > 20
        change = (
            "UPDATE timeline.audit_tallies SET events = events + $1 WHERE (kind, hours, timestamp::text) = ($2, $3, $4)"
        )
        for row in await stack.sql.fetch(
            "SELECT kind, hours, timestamp::text FROM timeline.audit_tallies WHERE kind = 2"
        ):
            await stack.sql.execute(change, 1, *row)
            with pytest.raises(Broken):
                await tallies.check(stack.ctx.db, "acme")
            await stack.sql.execute(change, -1, *row)
