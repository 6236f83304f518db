"""The broker's streams as places of personal data: the messages that wait for ingest, and the alerts for Notify."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from nats.js import JetStreamContext
from nats.js.api import RawStreamMsg
from nats.js.errors import NotFoundError

from timeline_contracts import jsontext, subjects
from timeline_contracts.errors import Refusal
from timeline_contracts.governance import Erasure, NotSearched
from timeline_retention.erasure.marks import Marks, text_of
from timeline_retention.erasure.places.place import Found, Place
from timeline_retention.erasure.redaction import redacted
from timeline_retention.erasure.search import Search
from timeline_runtime.messaging.broker import BROKER_ERRORS, Broker
from timeline_store.database import Database

_DRAIN_SECONDS = 10
_LISTED_EVENTS = 100  # An alert's message lists no more of its events than these.
_UNAVAILABLE = "The broker does not answer, so its streams cannot be searched."
_BEING_SENT = "SELECT FROM eventing.outbox WHERE tenant_id = $1 AND sent_at IS NULL FOR SHARE"


@asynccontextmanager
async def _jetstream(broker: Broker) -> AsyncIterator[JetStreamContext]:
    await broker.first_attempt()
    try:
        if not broker.is_connected:
            raise ConnectionError
        yield (await broker.client()).jetstream()
    except BROKER_ERRORS:
        raise Refusal(503, "broker_unavailable", _UNAVAILABLE) from None


async def _messages(js: JetStreamContext, stream: str, subject: str, after: int = 0) -> AsyncIterator[RawStreamMsg]:
    """Read the messages that a stream has now, without a consumer, so that none is taken from a work queue."""
    with suppress(NotFoundError):
        last = (await js.stream_info(stream)).state.last_seq
        while after < last:
            message = await js.get_msg(stream, after + 1, subject, next=True)
            after = message.seq or last
            yield message


def _text(message: RawStreamMsg) -> str:
    return (message.data or b"").decode(errors="replace")


class Queues(Place[Found]):
    """A queued message is acknowledged and cannot be changed, so it is given a moment to move on, or is reported."""

    name = "queuedMessages"
    tables = ()

    async def find(self, search: Search, earlier: Found | None) -> Found:
        found, tenant = Found(), search.tenant
        deadline = time.monotonic() + _DRAIN_SECONDS * bool(search.fence and earlier is None)
        queues = {
            subjects.AUDIT_STREAM: subjects.audit_ingest(tenant),
            subjects.EVENTS_STREAM: subjects.events(tenant),
            subjects.DISPOSITIONS_STREAM: subjects.dispositions(tenant),
        }
        try:
            async with _jetstream(search.broker) as js:
                for stream, subject in queues.items():
                    async for message in _messages(js, stream, subject):
                        is_theirs = search.person.may_be_in(text_of(_text(message)))
                        if is_theirs and await _stays(js, stream, message, deadline):
                            found.keep(self.name, "arrived", f"{stream}/{message.seq}")
        except Refusal:
            # An erasure goes on with the database, waits for the broker at the alerts, and then looks here again.
            found.unsettled = True
        return found

    async def remove(self, search: Search, found: Found) -> int:
        return 0

    async def report(self, search: Search, found: Found) -> AsyncIterator[dict[str, Any]]:
        for key in sorted(found.every_key()):
            yield {"why": ["arrived"], "item": {"id": key}}

    def summarise(self, search: Search, found: Found, removed: int, answer: Erasure) -> None:
        if found.unsettled:  # The broker did not answer.
            answer.not_searched.append(NotSearched(what="mentions", detail=_UNAVAILABLE))


async def _stays(js: JetStreamContext, stream: str, message: RawStreamMsg, deadline: float) -> bool:
    with suppress(NotFoundError):
        while True:
            await js.get_msg(stream, message.seq)
            if time.monotonic() >= deadline:
                return True
            await asyncio.sleep(0.05)
    return False


@dataclass
class FoundAlertMessages(Found):
    """Its keys are sequences of the stream."""

    alerts: dict[int, str] = field(default_factory=dict)
    """The id of the alert of each message that is removable."""


class AlertMessages(Place[FoundAlertMessages]):
    """An alert's message quotes its events. The alert itself only points to them, and stays."""

    name = "alertMessages"
    tables = ()

    async def find(self, search: Search, earlier: FoundAlertMessages | None) -> FoundAlertMessages:
        found, person = FoundAlertMessages(), search.person
        try:
            async for message, alert in _alerts(search.db, search.broker, search.tenant):
                text, sequence = text_of(_text(message)), message.seq or 0
                if person.telling.in_text(text) or (_is_about(alert, search.identities) and person.own.in_text(text)):
                    found.removable.add(sequence)
                    found.alerts[sequence] = alert.get("id", "")
                else:
                    found.keep(self.name, person.trace_in(_text(message), "header"), str(sequence))
        except Refusal:
            if search.fence:
                raise
        return found

    async def remove(self, search: Search, found: FoundAlertMessages) -> int:
        def is_found(message: RawStreamMsg, _: dict[str, Any]) -> bool:
            return message.seq in found.removable

        return await _withdraw(search.db, search.broker, search.tenant, is_found, search.person.own)

    async def report(self, search: Search, found: FoundAlertMessages) -> AsyncIterator[dict[str, Any]]:
        for alert_id in dict.fromkeys(found.alerts.values()):
            yield {"why": ["copy"], "item": {"alertId": alert_id}}


