"""Replacing two defaults that releases gave the broker, with which one tenant's backlog would hold up the others.

A value that differs from the release's is an operator's, and stays.
"""

from nats.js import JetStreamContext
from nats.js.api import ConsumerConfig

UNLIMITED = -1
"""A consumer's `max_ack_pending`. Messages that are put off count as unacked, so any limit would stop the stream."""
_RELEASED_MAX_ACK_PENDING, _RELEASED_BACKLOG = 50_000, 1_000_000
_MARGIN = 50_000  # More messages than can arrive between a look at a stream and a change to it.


async def replace_released_defaults(js: JetStreamContext, stream: str, consumer: ConsumerConfig, backlog: int) -> None:
    """Give a consumer and its stream today's defaults.

    A stream that holds nearly `backlog` messages keeps its bound, because the broker drops what is over a lowered one.
    """
    if consumer.max_ack_pending == _RELEASED_MAX_ACK_PENDING:
        await js.add_consumer(stream, consumer.evolve(max_ack_pending=UNLIMITED))
    info = await js.stream_info(stream)
    if info.config.max_msgs_per_subject == _RELEASED_BACKLOG > backlog > info.state.messages + _MARGIN:
        await js.update_stream(info.config.evolve(max_msgs_per_subject=backlog))
