"""The header fields whose values come from a vocabulary, and how a value that a user writes is spelled when stored."""

from bisect import bisect
from collections.abc import Callable, Collection, Iterable, Mapping
from difflib import get_close_matches
from itertools import takewhile
from typing import NamedTuple

from timeline_contracts import names
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.limits import Limits

MAX_ACCEPTED = 200
"""How many values the refusal of an unknown one lists."""
_ALIKE = 0.4  # By `difflib`. A refusal has nothing else to offer, so it names even a distant spelling.
_COMPARED_LENGTH = 100  # Comparing two names takes time that grows with the square of their length.
_LEAST_MISSPELLED = 5  # Shorter names that differ by a letter are often both real, as in `aws.sts` and `aws.sqs`.
_MAX_COMPARED = 2000  # Of more values, only the nearest in the alphabet are compared, since other requests wait.


class Facet(NamedTuple):
    plural: str
    """The name of the filter that takes a list of these."""
    spell: Callable[[str], str]
    built_in: Collection[str]


def _by(synonyms: Mapping[str, str]) -> Callable[[str], str]:
    return lambda value: synonyms.get(value.lower(), value.lower())


FACETS = {
    "module": Facet("modules", names.module_name, names.BUILT_IN_MODULES),
    "action": Facet("actions", names.action_name, names.BUILT_IN_ACTIONS),
    "severity": Facet("severities", _by(names.SEVERITY_SYNONYMS), names.SEVERITIES),
    "outcome": Facet("outcomes", _by(names.OUTCOME_SYNONYMS), names.OUTCOMES),
    "classification": Facet("classifications", str.lower, (*names.CLASSIFICATIONS, names.SYSTEM_CLASSIFICATION)),
}
FIXED_COLUMNS = ("severity", "outcome", "classification")
"""The facets that have only their built-in values. A tenant brings in modules and actions of its own."""


def as_stored(column: str, value: str, limits: Limits) -> str:
    """Give a value the treatment that ingest gives it in this header column, so that it finds what was sent."""
    if facet := FACETS.get(column):
        return facet.spell(value).replace("\0", "\ufffd")
    is_id = column in ("actor_id", "resource_id")
    return names.header_value(value, limits.max_id_bytes if is_id else limits.max_field_bytes)


def unknown_values(column: str, unknown: list[str], sent: Iterable[str]) -> Refusal:
    """Return the refusal of values that no event can have. Of many accepted values it lists the most similar."""
    facet = FACETS[column]
    accepted = sorted({*facet.built_in, *sent})
    detail = f"Unknown {facet.plural}: {', '.join(map(quoted, unknown))}."
    is_cut = len(accepted) > MAX_ACCEPTED
    if is_cut:
        wanted, start = _letter_pairs(unknown[0]), max(bisect(accepted, unknown[0]) - _MAX_COMPARED // 2, 0)
        accepted = accepted[start : start + _MAX_COMPARED]
        accepted.sort(key=lambda value: len(wanted ^ _letter_pairs(value)))
    listed = sorted(accepted[:MAX_ACCEPTED])
    short = [value for value in listed if len(value) <= _COMPARED_LENGTH]
    if meant := get_close_matches(unknown[0][:_COMPARED_LENGTH], short, 1, _ALIKE):
        detail += f" Did you mean {meant[0]}?"
    if is_cut:
        detail += f" Only the {MAX_ACCEPTED} most similar ones are given as accepted."
    return Refusal(400, f"unknown_{facet.plural}_filter", detail, unknown=unknown, accepted=listed)


def is_misspelling(written: str, name: str) -> bool:
    """Say whether two names differ only by underscores and one slip: a letter added, dropped, changed or swapped.

    The test is strict because it leads to a refusal, and many real names are alike, as `app1` and `app2` are.
    """
    one, other = written.replace("_", ""), name.replace("_", "")
    if len(other.rpartition(".")[2]) < _LEAST_MISSPELLED:
        return False
    for _ in range(2):  # This drops what they begin with alike, and then what they end with alike.
        alike = len(list(takewhile(bool, map(str.__eq__, one, other))))
        one, other = one[alike:][::-1], other[alike:][::-1]
    is_one_slip = max(len(one), len(other)) <= 1 or (len(one) == 2 and one == other[::-1])
    return is_one_slip and not any(map(str.isdigit, one + other))


def _letter_pairs(text: str) -> set[tuple[str, str]]:
    return set(zip(f" {text}", f"{text} ", strict=True))