async def _alerts(db: Database, broker: Broker, tenant: str) -> AsyncIterator[tuple[RawStreamMsg, dict[str, Any]]]:
    async with db.writing() as conn:  # This waits for a message that was made before a removal, and is on its way.
        await conn.execute(_BEING_SENT, tenant)
    async with _jetstream(broker) as js:
        async for message in _messages(js, subjects.ALERTS_STREAM, subjects.alert(tenant, "*", "*")):
            alert = None
            with suppress(Refusal):
                alert = jsontext.parse(message.data or b"")
            yield message, alert if isinstance(alert, dict) else {}


def _is_about(alert: dict[str, Any], sequences: Collection[int]) -> bool:
    """A message lists only an alert's first events, so one that has more, or has subjects, may quote any."""
    listed = alert.get("affectedSequences", [])
    may_quote_more = alert.get("subjects") or alert.get("eventCount", 0) > len(listed) >= _LISTED_EVENTS
    return any(sequence in sequences for sequence in listed) or bool(sequences and may_quote_more)


async def withdraw_alerts_about(db: Database, broker: Broker, tenant: str, sequences: Collection[int]) -> int:
    """Remove the messages of the alerts that may quote these entries, and count them."""

    def quotes_them(_: RawStreamMsg, alert: dict[str, Any]) -> bool:
        return _is_about(alert, sequences) and alert != _without_quotations(alert)

    return await _withdraw(db, broker, tenant, quotes_them, Marks())


async def _withdraw(
    db: Database, broker: Broker, tenant: str, wanted: Callable[[RawStreamMsg, dict[str, Any]], bool], marks: Marks
) -> int:
    """Delete messages, which the broker also overwrites on disk.

    No alert may go untold, so one that a consumer has not acknowledged is first sent again, without what it quoted.
    """
    count = 0
    async with _jetstream(broker) as js:
        async for message, alert in _alerts(db, broker, tenant):
            if not (message.seq and wanted(message, alert)):
                continue
            floors = (consumer.ack_floor for consumer in await js.consumers_info(subjects.ALERTS_STREAM))
            if alert and any(floor is None or floor.stream_seq < message.seq for floor in floors):
                headers = {"Nats-Msg-Id": f"{alert.get('id')}.erased.{message.seq}"}
                body = jsontext.encode(redacted(_without_quotations(alert), marks))
                await broker.publish_durably(subjects.ALERTS_STREAM, message.subject or "", body, headers)
            with suppress(NotFoundError):  # Another erasure may have been quicker.
                await js.get_msg(subjects.ALERTS_STREAM, message.seq)
                count += await js.delete_msg(subjects.ALERTS_STREAM, message.seq)
    return count


def _without_quotations(alert: dict[str, Any]) -> dict[str, Any]:
    description = f"{alert.get('ruleName') or 'An alert'}. Its particulars were erased from this message."
    quoting: dict[str, Any] = {"details": {}, "filter": None, "actors": [], "addresses": [], "subjects": []}
    return alert | quoting | {"description": description}
