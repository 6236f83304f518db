"""A webhook that follows Standard Webhooks 1.0."""

import base64
import hmac
import time
import uuid
from typing import Any

import msgspec

from timeline_connectors.destinations.batches import Adapter, Batch, Target
from timeline_connectors.destinations.posting import JSON, check
from timeline_connectors.destinations.wording import withheld_page
from timeline_contracts import jsontext
from timeline_contracts.connectors.destinations import WebhookSecret
from timeline_contracts.times import format_time, now


async def send(target: Target, batch: Batch) -> None:
    if batch.withheld:
        data = {"count": batch.withheld.total(), "bySeverity": dict(batch.withheld), "url": withheld_page(target)}
        await _post(target, batch.id, "timeline.alerts_withheld", data)
    elif target.definition.sends == "alerts":
        await _post(target, batch.id, "timeline.alert", msgspec.Raw(batch.notices[0].alert.model_dump_json()))
    else:
        events = [msgspec.Raw(event.json) for event in batch.events]
        await _post(target, batch.id, "timeline.events", {"events": events, "checkpoint": batch.checkpoint})


async def test(target: Target) -> None:
    data = {"tenantId": target.tenant, "destinationId": target.id}
    await _post(target, f"test_{uuid.uuid4()}", "timeline.test", data)


async def _post(target: Target, message_id: str, kind: str, data: Any) -> None:
    secret, sent_at = WebhookSecret.model_validate(target.secret), int(time.time())
    body = jsontext.encode({"type": kind, "timestamp": format_time(now()), "data": data})
    signed = f"{message_id}.{sent_at}.".encode() + body
    signatures = (
        f"v1,{base64.b64encode(hmac.digest(key, signed, 'sha256')).decode()}" for key in secret.decoded_keys()
    )
    headers = {"webhook-id": message_id, "webhook-timestamp": str(sent_at), "webhook-signature": " ".join(signatures)}
    reply = await target.outbound.request("POST", target.config["url"], secret.headers | JSON | headers, body)
    check(reply, any_body=True)


ADAPTER = Adapter(send, test)
