"""Showing an alert. Names and addresses come from the log each time, so an erasure or a purge reaches them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlencode

from timeline_contracts.anomaly.alerts import Alert, AlertSubject, StoredAlert
from timeline_contracts.filters import EventFilter
from timeline_detection.events import RuleEvent, failed, pointed_at, to_micros, to_time
from timeline_detection.similar import GRANTS, similar_search
from timeline_search.fields import ADDRESS, Field, field_named, header, name_of
from timeline_search.matcher import values_of


class _Phrase(NamedTuple):
    attribute: str
    known: str
    unknown: str


_PHRASES = {
    "actor": _Phrase("actor_id", "by {}", "by an unknown actor"),
    "address": _Phrase("address", "from {}", "from an unknown or erased address"),
    "resource": _Phrase("resource_id", "on {}", "on an unknown resource"),
    "correlation": _Phrase("correlation_id", "in the correlation {}", "without a correlation"),
    "module": _Phrase("module", "in {}", "in an unknown module"),
    "action": _Phrase("action", "with the action {}", "with an unknown action"),
}
_GROUP_NAMES = {ADDRESS if name == "address" else header(phrase.attribute): name for name, phrase in _PHRASES.items()}
_FIELD = "field:"
"""This comes before the name in search of any other field that a Sigma rule groups by."""
_field_named = lru_cache(maxsize=1024)(lambda name: replace(field_named(name), any_case=True))
_NAMED_SUBJECTS = 3
"""A description names this many subjects and counts the rest, so that it stays one readable sentence."""
_MOST_TO_MUTE = 10
"""A folded alert with more bursts suggests no mute, so that showing it does not read all their content."""
_FOLLOWS, _CONTINUES = " It follows an alert that was resolved.", " It continues an earlier alert."
_GONE = "events that are no longer in the log"
_STORED_ONLY = {"sentence", "trigger", "events", "group_by", "folded", "parties", "since"}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(span: timedelta) -> str:
    seconds = span.total_seconds()
    unit, size = ("second", 1) if seconds < 120 else ("minute", 60) if seconds < 7200 else ("hour", 3600)
    return counted(max(-int(-seconds // size), 1), unit)


def group_name(field: Field) -> str:
    """Return the name under which an alert stores that it is grouped by this field."""
    return _GROUP_NAMES.get(field) or _FIELD + name_of(field)


def group_value(event: RuleEvent | None, name: str) -> str | None:
    """Return an event's value for one of those names. Several values of one field are joined."""
    if event is None or name in _PHRASES:
        return None if event is None else getattr(event, _PHRASES[name].attribute)
    return ", ".join(values_of(event, _field_named(name.removeprefix(_FIELD))))[:1000] or None


def needs_layers(alert: StoredAlert) -> list[int]:
    """List the sequences of the events whose identity and content `present` reads."""
    groups = [(alert.trigger, alert.group_by), *((subject.sequence, subject.group_by) for subject in alert.folded)]
    is_few_grants = alert.rule_kind == GRANTS and len(alert.folded) <= _MOST_TO_MUTE
    return [sequence for sequence, names in groups if is_few_grants or not _PHRASES.keys() >= set(names)]


def present(tenant: str, alert: StoredAlert, log: Mapping[int, RuleEvent], public_url: str | None = None) -> Alert:
    events = sorted(pointed_at(log, alert.events), key=lambda event: (event.time, event.id))
    trigger = next(iter(pointed_at(log, [(to_micros(alert.detected_at), alert.trigger)])), None)
    is_chain = alert.rule_kind == "escalation_chain" and not alert.folded
    parties = [(event, party.events) for party in alert.all_parties() for event in pointed_at(log, [party[:2]])]
    everyone = [*parties, *((event, 0) for event in events)]
    group = {name: group_value(trigger, name) for name in alert.group_by}
    subjects = _subjects(alert, log)
    details = alert.details | {"event_count": alert.event_count} | _group_details(group)
    details |= _chain_details(events) if is_chain and events else {}
    has_filter = not alert.folded and all(group.values()) and _PHRASES.keys() >= group.keys()
    link = urlencode({"alert": alert.id, "tenant": tenant})
    return Alert(
        **{name: value for name, value in alert if name not in _STORED_ONLY} | {"details": details},
        tenant_id=tenant,
        type="escalation_chain_detected" if is_chain else alert.rule_kind,
        description=_description(alert, group, events, subjects),
        affected_event_ids=[event.id for event in events],
        affected_sequences=[event.sequence for event in events],
        filter=_filter(alert, group, [trigger, *events]) if trigger and has_filter else None,
        actors=by_frequency((event.actor_id, count) for event, count in everyone),
        addresses=by_frequency((event.address, count) for event, count in everyone),
        attributed_events=min(sum(count for _, count in parties), alert.event_count),
        event_ids_since_acknowledged=[event.id for event in pointed_at(log, alert.since)],
        mute_search=_mute_search(alert, trigger, log, [event for event, _ in everyone]) if alert.rule_id else None,
        subjects=subjects,
        subject_count=len(subjects),
        url=public_url and f"{public_url.rstrip('/')}/console/#/alerts?{link}",
    )


def _mute_search(
    alert: StoredAlert, trigger: RuleEvent | None, log: Mapping[int, RuleEvent], events: Sequence[RuleEvent]
) -> str | None:
    if len(alert.folded) > _MOST_TO_MUTE:
        return None
    joined = [(log.get(one.sequence), one.group_by) for one in alert.folded] or [(trigger, alert.group_by)]
    subjects = [
        (event, {name.removeprefix(_FIELD): group_value(event, name) for name in names}) for event, names in joined
    ]
    return similar_search(alert.rule_kind, subjects, events)


