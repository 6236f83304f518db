"""Mutes. For a time, a rule raises nothing for the events that match a search, and counts them instead."""

from typing import Annotated

from pydantic import StringConstraints

from timeline_contracts.anomaly.triage import NoteText
from timeline_contracts.answers import DamagedEntry, Page, PurgedEvent, StoredEvent
from timeline_contracts.wire import EndTime, Text, Time, Wire

MAX_DAYS, MAX_ACTIVE = 366, 500
KEPT_DAYS = 90
"""A mute that is over, and its matches, can be seen for at least so long."""


class MuteRequest(Wire):
    rule_id: Text
    search: Annotated[str, StringConstraints(strip_whitespace=True)] | None = None
    """Without one, the whole rule is muted."""
    until: EndTime
    """It covers the events that are received before this time, which is at most 366 days ahead."""
    reason: NoteText | None = None


class MutePreview(Wire):
    """What a mute would have held back, of the events behind its rule's latest alerts."""

    examined_alerts: int
    examined_events: int
    matched_alerts: int
    matched_events: int
    actors: list[str]
    """Those of the events that match, the most frequent first."""
    addresses: list[str]
    actions: list[str]


class StoredMute(Wire):
    id: str
    rule_id: str
    search: str | None
    until: Time
    created_at: Time
    created_by: str | None
    applies_from: int
    """The first sequence that it covers."""
    ended_at: Time | None = None
    ended_by: str | None = None
    """These two are set if somebody ended it early."""


class Mute(StoredMute):
    rule_name: str | None
    """Null if the rule has none, or is deleted."""
    rule_kind: str | None = None
    """Null if the rule is deleted."""
    reason: str | None
    """It is read from the mute's record, where an erasure reaches it."""
    active: bool
    match_count: int


class MutedMatches(Page[StoredEvent | PurgedEvent | DamagedEntry]):
    total_count: int
