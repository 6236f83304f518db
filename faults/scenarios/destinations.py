"""A webhook's receiver is down, then slow, then throttling, while both replicas of the worker are killed in turn.

Every event must arrive, in order, and whatever arrives twice must have the same id and the same events.
"""

import asyncio
import itertools
import json
import time

from aiohttp import web

from tests.support import servers
from tests.support.receivers import add, receiving, webhook
from tests.support.stack import Api
from timeline_cli.local.ports import free_port

_TENANT, _BATCH = "delivered", 1000
_SETTINGS = {
    "TIMELINE_CONNECTOR_KEY": "a-key-that-only-this-trial-uses-for-connectors",
    "TIMELINE_OUTBOUND_ALLOW": "127.0.0.0/8",
}


async def run(trial):
    postgres, nats = (trial.enter(servers.private(server)) for server in (servers.Postgres, servers.Nats))
    await trial.start(postgres, [nats], **_SETTINGS)
    ingest, query = (Api(trial.session, trial.workers[name][0].url, _TENANT) for name in ("ingest", "query"))
    port, count = free_port(), trial.options.delivered_events
    destination = await add(query, webhook(f"http://127.0.0.1:{port}/"))
    killing = asyncio.create_task(trial.keep_killing("connectors"))
    try:
        trial.count("the receiver down")
        up_at = time.monotonic() + 6 * trial.options.outage_seconds
        for first in range(0, count, _BATCH):
            await ingest.store([{"id": f"e{number}"} for number in range(first, min(first + _BATCH, count))])
        await asyncio.sleep(up_at - time.monotonic())
        messages = await _receive(trial, port, query, destination, count)
    finally:
        killing.cancel()
    trial.problems += _problems(messages, count)


async def _receive(trial, port, query, destination, count):
    """Take messages until the destination has caught up. Returns each one's id and its events' ids, as they came."""
    messages, tries = [], itertools.count()

    async def answer(request):
        events = [event["id"] for event in json.loads(request.body)["data"]["events"]]
        is_early = int(events[-1][1:]) < count // 4
        if not is_early and next(tries) % 8 == 0:
            return web.Response(status=429, headers={"Retry-After": "1"})
        messages.append((request.headers["webhook-id"], events))
        if is_early:  # The message is taken and its answer is late, so a kill now makes the worker repeat it.
            await asyncio.sleep(1.5)
        return None

    trial.count("the receiver slow, then throttling")
    async with receiving(answer, port=port), asyncio.timeout(900):
        while (await query.get(f"destinations/{destination}"))["status"]["behind"]:
            await asyncio.sleep(0.5)
    for _ in range(len(messages) - len(dict(messages))):
        trial.count("a message repeated")
    return messages


def _problems(messages, count):
    first_tries = {}
    for message_id, events in messages:
        if first_tries.setdefault(message_id, events) != events:
            yield f"The message {message_id} was repeated with other events."
    if list(itertools.chain(*first_tries.values())) != [f"e{number}" for number in range(count)]:
        yield "The receiver, dropping repeats by their id, did not get every event once and in order."
