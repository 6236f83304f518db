"""Splunk's HTTP Event Collector. Splunk Cloud takes 1 MB in a request unless it is set up for more."""

import re
from contextlib import suppress
from datetime import datetime

import msgspec
from yarl import URL

from timeline_connectors.destinations.batches import Adapter, Batch, Event, Rejected, Target
from timeline_connectors.destinations.posting import JSON, check, endpoint, testing_with_an_event
from timeline_connectors.failures import Failure
from timeline_connectors.outbound import Trust
from timeline_contracts import jsontext

_NO_DATA, _INCORRECT_INDEX = 5, 7
_ABOUT_ONE_EVENT = (6, 12, 13, 15)


class _Answer(msgspec.Struct, rename="kebab"):
    code: int | None = None
    text: str = ""
    invalid_event_number: int | None = None


async def send(target: Target, batch: Batch) -> None:
    body = b"\n".join(_wrapped(target, event) for event in batch.events)
    headers = JSON | {"Authorization": f"Splunk {target.secret['token']}"}
    trust = Trust(target.config.get("serverName"), target.config.get("caCertificate"))
    reply = await target.outbound.request("POST", event_url(target.config["url"]), headers, body, trust=trust)
    if reply.status == 400:
        answer = _Answer()
        with suppress(msgspec.DecodeError):
            answer = msgspec.json.decode(reply.body, type=_Answer)
        if answer.code == _NO_DATA and not batch.events:
            return
        if answer.code in _ABOUT_ONE_EVENT:
            raise Rejected("Splunk refused the event.", reply=answer.text, index=answer.invalid_event_number)
        if answer.code == _INCORRECT_INDEX:
            raise Failure("The index does not exist, or the token may not write to it.")
    check(reply, content_faults=(413,))


def event_url(address: str) -> URL:
    """Give the collector's endpoint for events, whichever of its endpoints the address names, such as `/raw/1.0`."""
    url = URL(address)
    path = re.sub(r"(/services/collector)/.*", r"\1", url.path)
    return endpoint(str(url.with_path(path, keep_query=True)), "/services/collector/event")


def _wrapped(target: Target, event: Event) -> bytes:
    # Splunk has no time before 1970. Such an event keeps its own in `timestamp`.
    seconds = max(datetime.fromisoformat(event.view["timestamp"]).timestamp(), 0)
    index = {"index": target.config["index"]} if "index" in target.config else {}
    about = {"time": seconds, "source": f"timeline:{target.tenant}", "sourcetype": "_json"}
    return jsontext.encode(about | index | {"event": msgspec.Raw(event.json)})


# Wrapping adds up to 350 bytes to each event.
ADAPTER = Adapter(send, testing_with_an_event(send), most_events=500, most_bytes=800_000)
