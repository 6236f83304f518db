"""Finding the rules that one event meets, with a bound on the work, so that no tenant delays another's alerts.

Work is counted as `search.scope` counts it, so the same chain gives the same alerts. A rule that runs out of it has no
verdict on that one event, which is reported. It is never switched off for that, or padding one event would blind it.
The rules that Timeline comes with have their own allowance, which a tenant's costly rule cannot use up.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import msgspec

from timeline_contracts.anomaly.rules import Rule
from timeline_detection.detector import Detector
from timeline_detection.events import RuleEvent
from timeline_detection.index import RuleIndex
from timeline_detection.muting import Mutes
from timeline_detection.packs import pack_rules
from timeline_search.matcher import Test
from timeline_search.scope import MILLISECOND, Reader, Scope, Unaffordable, reader

T = TypeVar("T")

_ON_THE_LOOP = 2 * MILLISECOND
"""An event that takes more work than this is judged again in a thread, while the event loop serves others.

Another tenant's alert takes many turns of the loop, and may wait this long for each.
"""
_loop_scope = partial(Scope, left=_ON_THE_LOOP)
_FOR_ONE_RULE = 300 * MILLISECOND
"""The most that one test may take of its allowance, so that a costly rule leaves some for the others."""
_ALLOWANCES = {"shipped": 600, "own": 400, "index": 100, "mutes": 100}
"""The milliseconds of work on one event, which together stay well under the 2 s within which an alert should come."""
_AT_LEAST = MILLISECOND // 25
"""What each test gets when others have used their allowance up. It is enough to compare a few plain values."""
_BETWEEN_PAUSES, _PAUSE_SECONDS = MILLISECOND // 4, 0.00001
"""A thread sleeps after this much work, just long enough for the event loop to take Python's lock."""
_READS_OF_A_GROUP = 4
"""How often a detector may read the values that it groups by, for one hit."""


class Met(msgspec.Struct, gc=False):
    """A detector whose condition an event meets, or may meet."""

    detector: Detector
    mute_id: str | None
    is_certain: bool
    """False if the event could not be judged."""


class _Entry(msgspec.Struct):
    detector: Detector
    test: Test | None
    """What an event must still pass once the index has offered it. None if the index has tested everything."""
    allowance: str
    trusts_expressions: bool
    mutes: Mutes | None
    """None if its rule has no mute."""


class _ThreadScope(Scope):
    """A scope that often hands Python's lock to the event loop, which else waits 5 ms for it after each system call."""

    _since_pause = 0.0

    def spend(self, work: float) -> None:
        super().spend(work)
        self._since_pause += work
        if self._since_pause > _BETWEEN_PAUSES:
            self._since_pause = 0
            time.sleep(_PAUSE_SECONDS)


class _Budget:
    """The work that is left for one event, in each allowance."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._left: dict[str, float] = {name: most * MILLISECOND for name, most in _ALLOWANCES.items()}

    def run(self, allowance: str, work: Callable[[Scope], T]) -> T | None:
        """Do some work, or give None if it cannot be afforded."""
        self._scope.left = granted = max(min(self._left[allowance], _FOR_ONE_RULE), _AT_LEAST)
        try:
            return work(self._scope)
        except Unaffordable:
            return None
        finally:
            self._left[allowance] -= granted - self._scope.left


class Sifter:
    """Finds the detectors that an event meets, and the mutes that hold them back."""

    def __init__(self, detectors: Sequence[Detector], mutes: Mutes | None) -> None:
        self._index = RuleIndex([detector.condition for detector in detectors])
        shipped = {rule.yaml for rule in pack_rules()}
        self._entries = [
            _Entry(
                detector,
                _with_groups(rest, list(map(reader, detector.grouped_by))),
                "shipped" if _came_with_timeline(detector.rule) else "own",
                detector.rule.params.get("yaml") in shipped and "unless" not in detector.rule.params,
                mutes if mutes and mutes.has_any(detector.rule.id) else None,
            )
            for detector, rest in zip(detectors, self._index.rests, strict=True)
        ]

    def sift_quickly(self, event: RuleEvent) -> list[Met] | None:
        """Return them in the detectors' order, or None if that is too much work for the event loop."""
        try:
            scope = Scope(event, _ON_THE_LOOP)
            return self._test(event, self._index.table(event, _loop_scope).candidates(scope), scope, None)
        except Unaffordable:
            return None

    def sift_within_allowances(self, event: RuleEvent) -> list[Met]:
        """Return them in the detectors' order, with those that could not judge the event. Call this in a thread."""
        table, scope = self._index.table(event, _ThreadScope), _ThreadScope(event)
        budget = _Budget(scope)
        numbers = budget.run("index", table.candidates)
        return self._test(event, table.members if numbers is None else numbers, scope, budget)

    def _test(self, event: RuleEvent, numbers: list[int], scope: Scope, budget: _Budget | None) -> list[Met]:
        """Test these candidates. Without a budget they share the scope's work, and raise `Unaffordable` at its end."""
        found = []
        for number in numbers:
            entry = self._entries[number]
            verdict: bool | None = True
            if test := entry.test:
                scope.trusts_expressions = entry.trusts_expressions
                verdict = budget.run(entry.allowance, test) if budget else test(scope)
                if verdict is False:
                    continue
            mute_id = None
            if entry.mutes:  # A mute that cannot be afforded holds nothing back.
                scope.trusts_expressions = False
                passes = partial(budget.run, "mutes") if budget else lambda search: search(scope)
                mute_id = entry.mutes.covering(entry.detector.rule.id, event, passes)
            found.append(Met(entry.detector, mute_id, verdict is not None))
        return found


def _came_with_timeline(rule: Rule) -> bool:
    """Say whether it is a pack's rule or a default one, which has been there since 1970."""
    return rule.pack is not None or rule.created_at.year == 1970


def _with_groups(rest: Test | None, groups: list[Reader]) -> Test | None:
    """Make a match pay for the reading that its detector does afterwards."""
    if not groups:
        return rest

    def matches(scope: Scope) -> bool:
        if rest and not rest(scope):
            return False
        for read in groups:
            scope.spend(_READS_OF_A_GROUP * read(scope).work)
        return True

    return matches
