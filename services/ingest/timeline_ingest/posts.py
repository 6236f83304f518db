"""Audit events by POST. A 202 follows the commit."""

from typing import Any

from aiohttp import web

from timeline_contracts.answers import BatchReceipt, Receipt, SentEvent
from timeline_contracts.batches import split_batch
from timeline_contracts.errors import Refusal
from timeline_contracts.events import too_large
from timeline_contracts.scopes import TO_APPEND
from timeline_contracts.times import now
from timeline_ingest.storing import Accepted, Arrival, store
from timeline_ingest.waiting import WaitingRoom
from timeline_runtime.calls import Call, json_response
from timeline_runtime.routes import Routes

_EVENT_OVERHEAD = 256  # What even the smallest event counts for while it waits.


def post_routes(room: WaitingRoom) -> Routes:
    routes = Routes("/api/v1/audit/ingest")

    @routes.add("POST", "", TO_APPEND, {202: Receipt}, {"application/json": SentEvent})
    async def ingest(call: Call) -> dict[str, Any]:
        """Store one event.

        The same id again is a duplicate, and gets the first one's sequence. After a 429 or a 503, send it again.
        """
        settings = call.ctx.settings
        with room.seat(call.tenant) as take:
            body = await call.read(settings.max_event_bytes, too_large(settings), take)
            [result] = await store(call.ctx, call.tenant, [Arrival(body, now())], call.caller.subject)
        if isinstance(result, Refusal):
            raise result
        return {
            "eventId": result.event_id,
            "status": "accepted",
            "sequence": result.stored.sequence,
            "contentHash": result.stored.content_hash.hex(),
            "duplicate": result.stored.duplicate,
        }

    batch_bodies = {"application/json": list[SentEvent], "application/x-ndjson": SentEvent}

    @routes.add("POST", "/batch", TO_APPEND, {202: BatchReceipt, 207: BatchReceipt}, batch_bodies)
    async def ingest_batch(call: Call) -> web.Response:
        """Store a JSON array or NDJSON of events, in order.

        207 means that some were rejected; the others are stored. `index` counts events from 0, not lines.
        """
        limit = call.ctx.settings.max_batch_bytes
        refusal = Refusal(413, "batch_too_large", f"The batch is over {limit:,} bytes (TIMELINE_MAX_BATCH_BYTES).")
        with room.seat(call.tenant) as take:
            items = split_batch(await call.read(limit, refusal, take), call.ctx.settings)
            take(len(items) * _EVENT_OVERHEAD)
            arrived = now()
            items.reverse()  # Each is let go as soon as it is prepared.
            arrivals = (Arrival(items.pop(), arrived) for _ in range(len(items)))
            results = await store(call.ctx, call.tenant, arrivals, call.caller.subject)
        repeats = [result.stored.duplicate for result in results if isinstance(result, Accepted)]
        rejected = [
            {"index": index, "error_code": result.error_code, "detail": result.detail}
            for index, result in enumerate(results)
            if isinstance(result, Refusal)
        ]
        receipt = {"accepted": repeats.count(False), "duplicates": repeats.count(True), "rejected": rejected}
        return json_response(receipt, 207 if rejected else 202)

    return routes
