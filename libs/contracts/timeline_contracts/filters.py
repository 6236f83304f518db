"""Which events are meant: the filter that users write, and the conditions that it comes down to."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Self

from pydantic import model_validator

from timeline_contracts import names
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.limits import Limits
from timeline_contracts.search import TextTerm, parse_search
from timeline_contracts.wire import CommaList, EndTime, Sequence, Text, Time, Wire


class EventFilter(Wire):
    """All given fields must hold; within a list, any value will do."""

    modules: CommaList | None = None
    """`_system` shows Timeline's own records, which are otherwise left out."""
    actions: CommaList | None = None
    severities: CommaList | None = None
    outcomes: CommaList | None = None
    classifications: CommaList | None = None
    tags: CommaList | None = None
    actor_id: Text | None = None
    resource_type: Text | None = None
    resource_id: Text | None = None
    correlation_id: Text | None = None
    start_date: Time | None = None
    """The earliest event time, included."""
    end_date: EndTime | None = None
    """The latest event time, included. A bare date includes that whole day, in UTC."""
    from_sequence: Sequence | None = None
    to_sequence: Sequence | None = None
    search: Text | None = None
    """Terms, `"a phrase"`, `field:value` and `-term`."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start_date and self.end_date and self.start_date > self.end_date:
            raise ValueError("startDate is after endDate")
        if self.from_sequence and self.to_sequence and self.from_sequence > self.to_sequence:
            raise ValueError("fromSequence is after toSequence")
        return self


class OneOf(NamedTuple):
    """A header field, or for `tags` any tag, is one of these values."""

    field: str
    values: list[str]
    negated: bool = False
    any_case: bool = False


@dataclass(frozen=True)
class Selection:
    """A filter with every value spelled as it is stored. The bounds are included."""

    fields: tuple[OneOf, ...] = ()
    texts: tuple[TextTerm, ...] = ()
    start: datetime | None = None
    end: datetime | None = None
    first: int | None = None
    last: int | None = None

    def needs_catalog(self) -> bool:
        """Whether it names a value that only the tenant can have brought in."""
        return any(
            value not in _FACETS[one.field].built_in
            for one in self.fields
            if one.field in _FACETS
            for value in one.values
        )

    def refuse_unknown(self, sent: Mapping[str, Collection[str]]) -> None:
        """Refuse a value that no event can have, given the modules and actions that the tenant has `sent`."""
        for condition in self.fields:
            if facet := _FACETS.get(condition.field):
                accepted = {*facet.built_in, *sent.get(condition.field, ())}
                if unknown := [value for value in condition.values if value not in accepted]:
                    detail = f"Unknown {facet.plural}: {', '.join(map(quoted, unknown))}."
                    code = f"unknown_{facet.plural}_filter"
                    raise Refusal(400, code, detail, unknown=unknown, accepted=sorted(accepted))


class _Facet(NamedTuple):
    plural: str
    spell: Callable[[str], str]
    built_in: Collection[str]


def _by(synonyms: Mapping[str, str]) -> Callable[[str], str]:
    return lambda value: synonyms.get(value.lower(), value.lower())


_FACETS = {
    "module": _Facet("modules", names.module_name, names.BUILT_IN_MODULES),
    "action": _Facet("actions", names.action_name, names.BUILT_IN_ACTIONS),
    "severity": _Facet("severities", _by(names.SEVERITY_SYNONYMS), names.SEVERITIES),
    "outcome": _Facet("outcomes", _by(names.OUTCOME_SYNONYMS), names.OUTCOMES),
    "classification": _Facet("classifications", str.lower, (*names.CLASSIFICATIONS, names.SYSTEM_CLASSIFICATION)),
}
_ASKS_FOR_SYSTEM = {"module": names.SYSTEM_MODULE, "classification": names.SYSTEM_CLASSIFICATION}


def select(wanted: EventFilter, limits: Limits) -> Selection:
    """Give a filter's values the treatment that events get, so that it finds what was sent."""

    def one_of(field: str, values: list[str], negated: bool = False, any_case: bool = False) -> OneOf:
        if facet := _FACETS.get(field):
            return OneOf(field, [facet.spell(value) for value in values], negated)
        width = limits.max_id_bytes if field in ("actor_id", "resource_id") else limits.max_field_bytes
        return OneOf(field, [names.header_value(value, width) for value in values], negated, any_case)

    lists = {field: getattr(wanted, facet.plural) for field, facet in _FACETS.items()} | {"tags": wanted.tags}
    fields = [one_of(field, values) for field, values in lists.items() if values]
    for field in ("actor_id", "resource_type", "resource_id", "correlation_id"):
        if value := getattr(wanted, field):
            fields.append(one_of(field, [value]))
    texts = []
    for term in parse_search(wanted.search) if wanted.search else ():
        if isinstance(term, TextTerm):
            texts.append(term)
        else:
            fields.append(one_of(term.field, [term.value], term.negated, any_case=True))
    if not any(_ASKS_FOR_SYSTEM.get(one.field) in one.values and not one.negated for one in fields):
        fields.append(OneOf("module", [names.SYSTEM_MODULE], negated=True))
    bounds = wanted.start_date, wanted.end_date, wanted.from_sequence, wanted.to_sequence
    return Selection(tuple(fields), tuple(texts), *bounds)
