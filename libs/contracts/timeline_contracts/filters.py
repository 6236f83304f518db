"""Which events are meant: the filter that users write, and the predicate that it comes down to."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Self

from pydantic import model_validator

from timeline_contracts import names
from timeline_contracts.limits import Limits
from timeline_contracts.search import TextTerm, fields, parse_search
from timeline_contracts.search.parser import ParsedTerm, parse
from timeline_contracts.search.tree import Compare, Equals, Not, Operator, Predicate, all_of, leaves
from timeline_contracts.search.vocabulary import FACETS, as_stored, unknown_values
from timeline_contracts.wire import CommaList, EndTime, Sequence, Text, Time, Wire


class EventFilter(Wire):
    """All given fields must hold; within a list, any value will do."""

    modules: CommaList | None = None
    """`_system` shows Timeline's own records and `timeline.access` its access log, which are otherwise left out."""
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


class Query(NamedTuple):
    """What a filter comes down to."""

    predicate: Predicate
    terms: list[ParsedTerm]
    """The terms of its search."""
    filters: dict[str, Predicate]
    """Its lists and exact values, by their names in `EventFilter`."""
    named: dict[str, list[str]]
    """By header column, the modules, actions and so on that its lists name. `named_by` gives those of its search."""


NOT_SYSTEM = Not(Equals(fields.MODULE, names.OWN_MODULES))
NOT_ACCESS_LOG = Not(Equals(fields.MODULE, (names.ACCESS_MODULE,)))
_ASKS_FOR_SYSTEM = {"module": names.SYSTEM_MODULE, "classification": names.SYSTEM_CLASSIFICATION}
_EXACT_COLUMNS = ("actor_id", "resource_type", "resource_id", "correlation_id")


def query_of(
    wanted: EventFilter, limits: Limits, *, q: str | None = None, fields_only: bool = False, exact: bool = False
) -> Query:
    """Turn a filter into a predicate, or raise the `Refusal` of its search.

    `q` is a second search, which must match too. `parser.parse` explains `fields_only` and `exact`.
    """
    given = _given_values(wanted, limits)
    filters: dict[str, Predicate] = {
        FACETS[column].plural if column in FACETS else column: Equals(fields.header(column), tuple(values))
        for column, values in given.items()
    }
    parts = list(filters.values())
    bounds: list[tuple[fields.Field, Operator, datetime | int | None]] = [
        (fields.TIMESTAMP, ">=", wanted.start_date),
        (fields.TIMESTAMP, "<=", wanted.end_date),
        (fields.SEQUENCE, ">=", wanted.from_sequence),
        (fields.SEQUENCE, "<=", wanted.to_sequence),
    ]
    parts += [Compare(field, operator, bound) for field, operator, bound in bounds if bound is not None]
    named = {column: values for column, values in given.items() if column in FACETS}
    terms: list[ParsedTerm] = []
    for search in filter(None, (q, wanted.search)):
        searched = parse(search, limits, fields_only=fields_only, exact=exact)
        parts.append(searched.predicate)
        terms += searched.terms
    return Query(without_system_records(all_of(parts)), terms, filters, named)


def named_by(terms: list[ParsedTerm], limits: Limits) -> dict[str, list[str]]:
    """Return, by header column, the modules, actions and so on that a search's terms name after a colon."""
    named: dict[str, list[str]] = {}
    for parsed in terms:
        field = fields.built_in(parsed.term.name)
        if field and field.keys[0] in FACETS and parsed.term.operator == ":" and not parsed.term.has_wildcards:
            named.setdefault(field.keys[0], []).append(as_stored(field.keys[0], parsed.term.value, limits))
    return named


def predicate_of(wanted: EventFilter, limits: Limits, *, fields_only: bool = False) -> Predicate:
    """Return the predicate of `query_of`."""
    return query_of(wanted, limits, fields_only=fields_only).predicate


def without_system_records(predicate: Predicate) -> Predicate:
    """Leave out Timeline's own records, unless the predicate asks for them by their module or classification."""
    if any(_asks_for(predicate, *wanted) for wanted in _ASKS_FOR_SYSTEM.items()) or asks_for_access_log(predicate):
        return predicate
    return all_of([predicate, NOT_SYSTEM])


def asks_for_access_log(predicate: Predicate) -> bool:
    return _asks_for(predicate, "module", names.ACCESS_MODULE)


def _asks_for(predicate: Predicate, column: str, value: str) -> bool:
    return any(
        isinstance(leaf, Equals) and not negated and leaf.field.keys[0] == column and value in leaf.values
        for leaf, negated in leaves(predicate)
    )


def _given_values(wanted: EventFilter, limits: Limits) -> dict[str, list[str]]:
    """Return the values that the filter gives for each header column, spelled as they are stored."""
    lists = {column: getattr(wanted, facet.plural) for column, facet in FACETS.items()} | {"tags": wanted.tags}
    lists |= {column: [value] for column in _EXACT_COLUMNS if (value := getattr(wanted, column))}
    return {
        column: [as_stored(column, value, limits) for value in values] for column, values in lists.items() if values
    }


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
        """Say whether it names a value that only the tenant can have brought in."""
        return any(
            value not in FACETS[condition.field].built_in
            for condition in self.fields
            if condition.field in FACETS
            for value in condition.values
        )

    def refuse_unknown(self, sent: Mapping[str, Collection[str]]) -> None:
        """Refuse a value that no event can have, given the modules and actions that the tenant has `sent`."""
        for condition in self.fields:
            if facet := FACETS.get(condition.field):
                accepted = {*facet.built_in, *sent.get(condition.field, ())}
                if unknown := [value for value in condition.values if value not in accepted]:
                    raise unknown_values(condition.field, unknown, accepted)


def select(wanted: EventFilter, limits: Limits) -> Selection:
    """Turn a filter with at most a plain search into a flat list of conditions. `query_of` takes any filter."""
    conditions = [OneOf(column, values) for column, values in _given_values(wanted, limits).items()]
    texts = []
    for term in parse_search(wanted.search) if wanted.search else ():
        if isinstance(term, TextTerm):
            texts.append(term)
        else:
            value = as_stored(term.field, term.value, limits)
            conditions.append(OneOf(term.field, [value], term.negated, any_case=term.field not in FACETS))
    if not any(_ASKS_FOR_SYSTEM.get(field) in values and not negated for field, values, negated, _ in conditions):
        conditions.append(OneOf("module", [names.SYSTEM_MODULE], negated=True))
    bounds = wanted.start_date, wanted.end_date, wanted.from_sequence, wanted.to_sequence
    return Selection(tuple(conditions), tuple(texts), *bounds)
