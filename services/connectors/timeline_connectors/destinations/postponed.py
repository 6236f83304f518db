"""Messages that wait beside the feed, so that they hold up no alert.

One is an import's notice, or what the mail server would not yet take for one recipient. They are stored with the
destination's progress, and tried whenever it has nothing newer to send.
"""

import time
from collections import Counter
from collections.abc import Mapping

from timeline_connectors.destinations.alert_batches import read_alerts
from timeline_connectors.destinations.batches import Adapter, Batch, Target
from timeline_store.connectors.destinations import Postponed, Progress
from timeline_store.database import Connection

_LEAST_WAIT_SECONDS = 1
_MOST_WAIT_SECONDS = 120
"""A mail server that greylists takes a repeat after a few minutes, and gains nothing from being asked more often."""


def put_off(message: Postponed, error: str, least_seconds: float = 0) -> None:
    """Wait as long again as the message has waited so far, within bounds."""
    wait = min(max(time.time() - message.since, _LEAST_WAIT_SECONDS), _MOST_WAIT_SECONDS)
    message.error, message.due_at = error, time.time() + max(wait, least_seconds)


def keep_for_recipients(progress: Progress, batch: Batch, errors: Mapping[str, str]) -> None:
    """Keep a mail for each of these recipients. One's alerts share a span, so they arrive as one digest."""
    for recipient, error in errors.items():
        spans = (message for message in progress.postponed if message.recipient == recipient and not message.withheld)
        if batch.withheld or (message := next(spans, None)) is None:
            about = {"first": batch.first, "last": batch.last, "withheld": batch.withheld, "recipient": recipient}
            message = Postponed.model_validate(about | {"since": time.time(), "due_at": 0})
            progress.postponed.append(message)
        message.first, message.last = min(message.first, batch.first), max(message.last, batch.last)
        put_off(message, error)


def strike_off(progress: Progress, message: Postponed, batch: Batch) -> None:
    """Take what the batch held off the message. A long span takes several batches."""
    if batch.last < message.last:
        message.first = batch.last + 1
    else:
        progress.postponed.remove(message)


async def read_postponed(conn: Connection, target: Target, adapter: Adapter, message: Postponed) -> Batch:
    """Read the message as it is to be sent now. It is empty if nobody needs it any more."""
    if message.recipient and message.recipient not in target.config["to"]:
        return Batch(message.first, message.last)
    if message.withheld:
        batch = Batch(message.first, message.last, sequences=[message.last], withheld=Counter(message.withheld))
    else:
        batch = await read_alerts(conn, target, adapter, message.first, message.last, Progress(), whole=True)
    batch.recipient = message.recipient
    return batch
