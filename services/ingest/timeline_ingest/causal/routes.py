"""Timeline events by POST. A 202 follows the commit."""

from typing import Any

from aiohttp import web

from timeline_contracts import causal
from timeline_contracts.batches import is_array
from timeline_contracts.cloudevents import has_envelope, is_binary, to_structured
from timeline_contracts.errors import Refusal
from timeline_contracts.events import too_large
from timeline_contracts.scopes import TO_APPEND
from timeline_contracts.timeline_intake import Draft
from timeline_contracts.times import now
from timeline_ingest.intake.admission import AdmissionLimit
from timeline_ingest.intake.pipeline import Arrival, Pipeline
from timeline_ingest.intake.receipts import EVENT_OVERHEAD, batch_receipt, read_batch
from timeline_runtime.http.requests import Call
from timeline_runtime.http.responses import json_response
from timeline_runtime.http.routes import Routes
from timeline_runtime.sharing.parsers import Parsers
from timeline_store.causal.append import ClockPlace
from timeline_store.outcomes import Stored

_Sent = causal.SentHlcEvent | causal.SentIndexerEvent | causal.SentCloudEvent
_BODIES = {
    "application/json": _Sent | list[_Sent],
    "application/cloudevents+json": causal.SentCloudEvent,
    "application/cloudevents-batch+json": list[causal.SentCloudEvent],
}


class TimelinePipeline(Pipeline[Draft, ClockPlace]):
    """The pipeline that ends in the tenant's causal timeline. The route asks for it by this type."""


def _receipt(stored: Stored[ClockPlace]) -> dict[str, Any]:
    return {
        "eventId": stored.event_id,
        "tHlc": str(stored.place.stamp),
        "status": "accepted",
        "duplicate": stored.duplicate,
        "clockSkew": stored.place.skewed,
    }


routes = Routes("/api/v1/timeline")


@routes.add("POST", "/events", TO_APPEND, {202: causal.TimelineReceipts, 207: causal.TimelineBatchReceipt}, _BODIES)
async def ingest_timeline_events(
    call: Call, admission: AdmissionLimit, pipeline: TimelinePipeline, parsers: Parsers
) -> web.Response:
    """Store one timeline event, or an array of them, in any envelope.

    207 means that some of an array were rejected; the others are stored, in order. With a `ce-specversion`
    header, a body that is in none of the envelopes is the data of one CloudEvent in binary mode, of any media type.
    """
    with admission.admit(call.tenant) as reserve:
        headers, limits = call.request.headers, pipeline.limits
        body = await read_batch(call, limits, reserve)
        if is_binary(headers) and not await parsers.run(call.tenant, len(body), has_envelope, body):
            if len(body) > limits.max_event_bytes:
                raise too_large(limits)
            body = to_structured(headers, body)
        items, arrived = await pipeline.split(call.tenant, body), now()
        reserve(len(items) * EVENT_OVERHEAD)
        results = await pipeline.store(call.tenant, (Arrival(item, arrived) for item in items), call.caller.subject)
    if len(results) == 1 and not is_array(body):
        if isinstance(results[0], Refusal):
            raise results[0]
        return json_response(_receipt(results[0]), 202)
    events = [_receipt(result) if isinstance(result, Stored) else None for result in results]
    return batch_receipt(results, events=events)