def by_frequency(counted_values: Iterable[tuple[str | None, int]]) -> list[str]:
    """List each value once, the one with the largest sum of counts first."""
    counts: Counter[str | None] = Counter()
    for value, count in counted_values:
        counts[value] += count
    return [value for value, _ in counts.most_common() if value]


def _description(
    alert: StoredAlert, group: Mapping[str, str | None], events: Sequence[RuleEvent], subjects: Sequence[AlertSubject]
) -> str:
    steps = [f"{event.module} {event.action}" for event in events]
    accounts = (event.actor_id or "an unknown actor" for event in events if not failed(event.action, event.outcome))
    names = [subject.name for subject in subjects]
    names = list(dict.fromkeys(names)) if alert.catching_up else names
    count, observed = alert.event_count, alert.details.get("observed", 0)
    ending = _FOLLOWS if alert.follows else _CONTINUES if alert.continues else ""
    if ending and observed > count:  # An unusual volume, most of which is in the earlier alert.
        ending += f" With that one's events, there were {observed:,} in an hour."
    return (alert.sentence + ending).format(
        times=counted(len(subjects), "more time"),
        count=f"{count:,}",
        s="" if count == 1 else "s",
        who="".join(f" {_phrase(name, value)}" for name, value in group.items()),
        span=f" in {duration(alert.last_seen_at - alert.first_seen_at)}" if count > 1 else "",
        accounts=("{accounts}" in alert.sentence and _commonest(accounts)) or "an unknown actor",
        what=_commonest(steps) or _GONE,
        steps=", then ".join(steps) or _GONE,
        subjects=_first_few(names),
        rules=_first_few([f"“{name}”" for name in dict.fromkeys(one.rule for one in alert.folded) if name]),
    )


def _first_few(names: Sequence[str]) -> str:
    others = len(names) - _NAMED_SUBJECTS
    return ", ".join(names[:_NAMED_SUBJECTS]) + f" and {others:,} more" * (others > 0)


def _phrase(name: str, value: str | None) -> str:
    if name in _PHRASES:
        return _PHRASES[name].known.format(value) if value else _PHRASES[name].unknown
    return f"with {name.removeprefix(_FIELD)} {value or 'unknown or erased'}"


def _group_details(group: Mapping[str, str | None]) -> dict[str, str | None]:
    keys = (_PHRASES[name].attribute if name in _PHRASES else name.removeprefix(_FIELD) for name in group)
    return {"ip_address" if key == "address" else key: value for key, value in zip(keys, group.values(), strict=True)}


def _subjects(alert: StoredAlert, log: Mapping[int, RuleEvent]) -> list[AlertSubject]:
    """List each subject of a folded alert once, or for a catch-up each burst.

    Subjects that are no longer known cannot be told to be the same.
    """
    subjects: dict[object, AlertSubject] = {}
    for time, sequence, group_by, rule in alert.folded:
        event = next(iter(pointed_at(log, [(time, sequence)])), None)
        group = {name: group_value(event, name) for name in group_by}
        name = " ".join(value or "unknown" for value in group.values()) or (event.action if event else "unknown")
        subject = AlertSubject(
            name=f"{rule}: {name}" if rule else name,
            details=_group_details(group),
            detected_at=to_time(time),
            event_id=event.id if event else None,
        )
        is_known = all(group.values()) and not alert.catching_up
        subjects.setdefault(tuple(group.items()) if is_known else len(subjects), subject)
    return list(subjects.values())


def _commonest(names: Iterable[str]) -> str:
    usual = [name for name, _ in Counter(names).most_common(4)]
    return ", ".join(usual[:3] + ["and more"] * (len(usual) > 3))


def _filter(alert: StoredAlert, group: dict[str, Any], events: Sequence[RuleEvent]) -> EventFilter | None:
    """Return the filter for an alert's events, or None if they spell their address in ways that no one search finds."""
    wanted: dict[str, Any] = {
        f"{name}_id": group[name] for name in ("actor", "resource", "correlation") if name in group
    }
    wanted |= {f"{name}s": [group[name]] for name in ("module", "action") if name in group}
    search = None
    if "address" in group:
        spellings = {event.spelling.lower().removeprefix("::ffff:") for event in events if event.spelling}
        if len(spellings) > 1:
            return None
        search = f'ip:"{spellings.pop()}"'
    return EventFilter(**wanted, search=search, start_date=alert.first_seen_at, end_date=alert.last_seen_at)


def _chain_details(events: Sequence[RuleEvent]) -> dict[str, Any]:
    correlations = Counter(event.correlation_id for event in events if event.correlation_id)
    shared = next((key for key, count in correlations.most_common(1) if count > 1), None)
    return {
        "chain_type": "grant_impact_terminal" if len(events) > 2 else "grant_impact",
        "root_event_id": events[0].id,
        "leaf_event_id": events[-1].id,
        "actor_ids": sorted({event.actor_id for event in events if event.actor_id}),
        "modules": [event.module for event in events],
        "actions": [event.action for event in events],
        "linked_via_correlation_id": shared is not None,
        "confidence": 0.95 if shared else 0.75,
    } | ({"correlation_id": shared} if shared else {})
