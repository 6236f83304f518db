"""How soon an alert follows its event, and whether the rules keep up with ingest."""

import asyncio
import json
import statistics
import time

import nats

from bench.events import make_events
from bench.load import post_all
from bench.report import Figure
from bench.rig import TENANT, scaled
from timeline_contracts import subjects
from timeline_store.eventing.positions import ANOMALY, position_of


async def rates(rig, count, days):
    """Of batch ingest, and then of the default rules on what it stored, from their first commit to their last."""
    events = list(make_events(count, 5, days))
    async with rig.database() as (conn, environment):
        async with rig.service("ingest", environment) as ingest:
            seconds = await rig.post_batches(ingest, events)
        async with rig.service("anomaly", environment):
            marks = []
            while not marks or marks[-1][0] < count:
                if judged := (await position_of(conn, ANOMALY, TENANT)).sequence:
                    marks.append((judged, time.perf_counter()))
                await asyncio.sleep(0.05)
    return count / seconds, (count - marks[0][0]) / (marks[-1][1] - marks[0][1])


async def delays(rig, count=40):
    async with (
        rig.database() as (_, environment),
        rig.service("ingest", environment) as ingest,
        rig.service("anomaly", environment),
        await nats.connect(rig.nats.url) as broker,
    ):
        alerts, found = await broker.subscribe(subjects.ALERTS), []
        for number in range(count):
            event = {"module": "aws.cloudtrail", "action": "StopLogging", "actor": f"u-{number}"}
            await post_all(f"{ingest.url}/api/v1/audit/ingest", rig.token, [json.dumps(event).encode()], 1)
            accepted = time.perf_counter()
            alert = json.loads((await alerts.next_msg(30)).data)
            found.append(time.perf_counter() - accepted)
            if alert["details"]["actor_id"] != event["actor"]:
                raise RuntimeError(f"another alert came: {alert}")
    return found


async def measure(rig):
    median = statistics.median(await delays(rig))
    yield Figure("From the 202 to the alert's subject, median", f"{median * 1000:,.0f} ms", median, "1 s", None, 1)
    for what, days in ("a month of events", 30), ("events of one instant", 0):
        ingest, judged = await rates(rig, scaled(100_000), days)
        yield Figure(f"The default rules on {what}", f"{judged:,.0f} events/s", judged / ingest, "batch POST", 1)
