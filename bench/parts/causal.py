"""Measures the causal timeline: intake and projection against one transaction per event, and a query as it grows."""

import asyncio
import random
import statistics
import time

import aiohttp
import msgspec
import nats

from bench.progress import rate_until
from bench.report import Figure
from bench.rig import SIZES, TENANT, scaled
from tests.support.stack import settings_from
from timeline_contracts import hlc, jsontext, subjects
from timeline_contracts.dispositions import TYPE, place, project
from timeline_contracts.hlc import Hlc
from timeline_contracts.limits import Limits
from timeline_contracts.timeline_events import derived_id
from timeline_contracts.timeline_intake import read_timeline_event
from timeline_contracts.times import now
from timeline_runtime.messaging.streams import create_streams
from timeline_store.causal.reader import COLUMNS, FIELDS
from timeline_store.eventing.leases import acquire
from timeline_store.eventing.positions import DISPOSITIONS, Position, admit, move

ROUNDS = 3
TRACE = 20  # The events of one correlation, which arrive among those of 499 others.
_START = 1_704_067_200_000
_INSERT = "INSERT INTO timeline.events (tenant_id, {}) VALUES ({})".format(
    COLUMNS, ", ".join(f"${number}" for number in range(1, len(FIELDS) + 2))
)


def correlation(number):
    return f"scan-{number * 2654435761 % 2**32:08x}"


