"""What a rule has found: the start of an alert, or more for one."""

from dataclasses import dataclass, field
from typing import Any

from timeline_anomaly.rules.bursts import Mark
from timeline_contracts.anomaly.alerts import FoldedSubject, Guidance, StoredAlert
from timeline_contracts.anomaly.events import Pointer, RuleEvent, to_time
from timeline_contracts.anomaly.rules import Rule
from timeline_contracts.times import now


@dataclass
class Finding:
    rule: Rule
    guidance: Guidance
    trigger: RuleEvent
    sentence: str
    group_by: list[str]
    details: dict[str, Any]
    first: int
    last: int
    count: int = 0
    events: list[Pointer] = field(default_factory=list)
    beyond: int = 0
    """Chains that `max_chains` left without an alert of their own."""
    traits: set[int] = field(default_factory=set)
    """Fingerprints of its events' actions and resources."""
    subjects: list[FoldedSubject] = field(default_factory=list)
    """Those that join a folded alert by it."""
    is_news: bool = False
    """Someone who has acknowledged the alert without seeing this would want to hear of it."""

    def add(self, mark: Mark) -> None:
        self.first, self.last, self.count = min(self.first, mark.time), max(self.last, mark.time), self.count + 1
        self.traits.update(mark.traits)
        self.name(mark)

    def name(self, mark: Mark) -> None:
        """Point to an event without counting it."""
        if len(self.events) < self.rule.params["max_affected_events"]:
            self.events.append((mark.time, mark.sequence))

    def merge(self, later: "Finding") -> None:
        self.first, self.last = min(self.first, later.first), max(self.last, later.last)
        self.count += later.count
        self.beyond += later.beyond
        self.events += later.events[: self.rule.params["max_affected_events"] - len(self.events)]
        self.subjects += later.subjects
        self.is_news |= later.is_news

    def opened(self, alert_id: str, late: int) -> StoredAlert:
        """Make a new alert. It is historical if its event arrived more than `late` after its time."""
        rule, trigger = self.rule, self.trigger
        alert = StoredAlert(
            **dict(self.guidance),
            id=alert_id,
            rule_id=rule.id or None,
            rule_name=rule.name,
            rule_kind=rule.rule_kind,
            severity=rule.severity,
            detected_at=to_time(trigger.time),
            raised_at=now(),
            first_seen_at=to_time(self.first),
            last_seen_at=to_time(self.last),
            historical=trigger.received - trigger.time > late,
            details=self.details,
            sentence=self.sentence,
            trigger=trigger.sequence,
            group_by=self.group_by,
        )
        return self.extending(alert)

    def extending(self, alert: StoredAlert) -> StoredAlert:
        beyond = self.beyond + alert.details.get("chains_omitted", 0)
        changes = {
            "first_seen_at": min(alert.first_seen_at, to_time(self.first)),
            "last_seen_at": max(alert.last_seen_at, to_time(self.last)),
            "event_count": alert.event_count + self.count,
            "events": (alert.events + self.events)[: self.rule.params["max_affected_events"]],
            "details": alert.details | ({"chains_omitted": beyond} if beyond else {}),
            "folded": alert.folded + self.subjects,
        }
        return alert.model_copy(update=changes)


Findings = dict[str, Finding]
"""By the id of their burst, as a detector gives them, or of their alert, as the engine does."""
