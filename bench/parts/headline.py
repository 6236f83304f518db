"""Measures the headline figures: ingest with and without everything else switched on, and verification.

The baseline, the last release and the working tree take turns, so that a busy moment slows all three. Each turn has a
new database. A ratio is the median of the rounds' ratios.
"""

import asyncio
import statistics
import time
from typing import NamedTuple

from bench.baseline import baseline
from bench.comparing import querying
from bench.events import make_events
from bench.parts.queries import verification
from bench.processes import cpu_seconds
from bench.release import check_out
from bench.report import Figure
from bench.rig import SMALL, TENANT, expect_entries, scaled
from timeline_store.eventing.positions import ANOMALY, position_of

ROUNDS = 3
ACTORS = 500
WARM_UP = 2000
NO_SLOWER = 0.95
"""The least ratio to the release that counts as no slower. Two copies of the same code differ by about this much."""
MOST_SECONDS_BEHIND = 5


class Work(NamedTuple):
    """One way to send events, with its target against the baseline."""

    name: str
    events: int
    of_baseline: float
    singly: bool = False
    everything: bool = False
    """Whether `timeline up` runs, and not just ingest."""


UP = Work("Batch POST into `timeline up`", scaled(80_000, least=4000), 10, everything=True)
BATCHES = Work("Batch POST, ingest alone", scaled(40_000, least=4000), 20)
SINGLES = Work("Single POSTs on 64 connections", scaled(10_000, least=1000), 8, singly=True)


class Turn(NamedTuple):
    """What one version did in one round. The CPU times are seconds for each event, until the rules have caught up."""

    rate: float
    seconds_behind: float
    python_cpu: float
    database_cpu: float


class Round(NamedTuple):
    baseline: float
    released: Turn
    current: Turn


async def _seconds_until_judged(conn):
    started, last = time.perf_counter(), await conn.fetchval("SELECT max(sequence_number) FROM timeline.audit_chain")
    while (await position_of(conn, ANOMALY, TENANT)).sequence < last:
        await asyncio.sleep(0.05)
    return time.perf_counter() - started


async def _send(rig, work, server, conn, events):
    """Return the seconds until the last event was acknowledged, and those from then until the rules had judged it."""
    if work.singly:
        return (await rig.post_singles(server, events)).seconds, 0
    return await rig.post_batches(server, events), await _seconds_until_judged(conn) if work.everything else 0


async def _turn(rig, work, variables, events):
    """Each version applies its own migrations to an empty database."""
    async with rig.database(migrated=False) as (conn, environment):
        environment |= variables
        async with rig.up(environment) if work.everything else rig.service("ingest", environment) as server:
            await _send(rig, work, server, conn, events[:WARM_UP])
            pids = server.process.pid, rig.postgres_pid
            before = [cpu_seconds(pid) for pid in pids]
            seconds, behind = await _send(rig, work, server, conn, events[WARM_UP:])
            used = [(cpu_seconds(pid) - earlier) / work.events for pid, earlier in zip(pids, before, strict=True)]
        await expect_entries(conn, len(events))
    return Turn(work.events / seconds, behind, *used)


async def _round(rig, work, release, number):
    """The two versions alternate in going first, and the baseline runs between them."""
    events = list(make_events(WARM_UP + work.events, f"{work.name} {number}", days=0, actors=ACTORS))
    step = -1 if number % 2 else 1
    first, second = (release, {})[::step]
    earlier = await _turn(rig, work, first, events)
    base = await baseline(rig, scaled(1500, least=200))
    later = await _turn(rig, work, second, events)
    return Round(base, *(earlier, later)[::step])


def _figures(work, rounds):
    def median(of_round):
        return statistics.median(map(of_round, rounds))

    def cpu(turn):
        return turn.python_cpu + turn.database_cpu

    rate, base = median(lambda one: one.current.rate), median(lambda one: one.baseline)
    of_baseline = median(lambda one: one.current.rate / one.baseline)
    yield Figure(work.name, f"{rate:,.0f} events/s", of_baseline, f"baseline of {base:,.0f}", work.of_baseline)
    of_release = median(lambda one: one.current.rate / one.released.rate)
    released = f"release's {median(lambda one: one.released.rate):,.0f}"
    yield Figure(f"{work.name}, beside the release", f"{rate:,.0f} events/s", of_release, released, NO_SLOWER)
    python, database = median(lambda one: one.current.python_cpu), median(lambda one: one.current.database_cpu)
    used = f"{python * 1e6:,.0f} µs in Python and {database * 1e6:,.0f} µs in PostgreSQL"
    yield Figure(
        "Its CPU time for each event", used, median(lambda one: cpu(one.current) / cpu(one.released)), "release"
    )
    if work.everything:
        behind, limit = max(one.current.seconds_behind for one in rounds), MOST_SECONDS_BEHIND
        yield Figure("The rules' lag at its end, at most", f"{behind:.1f} s", behind / limit, f"{limit} s", at_most=1)


async def _verification_rate(rig):
    async with querying(rig, [SMALL]) as [log]:
        return statistics.median([(await verification(log))[0] for _ in range(3)])


async def measure(rig):
    release, rounds = check_out(rig.folder / "release"), {}
    for work in UP, BATCHES, SINGLES:
        rounds[work] = [await _round(rig, work, release, number) for number in range(ROUNDS)]
        for figure in _figures(work, rounds[work]):
            yield figure
    rate, batches = await _verification_rate(rig), statistics.median(one.current.rate for one in rounds[BATCHES])
    yield Figure(f"Verification of {SMALL:,}", f"{rate:,.0f} entries/s", rate / batches, "batch POST", 2)
