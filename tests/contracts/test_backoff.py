"""The pause after a failure."""

import random

from timeline_contracts.backoff import Backoff


def test_the_pause_doubles_up_to_the_longest_however_long_the_outage():
    backoff = Backoff(first=0.5, longest=3)
    assert [backoff.pause(failures) for failures in (0, 1, 2, 3, 10**6)] == [0.5, 1, 2, 3, 3]


def test_jitter_takes_off_at_most_its_share_and_nothing_of_what_was_asked_for(monkeypatch):
    monkeypatch.setattr(random, "random", random.Random(1).random)
    backoff = Backoff(first=1, longest=8, jitter=0.5)
    pauses = [backoff.pause(5) for _ in range(200)]
    assert 4 <= min(pauses) < 4.5 < 7.5 < max(pauses) <= 8
    assert backoff.pause(5, at_least=60) == 60