def events(first, last):
    for n in range(first, last):
        service = ("scheduler", "scanner", "policy", "attestor")[n // 500 % 4]
        yield jsontext.encode(
            {
                "correlationId": correlation(n // (500 * TRACE) * 500 + n % 500),
                "service": service,
                "kind": f"STEP_{n // 500 % TRACE}",
                "tHlc": f"{_START + n}-{service}-east-1-000000",
                "payload": {"image": f"registry.example/shop/app-{n % 97}:1.{n % 13}", "attempt": 1, "layers": n % 40},
            }
        )


def dispositions(count):
    for n in range(1, count + 1):
        payload = {"tenant_id": TENANT, "finding_id": correlation(n // 3), "disposition": "not_affected", "by": "u-7"}
        envelope = {"tenantId": TENANT, "epoch": 1, "sequence": n, "type": TYPE, "occurredAt": _START + n}
        yield jsontext.encode(envelope | {"payload": payload})


async def _expect_events(conn, count):
    await conn.execute("SELECT set_config('app.current_tenant', $1, false)", TENANT)
    if (found := await conn.fetchval("SELECT count(*) FROM timeline.events")) != count:
        raise RuntimeError(f"{count} events were sent, and {found} stored")


async def _one_at_a_time(rig, texts, prepare):
    """Return the rate of one transaction per event into the same tables, with no HTTP, token or broker.

    `prepare` runs inside each transaction, and returns the event and its HLC, if it has one.
    """
    async with rig.database() as (conn, _):
        await _expect_events(conn, 0)
        await conn.execute("SET enable_seqscan = off")
        await conn.execute("INSERT INTO timeline.hlc_state VALUES ($1)", TENANT)
        lease, started = await acquire(conn, DISPOSITIONS, TENANT, 60), time.perf_counter()
        for text in texts:
            async with conn.transaction():
                event, stamp = await prepare(conn, lease, text)
                state = await conn.fetchrow("SELECT * FROM timeline.hlc_state WHERE tenant_id = $1 FOR UPDATE", TENANT)
                stamp = stamp or hlc.tick(Hlc(state["millis"], state["counter"], hlc.NODE), int(time.time() * 1000))
                event.position = state["position"] + 1
                event.hlc_millis, event.hlc_counter, event.hlc_node = stamp
                event.event_id = derived_id(event.correlation_id, stamp, event.service, event.kind)
                row = msgspec.structs.astuple(event.with_digest(TENANT))
                await conn.execute(f"{_INSERT} ON CONFLICT DO NOTHING", TENANT, *row)
                update = "UPDATE timeline.hlc_state SET millis = $2, counter = $3, position = $4 WHERE tenant_id = $1"
                await conn.execute(update, TENANT, *stamp[:2], event.position)
        seconds = time.perf_counter() - started
        await _expect_events(conn, len(texts))
    return len(texts) / seconds


async def intake_baseline(rig):
    limits = Limits()

    async def prepare(conn, lease, text):
        return read_timeline_event(jsontext.parse(text), TENANT, limits, now())[:2]

    return await _one_at_a_time(rig, list(events(0, 2000)), prepare)


async def projection_baseline(rig):
    limits = Limits()

    async def prepare(conn, lease, text):
        placed = place(jsontext.parse(text), text, TENANT)
        await lease.hold(conn)
        await admit(conn, DISPOSITIONS, TENANT, placed.epoch, {placed.sequence: "projected"})
        await move(conn, DISPOSITIONS, TENANT, Position(placed.epoch, placed.sequence))
        return project(placed, limits, now())[:2]

    return await _one_at_a_time(rig, list(dispositions(2000)), prepare)


async def intake(rig):
    texts = list(events(0, scaled(100_000)))
    async with rig.database() as (conn, environment), rig.service("ingest", environment) as ingest:
        seconds = await rig.post_batches(ingest, texts, "timeline/events")
        await _expect_events(conn, len(texts))
    return len(texts) / seconds


async def projection(rig):
    """Return the rate at which the projection works off a backlog."""
    count = scaled(60_000, least=10_000)
    position = "SELECT coalesce(max(position), 0) FROM timeline.hlc_state"
    async with rig.database() as (conn, environment), await nats.connect(rig.nats.url) as broker:
        await create_streams(broker, settings_from(environment))
        js = broker.jetstream(timeout=120)
        for text in dispositions(count):
            await broker.publish(subjects.dispositions(TENANT), text)
        while (await js.stream_info(subjects.DISPOSITIONS_STREAM)).state.messages < count:
            await asyncio.sleep(0.1)
        async with rig.service("projection", environment):
            rate = await rate_until(count, lambda: conn.fetchval(position))
            await _expect_events(conn, count)
        await js.delete_stream(subjects.DISPOSITIONS_STREAM)
    return rate


async def _query_milliseconds(rig, query, size):
    rng, seconds = random.Random(1), []
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {rig.token}"}) as session:
        for _ in range(300):
            url = f"{query.url}/api/v1/timeline/hlc/{correlation(rng.randrange(size // TRACE))}"
            started = time.perf_counter()
            async with session.get(url) as response:
                if len((await response.json())["events"]) != TRACE:
                    raise RuntimeError(f"a correlation does not have its {TRACE} events")
            seconds.append(time.perf_counter() - started)
    return statistics.median(seconds) * 1000


async def queries(rig):
    """Yield each size with a query's milliseconds, straight after the load and with no VACUUM or ANALYZE of our own."""
    whole, stored = 500 * TRACE, 0
    async with (
        rig.database() as (conn, environment),
        rig.service("ingest", environment) as ingest,
        rig.service("query", environment) as query,
    ):
        for size in (max(size // whole, 1) * whole for size in SIZES):
            await rig.post_batches(ingest, events(stored, size), "timeline/events")
            await _expect_events(conn, stored := size)
            yield size, await _query_milliseconds(rig, query, size)


async def measure(rig):
    works = (intake_baseline, intake, projection_baseline, projection)
    rounds = [[await work(rig) for work in works] for _ in range(ROUNDS)]
    base, posted, projection_base, projected = map(statistics.median, zip(*rounds, strict=True))
    yield Figure("Timeline baseline: one transaction per event", f"{base:,.0f} events/s")
    yield Figure(
        "Timeline POST, 1,000 events on 4 connections", f"{posted:,.0f} events/s", posted / base, "baseline", 5
    )
    yield Figure("Projection baseline: one transaction per disposition", f"{projection_base:,.0f} events/s")
    yield Figure(
        "Projection of a JetStream backlog", f"{projected:,.0f} events/s", projected / projection_base, "baseline", 5
    )
    (small, quick), (large, slow) = [figure async for figure in queries(rig)]
    yield Figure(f"One correlation of {TRACE} among {small:,} timeline events", f"{quick:.1f} ms")
    yield Figure(f"The same among {large:,}", f"{slow:.1f} ms", slow / quick, "the smaller", at_most=2)
