"""Respelling a rule's values as ingest respells an event's, so that `action: ExportAll` finds `export_all`."""

import re
from dataclasses import replace

from timeline_contracts import names
from timeline_contracts.errors import quoted
from timeline_detection.sigma.documents import invalid
from timeline_search.fields import ACTION, MODULE, header
from timeline_search.tree import Equals, Like, Predicate, Regex, Wildcard, any_of
from timeline_search.vocabulary import FACETS

_FACETS = {header(column): facet for column, facet in FACETS.items()}
_STAND_INS = {Wildcard.ANY: "\ue000", Wildcard.ONE: "\ue001"}  # `action_name` keeps these, but drops `*` and `?`.
_NOT_LITERAL = re.compile(r"\\[pPx]\{[^}]*\}|\\x..|\\[pP].|\\.|\[(?:\\.|[^\]])*\]|\(\?P?<\w+>|\(\?[\w-]+")
"""The parts of a regular expression in which a capital is syntax: escapes, classes, group names and flags."""


def as_stored(test: Predicate) -> Predicate:
    """Make a test find its value as it is stored too. Raises a `Refusal` if no event could pass it."""
    if not isinstance(test, Equals | Like | Regex) or (facet := _FACETS.get(test.field)) is None:
        return test
    if isinstance(test, Regex):
        if not re.search(r"\(\?\w*i", test.pattern) and re.search("[A-Z]", _NOT_LITERAL.sub("", test.pattern)):
            raise invalid(
                f"The expression {quoted(test.pattern)} has capitals, and the field {test.field.keys[0]} is stored in "
                "lower case. An action has _ between its words, as in export_all."
            )
        return test
    if isinstance(test, Like):
        spelled = _action_pattern(test.pattern) if test.field == ACTION else _lowered(test.pattern)
        return any_of(replace(test, pattern=pattern) for pattern in dict.fromkeys([_lowered(test.pattern), spelled]))
    stored = [facet.spell(value) for value in test.values]
    if test.field not in (MODULE, ACTION) and (unknown := sorted(set(stored) - set(facet.built_in))):
        raise invalid(f"No event has the {test.field.keys[0]} {quoted(unknown[0])}. Write {', '.join(facet.built_in)}.")
    return Equals(test.field, tuple(dict.fromkeys([*stored, *map(str.lower, test.values)])))


def _lowered(pattern: tuple[str | Wildcard, ...]) -> tuple[str | Wildcard, ...]:
    return tuple(part.lower() if isinstance(part, str) else part for part in pattern)


def _action_pattern(pattern: tuple[str | Wildcard, ...]) -> tuple[str | Wildcard, ...]:
    spelled = names.action_name("".join(part if isinstance(part, str) else _STAND_INS[part] for part in pattern))
    wildcards = {stand_in: wildcard for wildcard, stand_in in _STAND_INS.items()}
    return tuple(wildcards.get(part, part) for part in re.split("([\ue000\ue001])", spelled) if part)
