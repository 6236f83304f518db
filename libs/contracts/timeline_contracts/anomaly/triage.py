"""What people do with alerts: changes of status, assignee and verdict, notes, and the counts of all that."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from timeline_contracts.anomaly.alerts import Alert, AlertStatus, AlertVerdict
from timeline_contracts.wire import WITHOUT_CONTROLS, Time, Wire

MAX_NOTES, MAX_AT_ONCE = 100, 500
NoteText = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000)]
Assignee = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=256, pattern=WITHOUT_CONTROLS)
]


class AlertChange(Wire):
    """A change of an alert. What is left out stays as it is, and null clears an assignee or a verdict."""

    status: AlertStatus | None = None
    assignee: Assignee | None = None
    verdict: AlertVerdict | None = None
    note: NoteText | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.status or self.note or self.model_fields_set & {"assignee", "verdict"}):
            raise ValueError("give at least one of status, assignee, verdict and note")
        return self


class TriageValues(Wire):
    """Some of what people set of an alert. A field that is left out says nothing, and null says that it is not set."""

    status: AlertStatus | None = None
    assignee: str | None = None
    verdict: AlertVerdict | None = None


class BulkChange(AlertChange):
    ids: Annotated[list[str], Field(min_length=1, max_length=MAX_AT_ONCE)]
    expected: dict[str, TriageValues] = {}
    """By an alert's id, what the sender last saw. A change that would overwrite anything else is refused with 412."""

    @model_validator(mode="after")
    def _expects_its_own(self) -> Self:
        if not self.expected.keys() <= set(self.ids):
            raise ValueError("expected names an alert that is not among the ids")
        return self


class Overwritten(Wire):
    """A value of an alert that a change replaces with another."""

    id: str
    field: Literal["status", "assignee", "verdict"]
    value: str | None


class ChangedAlerts(Wire):
    items: list[Alert]
    replaced: list[Overwritten] = []
    """What somebody had set before, and this change has replaced."""


class NewNote(Wire):
    text: NoteText


class AlertCounts(Wire):
    alerts: int = 0
    open: int = 0
    acknowledged: int = 0
    resolved: int = 0
    true_positives: int = 0
    false_positives: int = 0
    benign: int = 0


class RuleCounts(AlertCounts):
    rule_id: str | None
    """Null for the alerts that no rule raises, such as those about the log's integrity."""
    rule_name: str | None = None
    """Null if the rule has none, or is deleted."""
    rule_kind: str
    last_detected_at: Time | None = None
    muted_matches: int = 0


class AlertSummary(Wire):
    total: AlertCounts
    rules: list[RuleCounts]
    """The rules that have alerts or muted matches, those with the most alerts first."""
