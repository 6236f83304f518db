"""Retention policies, legal holds and erasure."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from timeline_contracts.wire import Editable, EndTime, Sequence, Text, Time, Wire

Days = Annotated[int, Field(ge=1, le=36_500)]
TIMELINE_CLASS = "timeline"
"""Stands for a classification in the policy for causal timeline events."""
STANDARD_DAYS = {"none": 365, "personal": 365, "sensitive": 730, "restricted": 2555}
"""The usual periods. They apply only once somebody chooses them."""


class PolicyRequest(Wire):
    days: Annotated[Days, Field(strict=True)]
    count_from: Literal["received", "event"] = "received"


class Policy(PolicyRequest):
    classification: str
    set_at: Time


class EffectivePolicy(Editable):
    classification: str
    days: int | None
    """Null keeps for ever."""
    count_from: Literal["received", "event"] = "received"
    source: Literal["default", "tenant"] = "default"
    set_at: Time | None = None


class HoldScope(Wire):
    """An event is held if it meets all that are given. With none, everything is."""

    actor_id: Text | None = None
    resource_id: Text | None = None
    correlation_id: Text | None = None
    start_date: Time | None = None
    end_date: EndTime | None = None
    ranges: Annotated[list[tuple[Sequence, Sequence]], Field(min_length=1)] | None = None
    """Pairs of the first and the last sequence."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start_date and self.end_date and self.start_date > self.end_date:
            raise ValueError("startDate is after endDate")
        if any(first > last for first, last in self.ranges or ()):
            raise ValueError("a range ends before it starts")
        return self


class HoldRequest(HoldScope):
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]


class Hold(HoldScope):
    id: str
    created_at: Time
    created_by: str | None = None
    record: int
    """The sequence of its system record, whose note is its reason."""


class Coverage(Wire):
    """How many stored events a hold covers. Zero often means a mistyped id."""

    events: int
    timeline_events: int
    exact: bool
    """False if counting stopped at its limit, so that there are more."""


class HoldView(Hold):
    reason: str | None
    covers: Coverage | None = None
    """What it covers today. It is null in a list as of an earlier time, and if counting took too long."""


class PurgePreview(Wire):
    """What the next retention cycle would purge under a policy."""

    classification: str
    days: int | None
    count_from: Literal["received", "event"]
    next_cycle_at: Time
    cutoff: Time | None
    """Events from before this time have expired by the next cycle."""
    events: int
    """How many would be purged."""
    held: int
    """How many more have expired, and are kept by holds."""
    events_under_current_policy: int
    """How many the next cycle purges if nothing is changed."""


Term = Annotated[str, StringConstraints(strip_whitespace=True, min_length=3, max_length=500)]


class PersonRequest(Wire):
    terms: list[Term] = Field([], max_length=100)
    """Other words or phrases that identify the person. They are not kept once the job has ended."""


ReportFormat = Literal["ndjson", "html"]


class ReportRequest(PersonRequest):
    format: ReportFormat = "ndjson"
    """`html` is a page that the person can read, and `ndjson` the same for a program."""


class EventErasureRequest(Wire):
    reason: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]
    """It goes into the log, so it should not repeat what is being erased."""


class ErasureRequest(PersonRequest):
    entire: bool = False
    """Also purge the entries whose header names the person, as an actor id that is an e-mail address does."""
    include_about: bool = False
    """Also erase the content of the events that `remaining` lists with the reason `about`."""
    resource_types: list[Text] = Field([], max_length=100)
    """More types of resource that are people, beside the usual ones such as `user` and `employee`."""


Reason = Literal[
    "header", "namesake", "about", "same_id", "address", "name_part", "unverified", "setting", "running_job", "arrived"
]
REASONS: dict[Reason, str] = {
    "header": "It is in a header or a system record, and cannot be changed. Audit events can be erased entirely.",
    "namesake": "Another actor has this name, and may be another person.",
    "about": "The event is about the person. Erasing the events about them removes its content.",
    "same_id": "A resource of another type has the person's id. If that type means a person, name it.",
    "address": "It holds an IP address of theirs, which others may share. Give it as a term to erase it.",
    "name_part": "It holds their user name, or something like their name or e-mail. Give it as a term to erase it.",
    "unverified": "It holds a name or e-mail that only a waiting message gave. Give it as a term to erase it.",
    "setting": "It is part of a setting or of its history, which erasure does not change.",
    "running_job": "A job that has not ended holds it. Erase again when that job has ended.",
    "arrived": "It arrived too late for this erasure. Erase again, with the name and e-mail as terms.",
}


class Remaining(Wire):
    """A field that holds something of the person, or may, and that this erasure does not remove."""

    field: str
    count: int
    sequences: list[int]
    """The first twenty. For a field that starts with `timeline.`, they are positions in the causal timeline."""
    ids: list[str] = []
    """The first twenty, for what has no sequence, such as dead letters and rules."""
    reason: Reason = "header"
    detail: str = ""
    """The reason in words, with what can be done."""


class NotSearched(Wire):
    """Something that an erasure could not look for."""

    what: Literal["name", "email", "ipAddress", "mentions"]
    detail: str


class MatchedEntry(Wire):
    """An entry that an erasure is to change. Only whole layers can go, so more may go than matches."""

    sequence: int
    held: bool
    matches: list[str]
    """The fields that hold something of the person."""
    loses: list[str]
    """All the fields that go. `header` among them means that the entry is purged."""


class DeliveredTo(Wire):
    """A destination that was sent data of the person. Erasure does not reach it."""

    id: str
    kind: str
    sends: Literal["events", "alerts"]
    certain: bool
    """False if it was sent only a selection, which may or may not have held the person."""


class Erasure(Wire):
    job_id: str
    dry_run: bool
    complete: bool = False
    """A check after the removal found nothing of the person, nothing is held or damaged, and all was searched."""
    erased: int
    """Entries that lost a layer or were purged, or in a dry run would be."""
    purged: int = 0
    """Of the entries that match, how many go entirely, because their header names the person."""
    held: int
    """Entries that a hold keeps, and the record of a hold whose reason names the person. They go when it ends."""
    remaining: list[Remaining]
    not_searched: list[NotSearched] = []
    identity: int
    content: int
    """Of the entries that match, how many lose each layer."""
    sequences: list[tuple[int, int]]
    """The first hundred ranges of the entries that match."""
    entries: list[MatchedEntry] = []
    """The first hundred entries that are still to be erased: all in a dry run, and afterwards those that are held."""
    damaged: list[int]
    """Entries that fail verification, and are left as evidence."""
    messages: int
    """Dead letters, parked messages and waiting dispositions that were redacted."""
    messages_held: int = 0
    """Those that a hold may cover. They are redacted when it ends."""
    timeline_events: int = 0
    timeline_events_held: int = 0
    timeline_events_damaged: list[str] = []
    """Events of the causal timeline: how many lose their content, how many a hold keeps, and which fail their check."""
    elsewhere: dict[str, int] = {}
    """How many items go in each other place, such as `exports` and `baselines`."""
    destinations: list[DeliveredTo] = []
    """Where copies went, also by destinations that have been removed since. Erase them there."""
