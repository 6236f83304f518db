"""The search for a mute of more of the same. It is narrow, because a mute that is too wide hides attacks."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice

from timeline_detection.events import RuleEvent
from timeline_search.exact import exact_term
from timeline_search.fields import details, name_of
from timeline_search.parser import MAX_LENGTH

_MOST_VALUES = 3
"""A search lists at most this many subjects, actions or resources. More are no pattern that a person has checked."""
_ABOUT_ANY_ACT = ("unusual_volume", "per_actor_volume_zscore", "new_actor_ip")
"""These kinds of rule judge who was active, from where and how much, whatever they did."""
GRANTS = "privilege_escalation"
_GRANTED = re.compile(r"(policy|role|group|scope|privilege|permission)_?(arn|name|id|ref|granted)?", re.IGNORECASE)
"""Keys of `details` that say what was granted. A mute of one grant must not cover a greater one to the same user."""
_DEEPEST = 4
"""Those keys are looked for this many levels deep in `details`, which bounds the work on a nested event."""

Subject = tuple[RuleEvent | None, Mapping[str, str | None]]
"""The event by which a subject came into an alert, and the subject's values by the names of their fields."""


def similar_search(rule_kind: str, subjects: Sequence[Subject], events: Sequence[RuleEvent]) -> str | None:
    """Write the search for these subjects doing what they did in these events. None if no short search says that."""
    whose = list(dict.fromkeys(_of_subject(rule_kind, *subject) for subject in subjects))
    if whose == [""]:  # Its rule has no groups, or the events lack their fields.
        whose = _terms("actor", (event.actor_id for event in events))
    if not whose or not all(whose) or len(whose) > _MOST_VALUES:
        return None
    parts = [whose]
    if rule_kind not in _ABOUT_ANY_ACT:
        parts.append(_terms("action", (event.action for event in events)))
        parts.append(_terms("resource", (event.resource_id for event in events)))
    written = (terms[0] if len(terms) == 1 else f"({' OR '.join(terms)})" for terms in parts if terms)
    search = " ".join(dict.fromkeys(written))
    return search if len(search) <= MAX_LENGTH else None


def _terms(name: str, values: Iterable[str | None]) -> list[str]:
    """Return a term for each value, or none if there are too many or an event lacks the field."""
    distinct = set(values)
    if None in distinct or len(distinct) > _MOST_VALUES:
        return []
    return sorted(exact_term(name, value) for value in distinct if value)


def _of_subject(rule_kind: str, event: RuleEvent | None, group: Mapping[str, str | None]) -> str:
    if event is None or not all(group.values()):
        return ""
    terms = [_address_term(event) if key == "address" else exact_term(key, value or "") for key, value in group.items()]
    if terms and rule_kind == GRANTS:
        terms += islice(_granted(event.content.get("details"), ()), _MOST_VALUES)
    return " ".join(terms)


def _granted(value: object, keys: tuple[str, ...]) -> Iterator[str]:
    if isinstance(value, str) and any(map(_GRANTED.fullmatch, keys)):
        yield exact_term(name_of(details(*keys)), value)
    elif isinstance(value, dict) and len(keys) < _DEEPEST:
        for key, inner in value.items():
            yield from _granted(inner, (*keys, key))


def _address_term(event: RuleEvent) -> str:
    """Write an IPv4 address that was sent with a port, or in IPv6's form, as a range, which matches those forms."""
    is_plain = ":" in (event.address or "") or event.identity.get("ipAddress") == event.address
    return f'ip:"{event.address}"' if is_plain else f"ip:{event.address}/32"
