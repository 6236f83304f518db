"""What the delivery loop hands to an adapter, and what an adapter answers."""

from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, NamedTuple

from timeline_connectors.aws.credentials import BucketCredentials
from timeline_connectors.failures import Failure
from timeline_connectors.outbound import Outbound
from timeline_contracts.anomaly.alerts import Alert
from timeline_contracts.connectors.destinations import DestinationDefinition
from timeline_runtime.settings import Settings
from timeline_store.anomaly.alert_feed import Happening


class Target(NamedTuple):
    """One destination with its secret opened, and the means to reach it."""

    tenant: str
    id: str
    definition: DestinationDefinition
    secret: dict[str, Any]
    outbound: Outbound
    credentials: BucketCredentials
    settings: Settings

    @property
    def config(self) -> dict[str, Any]:
        return self.definition.config


class Event(NamedTuple):
    view: dict[str, Any]
    """The event as the API shows it. `details` and `diff` are raw JSON."""
    json: bytes


class Notice(NamedTuple):
    alert: Alert
    change: Happening


class Historical(NamedTuple):
    """The raising of a historical alert that is severe enough for the destination."""

    sequence: int
    import_name: str
    severity: str


@dataclass
class Batch:
    """One message: what a destination wants of the span from `first` to `last`."""

    first: int
    last: int
    id: str = ""
    """It is the same on every try."""
    sequences: list[int] = field(default_factory=list)
    """Those that are sent."""
    unsendable: dict[str, list[int]] = field(default_factory=dict)
    """Those that cannot be sent, by the reason."""
    events: list[Event] = field(default_factory=list)
    checkpoint: str | None = None
    """A signed head that covers the events."""
    notices: list[Notice] = field(default_factory=list)
    """One alert; or, in a digest, the most severe few."""
    severities: Counter[str] = field(default_factory=Counter)
    """How many alerts it stands for."""
    historical: list[Historical] = field(default_factory=list)
    """Those in the span, whether they are sent or withheld."""
    withheld: Counter[str] = field(default_factory=Counter)
    """If it is an import's notice, the alerts that were not sent, by severity. It then has no `notices`."""
    recipient: str | None = None
    """If a mail is for only one of the destination's recipients, that one."""

    def fingerprint(self) -> str:
        """Tell it from another message of the same span, which a database that was restored from a backup can make."""
        ids = [*(event.view["id"] for event in self.events), *(notice.alert.id for notice in self.notices)]
        return sha256("\n".join(ids).encode()).hexdigest()[:8]


class Rejected(Failure):
    """The receiver will not take this content, however often it is sent.

    With `index`, it has taken the items before that one, and refuses that one alone.
    """

    def __init__(self, message: str, *, reply: bytes | str = "", index: int | None = None) -> None:
        super().__init__(message, reply=reply)
        self.index = index


class PartlyTaken(Failure):
    """The message must not be sent again, although `dropped` of its items did not arrive, or not for everybody.

    `deferred` has the recipients of a mail for whom it is to be tried again, each with the reason.
    """

    def __init__(
        self, message: str, dropped: int, *, reply: str = "", deferred: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message, reply=reply)
        self.dropped, self.deferred = dropped, deferred or {}


class Adapter(NamedTuple):
    """What is particular to one kind of destination. Both functions raise `Failure` unless they succeed."""

    send: Callable[[Target, Batch], Awaitable[None]]
    """An adapter of events must take an empty batch, by which the loop tells a bad event from a bad destination."""
    test: Callable[[Target], Awaitable[None]]
    most_events: int = 1000
    most_bytes: int = 900_000
    """Of the events' JSON. A larger event travels alone."""
    most_event_bytes: int | None = None
    """A larger event is passed over, because the receiver would cut it in silence."""
    for_people: bool = False
    """It leaves out alerts that somebody has taken up already, and sends nothing only to see whether that works."""
    digests: bool = False
    """It makes a flood of alerts into one message."""
    follows_status: bool = False
    """It also hears when an alert is acknowledged or resolved."""
