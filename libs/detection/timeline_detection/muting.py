"""Which mute, if any, holds back a rule's match. It goes by the event alone, and never by the clock."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from timeline_contracts.anomaly.mutes import StoredMute
from timeline_contracts.errors import Refusal
from timeline_contracts.limits import Limits
from timeline_detection.events import HEADERS, Reading, RuleEvent, to_micros
from timeline_search.matcher import Test, compile_test, needs
from timeline_search.parser import parse
from timeline_search.tree import EVERYTHING


class _Compiled(NamedTuple):
    id: str
    until: int
    matches: Test


class Mutes:
    """The mutes of one rulebook. `reading` says what their searches need of an event."""

    def __init__(self, mutes: Iterable[StoredMute], limits: Limits) -> None:
        self._by_rule: defaultdict[str, list[_Compiled]] = defaultdict(list)
        self.reading = HEADERS
        for mute in mutes:
            if mute.ended_at:
                continue
            try:
                predicate = parse(mute.search, limits, exact=True).predicate if mute.search else EVERYTHING
            except Refusal:
                continue  # A limit has changed since, and its search no longer parses. Alerting is the safe side.
            self._by_rule[mute.rule_id].append(_Compiled(mute.id, to_micros(mute.until), compile_test(predicate)))
            self.reading = Reading.union([self.reading, Reading.of(needs(predicate))])

    def has_any(self, rule_id: str) -> bool:
        return rule_id in self._by_rule

    def covering(self, rule_id: str, event: RuleEvent, passes: Callable[[Test], bool | None]) -> str | None:
        """Return the id of the rule's oldest mute that covers this event. `passes` applies a search to the event."""
        for mute in self._by_rule.get(rule_id, ()):
            if event.received < mute.until and passes(mute.matches):
                return mute.id
        return None
