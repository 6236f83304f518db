"""Reads every alert, also those raised while it was not running: `python examples/notify.py nats://…`."""

import asyncio
import json
import sys

import nats
from nats.js.api import ConsumerConfig


async def main(url):
    # `timeline nats-user --notify` prints the permissions that this needs.
    client = await nats.connect(url, inbox_prefix="_INBOX_notify", max_reconnect_attempts=-1)
    alerts = await client.jetstream().pull_subscribe(
        "timeline.anomaly.>", durable="notify", stream="TIMELINE_ALERTS", config=ConsumerConfig(ack_wait=60)
    )
    while True:
        try:
            [message] = await alerts.fetch(1, timeout=30)
        except TimeoutError:
            continue
        alert = json.loads(message.data)
        if not alert["historical"]:
            # Page someone here. After a crash it comes again, so use alert["id"] as the key that prevents a repeat.
            print(json.dumps([alert["tenantId"], alert["severity"], alert["description"]]), flush=True)
        await message.ack()


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
