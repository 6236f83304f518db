"""PagerDuty's Events API v2. The alert's id is the `dedup_key`, so an alert has one incident, whatever is repeated."""

import uuid
from typing import Any

from timeline_connectors.destinations.batches import Adapter, Batch, Target
from timeline_connectors.destinations.posting import JSON, check
from timeline_connectors.destinations.wording import Message, message_of, test_message
from timeline_connectors.failures import Failure, plain
from timeline_contracts import jsontext

_SUMMARY_LENGTH = 1024
_ACTIONS = {"acknowledged": "acknowledge", "resolved": "resolve"}


async def send(target: Target, batch: Batch) -> None:
    if batch.withheld:
        return await _trigger(target, batch.id, message_of(target, batch))
    alert = batch.notices[0].alert
    if action := _ACTIONS.get(alert.status):
        await _enqueue(target, action, alert.id)
    else:
        await _trigger(target, alert.id, message_of(target, batch))


async def test(target: Target) -> None:
    key = f"test-{uuid.uuid4()}"
    await _trigger(target, key, test_message(target))
    await _enqueue(target, "resolve", key)


async def _trigger(target: Target, key: str, message: Message) -> None:
    payload = {
        "summary": plain(f"{message.title}. {message.lines[0]}", _SUMMARY_LENGTH),
        "severity": message.severity,
        "source": f"timeline/{target.tenant}",
        "custom_details": {"alert": message.lines},
    }
    links = [{"href": message.url, "text": "Open in Timeline"}] if message.url else []
    await _enqueue(target, "trigger", key, payload=payload, links=links, client="Timeline")


async def _enqueue(target: Target, action: str, key: str, **more: Any) -> None:
    body = {"routing_key": target.secret["routingKey"], "event_action": action, "dedup_key": key, **more}
    reply = await target.outbound.request("POST", target.config["url"], JSON, jsontext.encode(body))
    if reply.status == 400 and b"routing" in reply.body.lower():  # A wrong key gets the status of a wrong event.
        raise Failure("PagerDuty refused the routing key.", reply=reply.body)
    check(reply)


ADAPTER = Adapter(send, test, for_people=True, follows_status=True)
