"""Timeline events, as the tests send and read them."""

from urllib.parse import quote

from tests.support.exports import ended
from tests.support.stack import eventually

HLC = "/api/v1/timeline/hlc"
START = 1_704_067_200_000


def stamp(offset, node="scheduler-east-1", counter=0):
    return f"{START + offset}-{node}-{counter:06}"


def hlc_event(**fields):
    return {"correlationId": "scan-1", "service": "scheduler", "kind": "ENQUEUE", "payload": {"n": 1}} | fields


def indexer_event(event_id, **fields):
    required = {"eventType": "scan.completed", "source": "scanner", "occurredAt": "2024-01-01T00:00:00.123456Z"}
    return {"eventId": event_id} | required | fields


async def post(api, body):
    return await api.call("POST", "/api/v1/timeline/events", json=body)


async def send(api, *events):
    """Each one's receipt."""
    answer = await post(api, events)
    assert answer.status == 202, answer.body
    return answer.json["events"]


async def trace(api, correlation="scan-1", **params):
    return (await api.get(f"{HLC}/{quote(correlation, safe='')}", **{"limit": 1000} | params))["events"]


async def traced(api, count, correlation="scan-1"):
    """The correlation's events, once there are so many."""

    async def enough():
        return len(events := await trace(api, correlation)) >= count and events

    events = await eventually(enough)
    assert len(events) == count
    return events


async def start(api, kind, correlation="scan-1", **body):
    """The path of a new replay or export."""
    answer = await api.call("POST", f"{HLC}/{quote(correlation, safe='')}/{kind}", json=body)
    assert answer.status == 202, answer.body
    return f"{HLC}/{kind}/{answer.json[f'{kind}Id']}"


async def replayed(api, correlation="scan-1", **body):
    job = await ended(api, await start(api, "replay", correlation, **body))
    assert job["status"] == "completed", job
    return job


async def as_tenant(stack, tenant="acme"):
    """Let `stack.sql` see this tenant's timeline events."""
    await stack.sql.execute("SELECT set_config('app.current_tenant', $1, false)", tenant)
