"""Advancing the baselines by one event."""

import hashlib
from functools import lru_cache

from timeline_contracts.anomaly.baselines import DAYS as DAYS
from timeline_contracts.anomaly.baselines import MAX_VALUES as MAX_VALUES
from timeline_contracts.anomaly.baselines import SLOT as SLOT
from timeline_contracts.anomaly.baselines import WARM_SAMPLES as WARM_SAMPLES
from timeline_contracts.anomaly.baselines import ActorDay as ActorDay
from timeline_contracts.anomaly.baselines import Day as Day
from timeline_contracts.anomaly.baselines import Group as Group
from timeline_contracts.anomaly.baselines import GroupDay as GroupDay
from timeline_contracts.anomaly.baselines import Sightings as Sightings
from timeline_contracts.anomaly.baselines import TenantDay as TenantDay
from timeline_contracts.anomaly.baselines import hourly_samples as hourly_samples
from timeline_contracts.anomaly.baselines import nearest_rank as nearest_rank
from timeline_contracts.anomaly.baselines import sighted as sighted
from timeline_contracts.anomaly.baselines import window as window
from timeline_detection.conditions import FAILED_LOGIN
from timeline_detection.events import DAY, HOUR, RuleEvent
from timeline_detection.index import by_kind
from timeline_detection.state import TENANT, RuleState, Subject, of_actor

_is_failed_login = by_kind(FAILED_LOGIN)


@lru_cache(maxsize=16_384)
def _digest(value: str) -> bytes:
    return hashlib.blake2b(value.encode(), digest_size=8).digest()


def digest(value: str) -> bytes:
    return _digest(value[:1000])


def advance(state: RuleState, event: RuleEvent, group_limit: int) -> bool:
    """Count an event in the baselines within seven days of it, which are loaded. False if the limit left it out."""
    day, hour = divmod(event.time // HOUR, 24)
    tenant = _tenant_day(state, day)
    _count(state, TENANT, tenant, event.time)
    if event.actor_id is None:
        return True
    subject, group = of_actor(event.actor_id), (event.action, event.resource_type)
    days = state.of[subject]
    record: ActorDay = days.get(day) or ActorDay()
    facts = record.groups.get(group)
    if facts is None and _admit(state, days, group, day, group_limit):
        facts = record.groups[group] = GroupDay(event.time)
    if facts is None:
        tenant.omitted += 1
        if not window(days, event.time):
            return False
        record.lacks_groups = record.lacks_addresses = True
    else:
        facts.first = min(facts.first, event.time)
        facts.hours[hour] = facts.hours.get(hour, 0) + 1
        theirs = not _is_failed_login(event.module, event.action, event.outcome)
        if theirs and event.address and not _sight(facts.addresses, event.address, event):
            record.lacks_addresses = True
        if theirs and event.agent:
            _sight(facts.agents, event.agent, event)
    _count(state, subject, record, event.time)
    days[day] = record
    state.changed.add((subject, day))
    return facts is not None


def forget_identity(state: RuleState, event: RuleEvent) -> None:
    """Forget the addresses and user agents of this event's actor, on its day."""
    subject, day = of_actor(event.actor_id or ""), event.time // DAY
    if record := state.of[subject].get(day):
        record.forget_identity()
        state.changed.add((subject, day))


def _tenant_day(state: RuleState, day: int) -> TenantDay:
    days: dict[int, TenantDay] = state.of[TENANT]
    state.changed.add((TENANT, day))
    return days.get(day) or days.setdefault(day, TenantDay())


def _count(state: RuleState, subject: Subject, record: Day, time: int) -> None:
    if (summary := state.summaries.get(subject)) and time // HOUR < summary.end_hour:
        del state.summaries[subject]
    record.hours[time // HOUR % 24] += 1
    slot = time % DAY // SLOT
    record.slots[slot] = record.slots.get(slot, 0) + 1


def _admit(state: RuleState, days: dict[int, ActorDay], group: Group, day: int, limit: int) -> bool:
    """A group counts towards the limit on each day whose week has it."""

    def nearest(step: int) -> int | None:
        for other in range(day + step, day + step * (DAYS + 1), step):
            if other in days and group in days[other].groups:
                return other
        return None

    before, after = nearest(-1), nearest(1)
    if before is None and _tenant_day(state, day).groups >= limit:
        return False
    for other in range(day if before is None else before + DAYS + 1, day + DAYS + 1 if after is None else after):
        _tenant_day(state, other).groups += 1
    return True


def _sight(sightings: Sightings, value: str, event: RuleEvent) -> bool:
    known = sightings.get(key := digest(value))
    if known is None and len(sightings) >= MAX_VALUES:
        return False
    if known is None or event.time < known[0]:
        sightings[key] = event.time, event.sequence
    return True
