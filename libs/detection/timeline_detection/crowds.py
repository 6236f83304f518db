"""When a burst is one of too many, and so shares an alert that lists them all.

That depends on how late its events came, which is read from their entries and never from the clock.
"""

from collections.abc import Collection
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from timeline_contracts.anomaly.alerts import CATCH_UP, FoldedSubject, Guidance
from timeline_contracts.anomaly.rules import Rule
from timeline_detection.events import DAY, HOUR, MINUTE, RuleEvent, to_time
from timeline_detection.findings import Finding
from timeline_detection.state import Subject

SEPARATE_ALERTS, FOLDING_WINDOW = 5, 4 * HOUR
"""The first five bursts of one rule within four hours of event time have alerts of their own. The rest share one."""
_CATCH_UP_WINDOW = 15 * MINUTE
"""Late bursts are also counted in this span of their time of receipt. A source that is always late seldom fills it."""
_LATE_ALERTS = 20
"""All rules of one severity together open at most this many late alerts in that span. One attack seldom needs more."""
_FOLDED = "The rule also fired for {subjects}, with {count} event{s}{span} ({what})."
_LATE = "In events that came late, the rule fired {times}, for {subjects}: {count} event{s}{span} ({what})."
_LATE_IN_ANY_RULE = "In events that came late, rules fired {times}: {rules}."
_ANY_RULE = {"id": "", "rule_kind": CATCH_UP, "name": "More alerts in late events"}


_OLDEST_LIVE = 30 * DAY
"""An event that comes later than this is history even if its sender does not say so. No outage lasts that long."""


class Arrival(IntEnum):
    """How late an event came. The lowest value among an alert's events counts, so one live event makes it live."""

    ON_TIME = 0
    LATE = 1
    """It alerts like any other, but many of them are summed up."""
    HISTORICAL = 2


def arrival_of(event: RuleEvent, late_after: int) -> Arrival:
    delay = event.received - event.time
    if delay <= late_after:
        return Arrival.ON_TIME
    return Arrival.HISTORICAL if event.history or delay > _OLDEST_LIVE else Arrival.LATE


def import_name(event: RuleEvent) -> str:
    """Name the import of a historical event. Those that nobody declared are one import for each day of receipt."""
    return event.history or f"late:{to_time(event.received):%F}"


class Crowd(NamedTuple):
    """Bursts that are counted together. Past `separate` of them within `window`, the rest share an alert."""

    openings: Subject
    """The state that counts them."""
    time: int
    """The time by which this burst is counted."""
    window: int
    separate: int
    sentence: str

    def part(self, finding: Finding) -> Finding:
        """Return the finding as a part of the shared alert."""
        event, rule = finding.trigger, finding.rule
        subject = FoldedSubject(event.time, event.sequence, finding.group_by)
        if self.sentence == _LATE_IN_ANY_RULE:
            subject = subject._replace(rule=rule.name or rule.rule_kind)
            finding = replace(finding, rule=rule.model_copy(update=_ANY_RULE), guidance=Guidance())
        return replace(
            finding,
            sentence=self.sentence,
            group_by=[],
            details={},
            subjects=[subject],
            catching_up=self.sentence != _FOLDED,
            follows=None,
            continues=None,
        )


def may_fold(rule: Rule, group_by: Collection[str]) -> bool:
    return bool(group_by) and rule.severity != "critical"


def crowds_of_rule(finding: Finding, arrival: Arrival) -> list[Crowd]:
    """List the crowds of its own rule that a burst is counted in, until one of them is too large."""
    rule, event, crowds = finding.rule, finding.trigger, []
    if arrival is Arrival.LATE:
        openings = "late openings", rule.id, rule.params_hash
        crowds.append(Crowd(openings, event.received, _CATCH_UP_WINDOW, SEPARATE_ALERTS, _LATE))
    if may_fold(rule, finding.group_by):
        openings = "historical openings" if arrival is Arrival.HISTORICAL else "openings", rule.id, rule.params_hash
        crowds.append(Crowd(openings, event.time, FOLDING_WINDOW, SEPARATE_ALERTS, _FOLDED))
    return crowds


def crowds_of_all_rules(finding: Finding, arrival: Arrival) -> list[Crowd]:
    """List the crowds across rules that a burst is counted in, when its own rule would open an alert for it.

    Each severity has its own crowd, so that a flood of warnings hides nothing graver.
    """
    if arrival is not Arrival.LATE:
        return []
    openings = "late alerts", finding.rule.severity
    return [Crowd(openings, finding.trigger.received, _CATCH_UP_WINDOW, _LATE_ALERTS, _LATE_IN_ANY_RULE)]
