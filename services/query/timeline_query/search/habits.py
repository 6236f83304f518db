"""Terms that are valid here but were probably written with the habits of another search language."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from timeline_contracts.errors import quoted
from timeline_search import fields
from timeline_search.meaning import BOUND, Term, network_of


class Advice(NamedTuple):
    sentence: str
    suggestion: str | None
    """The term to write instead."""


def other_syntax(term: Term) -> Advice | None:
    """Say how a term with a field is written here, if its form shows what was meant."""
    name, operator, value = term.name, term.operator, term.value
    field = fields.field_named(name)
    if operator[0] in "<>" and field.is_path and not re.fullmatch(BOUND, value):
        return Advice(f"Only numbers, timestamp and severity are compared, and {quoted(value)} is no number.", None)
    if "/" in value and network_of(value) and (term.is_quoted or operator == "="):
        return Advice("An address range stands after a colon, without quotes.", f"{name}:{value}")
    if term.is_quoted:
        return None
    if operator == ":" and re.match("[<>]", value):
        return Advice("A comparison is written without the colon.", name + value)
    if operator == ":" and re.fullmatch(r"[\[{][-0-9*][^\]}]*", value):
        return Advice(f"A range is written as two comparisons, such as {name}>=1 {name}<=9.", None)
    if field == fields.TIMESTAMP and not re.fullmatch(r"\d{4}-\d\d-\d\d[^*]*", value):
        return Advice("A time is a day or an instant. A period is written as timestamp>=… timestamp<….", None)
    if re.fullmatch("'[^\"]+'", value):
        return Advice("Only double quotes are quotes.", f'{name}{operator}"{value[1:-1]}"')
    return None


def stored_action(term: Term, actions: Iterable[str]) -> Advice | None:
    """Find an action that the term would match but for the underscores that ingest puts between its words."""
    if term.name and fields.built_in(term.name) != fields.ACTION:
        return None
    pieces = term.value.lower().replace("_", "").split("*") if term.has_wildcards else [term.value.lower()]
    for action in actions:
        if (found := _pieces_in(action, pieces)) is not None:
            return Advice(f"Actions are stored in snake_case, such as {action}.", f"action:{'*'.join(found)}")
    return None


def _pieces_in(action: str, pieces: list[str]) -> list[str] | None:
    """Return the pieces between a pattern's wildcards as the action spells them, or None if it does not fit."""
    found, at = [], 0
    for place, piece in enumerate(pieces):
        pattern = re.compile("_?".join(map(re.escape, piece)) + r"\Z" * (place == len(pieces) - 1))
        if (match := pattern.search(action, at) if place else pattern.match(action)) is None:
            return None
        found.append(match[0])
        at = match.end()
    return found
