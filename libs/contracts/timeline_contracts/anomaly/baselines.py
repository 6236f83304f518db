"""What actors usually do: a record for each day of event time, and the rollup of seven days of them."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal

import msgspec

from timeline_contracts.anomaly.events import DAY, HOUR, Pointer
from timeline_contracts.answers import Page
from timeline_contracts.wire import Time, Wire

DAYS = 7
MAX_VALUES = 50
WARM_SAMPLES = 20
SLOT = HOUR // 12

BaselineState = Literal["complete", "degraded_distinct_group_limit"]
Group = tuple[str, str | None]
"""An action and a resource type."""
Sightings = dict[bytes, tuple[int, int]]
"""The time and the sequence of the earliest event with a value, by its digest. The value stays in the log alone."""


class GroupDay(msgspec.Struct, array_like=True):
    first: int
    hours: dict[int, int] = {}
    addresses: Sightings = {}
    agents: Sightings = {}


class Day(msgspec.Struct, array_like=True):
    hours: list[int] = msgspec.field(default_factory=lambda: [0] * 24)
    slots: dict[int, int] = {}
    """Counts for each five minutes, so that a burst is found across an hour's boundary."""


class ActorDay(Day):
    groups: dict[Group, GroupDay] = {}
    lacks_addresses: bool = False
    lacks_groups: bool = False
    """Some were left out or erased, so that none is certainly new."""

    def forget_identity(self) -> None:
        """Drop the day's addresses and user agents, for an erasure."""
        self.lacks_addresses = True
        for facts in self.groups.values():
            facts.addresses, facts.agents = {}, {}


class TenantDay(Day):
    groups: int = 0
    """Those seen on this day or in the seven before."""
    omitted: int = 0


class Baseline(Wire):
    actor_id: str
    action: str
    resource_type: str | None
    metric: Literal["hourly_event_count"] = "hourly_event_count"
    sample_count: int
    """The hours with an event."""
    warm: bool
    p50: int
    p95: int
    p99: int
    ip_addresses: list[str]
    user_agents: list[str]
    last_updated: Time


class Baselines(Page[Baseline]):
    window_end: Time
    state: BaselineState
    groups: int
    group_limit: int
    omitted_events: int


def nearest_rank(ordered: Sequence[int], percent: int) -> int:
    return ordered[math.ceil(len(ordered) * percent / 100) - 1]


def window(days: Mapping[int, ActorDay], time: int) -> list[tuple[int, ActorDay]]:
    """The day of this time and the seven before, newest first, as far as they have events."""
    today = time // DAY
    return [(day, days[day]) for day in range(today, today - DAYS - 1, -1) if day in days]


def hourly_samples(days: Mapping[int, ActorDay], time: int) -> dict[Group, list[int]]:
    """Each group's counts in its active hours, of the 168 before the hour of this time."""
    samples: defaultdict[Group, list[int]] = defaultdict(list)
    end = time // HOUR
    for day, record in window(days, time):
        low, high = end - DAYS * 24 - day * 24, end - day * 24
        for group, facts in record.groups.items():
            samples[group] += [count for hour, count in facts.hours.items() if low <= hour < high]
    return {group: counts for group, counts in samples.items() if counts}


def sighted(
    days: Mapping[int, ActorDay], time: int, group: Group, kind: Literal["addresses", "agents"]
) -> list[Pointer]:
    """An event for each of the first fifty values that the group had before this time."""
    first: Sightings = {}
    for _, record in window(days, time):
        if facts := record.groups.get(group):
            first |= {digest: at for digest, at in getattr(facts, kind).items() if at[0] < time}
    return sorted(first.values())[:MAX_VALUES]
