"""Hybrid logical clock stamps, and the rules by which a clock moves. They order as tuples do."""

import re
from typing import NamedTuple, Self

from timeline_contracts.errors import quoted

NODE = "timeline"
"""Of the stamps that Timeline gives. All replicas share one clock for each tenant."""

MAX_MILLIS = 253_402_300_799_999  # The end of the year 9999.
MAX_COUNTER = 2**31 - 1
_LAST_TICK = 999_999
_MAX_NODE_BYTES = 128
_MILLIS, _COUNTER, _NODE = "(?P<millis>[0-9]{1,15})", "(?P<counter>[0-9]{1,10})", r"(?P<node>[^\x00-\x20\x7f]+)"
_SPELLINGS = re.compile(f"{_MILLIS}-{_NODE}-{_COUNTER}"), re.compile(f"{_MILLIS}:{_COUNTER}:{_NODE}")


class Hlc(NamedTuple):
    millis: int
    counter: int
    node: str

    def __str__(self) -> str:
        return f"{self.millis:013}-{self.node}-{self.counter:06}"

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises `ValueError` with a message for the user."""
        for spelling in _SPELLINGS if len(text) < 2 * _MAX_NODE_BYTES else ():
            if match := spelling.fullmatch(text):
                stamp = cls(int(match["millis"]), int(match["counter"]), match["node"])
                fits = len(stamp.node.encode()) <= _MAX_NODE_BYTES
                if fits and stamp.millis <= MAX_MILLIS and stamp.counter <= MAX_COUNTER:
                    return stamp
        raise ValueError(
            f"{quoted(text)} is not an HLC stamp: write milliseconds-node-counter (1704067200000-scheduler-1-000001), "
            f"with a node of up to {_MAX_NODE_BYTES} bytes and no space"
        )


def tick(clock: Hlc, wall_millis: int) -> Hlc:
    """The next stamp: later than `clock`, whatever the wall clock says."""
    if wall_millis > clock.millis:
        return Hlc(wall_millis, 0, clock.node)
    if clock.counter >= _LAST_TICK:
        return Hlc(clock.millis + 1, 0, clock.node)
    return Hlc(clock.millis, clock.counter + 1, clock.node)


def merge(clock: Hlc, received: Hlc) -> Hlc:
    """The clock whose next tick follows `received` too."""
    return max(clock, Hlc(received.millis, received.counter, clock.node))


def is_skewed(clock: Hlc, received: Hlc, wall_millis: int, max_skew_millis: int) -> bool:
    """Whether it is too far ahead to be merged. The bound is not taken from `clock`, or stamps could ratchet it on."""
    return received.millis > max(wall_millis + max_skew_millis, clock.millis)
