"""The alert about events that were too costly for a rule to judge, so that padding an event hides nothing."""

from collections.abc import Sequence

from timeline_contracts.anomaly.alerts import EVENTS_UNJUDGED, Guidance
from timeline_contracts.anomaly.rules import derived_id
from timeline_contracts.names import SEVERITIES
from timeline_detection.detector import Detector, Hit
from timeline_detection.events import RuleEvent
from timeline_detection.state import RuleState
from timeline_detection.wording import counted

_NAMED_RULES = 20
"""An alert's details name at most this many of the rules, which keeps it small for a tenant with thousands."""


class Unjudged(Detector):
    """Stands in for the detectors that could not judge one event. Its alert is as severe as theirs might have been."""

    guidance = Guidance(
        rule_description="An event was too large or too intricate for a rule to judge within its allowance of work.",
        next_steps=(
            "Read the events, since padding may be meant to hide what they do. If they are ordinary, make the rule "
            "cheaper: test a plain value first, and use contains or shorter regular expressions."
        ),
    )

    def __init__(self, detectors: Sequence[Detector]) -> None:
        self._gravest = max(detectors, key=lambda detector: SEVERITIES.index(detector.rule.severity))
        rule = self._gravest.rule
        self._names = list({one.rule.id: one.rule.name or one.rule.id for one in [self._gravest, *detectors]}.values())
        own = {
            "id": "",  # It is no rule of the tenant's, and cannot be switched off.
            "rule_kind": EVENTS_UNJUDGED,
            "name": "Events could not be judged",
            "severity": "warning" if rule.severity == "info" else rule.severity,
            "params": {"max_affected_events": 100},
            "params_hash": rule.id,
        }
        super().__init__(rule.model_copy(update=own))

    def hit(self, event: RuleEvent, state: RuleState) -> Hit:
        first, others = self._names[0].replace("{", "{{").replace("}", "}}"), len(self._names) - 1
        rules = f"the rule “{first}”" + (f" and {counted(others, 'other')}" if others else "")
        sentence = f"{{count}} event{{s}}{{span}} ({{what}}) would take too much work for {rules} to judge."
        details = {"rule_id": self._gravest.rule.id, "rules": self._names[:_NAMED_RULES]}
        return Hit(event, {}, sentence, details)

    def burst_id(self, event: RuleEvent, *more: int) -> str:
        return derived_id(EVENTS_UNJUDGED, self._gravest.burst_id(event))
