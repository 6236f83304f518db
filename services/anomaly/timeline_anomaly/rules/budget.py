"""Finding the rules that one event meets, with a bound on the work, so that no tenant delays another's alerts.

Work is counted as `search.scope` counts it, so the same chain gives the same alerts. A rule that runs out of it has no
verdict on that one event, which is reported. It is never switched off for that, or padding one event would blind it.
The rules that Timeline comes with have their own allowance, which a tenant's costly rule cannot use up.
"""

import asyncio
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from timeline_contracts.anomaly.rules import Rule
from timeline_detection.detector import Detector
from timeline_detection.events import RuleEvent
from timeline_detection.index import RuleIndex
from timeline_detection.muting import Mutes
from timeline_detection.packs import pack_rules
from timeline_search.matcher import Test
from timeline_search.scope import MILLISECOND, Reader, Scope, Unaffordable

T = TypeVar("T")

_ON_THE_LOOP = 2 * MILLISECOND
"""An event that takes more work than this is judged again in a thread, while the event loop serves others.

Another tenant's alert takes many turns of the loop, and may wait this long for each.
"""
_loop_scope = partial(Scope, left=_ON_THE_LOOP)
_FOR_ONE_RULE = 300 * MILLISECOND
_ALLOWANCES = {"shipped": 600, "own": 400, "index": 100, "mutes": 100}
"""The milliseconds of work on one event, which together stay well under the 2 s within which an alert should come."""
_AT_LEAST = MILLISECOND // 25
"""What each test gets when others have used their allowance up. It is enough to compare a few plain values."""
_BETWEEN_PAUSES, _PAUSE_SECONDS = MILLISECOND // 4, 0.00001
_READS_OF_A_GROUP = 4
"""How often a detector may read the values that it groups by, for one hit."""


class Met(NamedTuple):
    """A detector whose condition an event meets, or may meet."""

    detector: Detector
    mute_id: str | None
    is_certain: bool
    """False if the event could not be judged."""


class _Entry(NamedTuple):
    detector: Detector
    test: Test | None
    allowance: str
    trusts_expressions: bool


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
        self._index, self._mutes = RuleIndex([detector.condition for detector in detectors]), mutes
        shipped = {rule.yaml for rule in pack_rules()}
        self._entries = [
            _Entry(
                detector,
                _with_groups(rest, list(map(Reader, detector.grouped_by))),
                "shipped" if _came_with_timeline(detector.rule) else "own",
                detector.rule.params.get("yaml") in shipped and "unless" not in detector.rule.params,
            )
            for detector, rest in zip(detectors, self._index.rests, strict=True)
        ]

    async def sift(self, event: RuleEvent) -> list[Met]:
        """Return them in the detectors' order."""
        try:
            table = self._index.table(event, _loop_scope)
            scope = Scope(event, _ON_THE_LOOP)
            return self._test(event, table.candidates(scope), scope, lambda _, test: test(scope))
        except Unaffordable:
            return await asyncio.to_thread(self._sift_within_allowances, event)

    def _sift_within_allowances(self, event: RuleEvent) -> list[Met]:
        table, scope = self._index.table(event, _ThreadScope), _ThreadScope(event)
        run = _Budget(scope).run
        numbers = run("index", table.candidates)
        return self._test(event, table.members if numbers is None else numbers, scope, run)

    def _test(
        self, event: RuleEvent, numbers: list[int], scope: Scope, run: Callable[[str, Test], bool | None]
    ) -> list[Met]:
        found, passes = [], partial(run, "mutes")
        for number in numbers:
            detector, test, allowance, scope.trusts_expressions = self._entries[number]
            if (verdict := test is None or run(allowance, test)) is not False:
                scope.trusts_expressions = False
                # A mute that cannot be afforded holds nothing back.
                mute_id = self._mutes.covering(detector.rule.id, event, passes) if self._mutes else None
                found.append(Met(detector, mute_id, verdict is not None))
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
