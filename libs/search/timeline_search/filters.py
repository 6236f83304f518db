"""The predicate that a filter comes down to."""

from datetime import datetime
from typing import NamedTuple

from timeline_contracts import names
from timeline_contracts.filters import EventFilter
from timeline_contracts.limits import Limits
from timeline_search import fields
from timeline_search.parser import ParsedTerm, parse
from timeline_search.tree import Compare, Equals, Not, Operator, Predicate, all_of, leaves
from timeline_search.vocabulary import FACETS, as_stored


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
