"""When a refused message is passed over, and when the refusal is taken for a fault of the destination.

A receiver that refuses one item and a receiver that refuses everything give the same answer. Passing over all that is
refused would lose a whole log to a broken receiver, and passing over only so many would let a run of bad items block a
sound one for ever. So after a run of refusals the destination counts as failing, and items are passed over slowly.
"""

import time
from typing import NamedTuple

from timeline_store.connectors.destinations import Progress


class Patience(NamedTuple):
    in_a_row: int
    """How many refused messages in a row are passed over without waiting."""
    seconds: float
    """How long each further message is tried before it is passed over."""


FOR_MACHINES = Patience(in_a_row=100, seconds=60)
"""For receivers that are programs. Before a refused message is passed over, the receiver must take an empty or a test
message. That shows that it works, so a long run of refusals can be blamed on the items."""
FOR_PEOPLE = Patience(in_a_row=1, seconds=3600)
"""For receivers that people read, such as mail and chat. No test message is sent, because it would disturb them. The
receiver may therefore be broken, and after the first refusal only one message an hour is passed over."""


def may_pass_over(progress: Progress, patience: Patience) -> bool:
    return progress.refused_in_a_row < patience.in_a_row or time.time() > progress.last_refused_at + patience.seconds
