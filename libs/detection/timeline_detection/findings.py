"""What a rule has found: the start of an alert, or more for one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from timeline_contracts.anomaly.alerts import AlertStatus, FoldedSubject, Guidance, Party, Pointer, StoredAlert
from timeline_contracts.anomaly.rules import Rule
from timeline_contracts.times import now
from timeline_detection.bursts import Mark, Marks
from timeline_detection.events import RuleEvent, pointed_at, to_time
from timeline_detection.state import Subject

_NAMED_SINCE = 20
"""An acknowledged alert names this many of the latest events that have joined it since, enough to show what goes on."""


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
    subject: Subject | None = None
    """Names the state that all bursts of its rule and its group share. None if the rule has no groups."""
    count: int = 0
    events: list[Pointer] = field(default_factory=list)
    context: Marks = field(default_factory=list)
    """Earlier events that explain it. An alert that it opens names them without counting them."""
    beyond: int = 0
    """Chains that `max_chains` left without an alert of their own."""
    traits: set[int] = field(default_factory=set)
    """Fingerprints of its events' actions and resources."""

    # The router fills in the rest.
    subjects: list[FoldedSubject] = field(default_factory=list)
    """The subjects that this finding adds to a folded alert."""
    parties: list[Party] = field(default_factory=list)
    """All the parties of its alert, including those that the alert had before."""
    import_name: str | None = None
    catching_up: bool = False
    follows: str | None = None
    continues: str | None = None
    stored_status: AlertStatus | None = None
    """The status that its alert had in the store when it was routed. None if the alert is new."""

    def add(self, mark: Mark) -> None:
        self.first, self.last, self.count = min(self.first, mark.time), max(self.last, mark.time), self.count + 1
        self.traits.update(mark.traits)
        self.events.append((mark.time, mark.sequence))

    def name_context(self) -> None:
        self.events += [(mark.time, mark.sequence) for mark in self.context]
        self.first = min([self.first, *(mark.time for mark in self.context)])

    def merge(self, later: "Finding") -> None:
        self.first, self.last = min(self.first, later.first), max(self.last, later.last)
        self.count += later.count
        self.beyond += later.beyond
        self.events += later.events
        self.subjects += later.subjects

    def opened(self, alert_id: str) -> StoredAlert:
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
            historical=self.import_name is not None,
            import_name=self.import_name,
            catching_up=self.catching_up,
            follows=self.follows,
            continues=self.continues,
            details=self.details,
            sentence=self.sentence,
            trigger=trigger.sequence,
            group_by=self.group_by,
        )
        return self.extending(alert)

    def extending(self, alert: StoredAlert) -> StoredAlert:
        beyond = self.beyond + alert.details.get("chains_omitted", 0)
        room = max(self.rule.params["max_affected_events"] - len(alert.events), 0)
        changes = {
            "first_seen_at": min(alert.first_seen_at, to_time(self.first)),
            "last_seen_at": max(alert.last_seen_at, to_time(self.last)),
            "event_count": alert.event_count + self.count,
            "events": alert.events + self.events[:room],
            "details": alert.details | ({"chains_omitted": beyond} if beyond else {}),
            "folded": alert.folded + self.subjects,
            "parties": self.parties,
        }
        if alert.acknowledged:
            changes["events_since_acknowledged"] = alert.events_since_acknowledged + self.count
            changes["since"] = (alert.since + self.events)[-_NAMED_SINCE:]
        return alert.model_copy(update=changes)


Findings = dict[str, Finding]
"""Findings by id. A detector files them under the id of their burst, and the engine under that of their alert."""


_MAX_PARTIES = 500
"""An alert keeps this many pairs of actor and address, which bounds its size.

Past that it still takes a pair with a new actor or a new address, until it has this many of those too.
"""


class Parties:
    """Who an alert's events are by, and where they are from: pairs of actor and address, each with its count.

    An alert stores no actor or address, because an erasure must reach those. For each pair it points to one event.
    """

    def __init__(self, stored: Iterable[Party], log: Mapping[int, RuleEvent]) -> None:
        self._pairs: dict[tuple[str | None, str | None], Party] = {}
        self._actors: set[str | None] = set()
        self._addresses: set[str | None] = set()
        for party in stored:
            for event in pointed_at(log, [(party.time, party.sequence)]):
                self.add(event, party.events)

    def add(self, event: RuleEvent, count: int = 1) -> None:
        """Count an event. A pair points to its last event, which is the last to be purged."""
        pair = actor, address = event.actor_id, event.address
        if known := self._pairs.get(pair):
            count += known.events
        elif not (
            len(self._pairs) < _MAX_PARTIES
            or (actor not in self._actors and len(self._actors) < _MAX_PARTIES)
            or (address not in self._addresses and len(self._addresses) < _MAX_PARTIES)
        ):
            return
        self._pairs[pair] = Party(event.time, event.sequence, count)
        self._actors.add(actor)
        self._addresses.add(address)

    def include(self, event: RuleEvent) -> bool:
        """Say whether the alert has had this actor from this address. What an event lacks is nothing new."""
        if event.address is None:
            return event.actor_id is None or event.actor_id in self._actors
        if event.actor_id is None:
            return event.address in self._addresses
        return (event.actor_id, event.address) in self._pairs

    def listed(self) -> list[Party]:
        return list(self._pairs.values())
