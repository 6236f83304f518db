"""The back-off: how long to pause before something that has failed is tried again."""

import random
from typing import NamedTuple

# More doublings than these reach any longest pause, and an outage of weeks must not overflow a float.
_MOST_DOUBLINGS = 30


class Backoff(NamedTuple):
    """A pause in seconds that begins at `first`, and doubles with each further failure up to `longest`."""

    first: float
    longest: float
    jitter: float = 0
    """The share of a pause that may be taken off at random, so that those who failed together do not try together."""

    def pause(self, earlier_failures: int, at_least: float = 0) -> float:
        """Return the pause after a failure. `at_least` is what the other side asked for, and may exceed `longest`."""
        full = min(self.first * 2.0 ** min(earlier_failures, _MOST_DOUBLINGS), self.longest)
        return max(full * (1 - self.jitter * random.random()), at_least)
