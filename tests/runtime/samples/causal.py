"""The causal timeline."""

from tests.runtime.samples import APPEND, EXPORT, OPERATE, READ, SECRET, Sample
from tests.support.exports import ended
from tests.support.timelines import hlc_event, indexer_event, send, start

_HLC = "/api/v1/timeline/hlc"


async def plant(stack, api, broker):
    scan, event = f"{SECRET}-scan", f"{SECRET}-indexed"
    await send(api, hlc_event(correlationId=scan), indexer_event(event, correlationId=scan, bundleId=SECRET))
    paths = {kind: await start(api, kind, scan) for kind in ("replay", "export")}
    return {"scan": scan, "event": event} | {kind: (await ended(api, path))["id"] for kind, path in paths.items()}


def samples(ids):
    scan, event = {"correlationId": ids["scan"]}, {"eventId": ids["event"]}
    found = {
        "POST /api/v1/timeline/events": Sample(APPEND, body=hlc_event()),
        f"GET {_HLC}/{{correlationId}}": Sample(READ, path=scan, stranger=200),
        f"GET {_HLC}/{{correlationId}}/critical-path": Sample(READ, path=scan),
        f"GET {_HLC}/export/{{id}}/download": Sample(EXPORT, path={"id": ids["export"]}),
        "GET /api/v1/operator/projection": Sample(OPERATE),
    }
    for kind in ("replay", "export"):
        found[f"POST {_HLC}/{{correlationId}}/{kind}"] = Sample(EXPORT, path=scan)
        job = Sample(EXPORT, path={"id": ids[kind]})
        found[f"GET {_HLC}/{kind}/{{id}}"] = found[f"POST {_HLC}/{kind}/{{id}}/cancel"] = job
    for prefix in ("/api/v1/timeline", "/timeline"):
        found[f"GET {prefix}"] = Sample(READ)
        found[f"GET {prefix}/{{eventId}}"] = found[f"GET {prefix}/{{eventId}}/evidence"] = Sample(READ, path=event)
    return found
