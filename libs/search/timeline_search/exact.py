"""What a term means in a filter that confines somebody: a viewer token, a destination's selection or a mute.

A search is generous, so that a person finds what they half remember. A filter that decides who reads an event must
not be: `customer:aB3x` would also give away the events of `Ab3X`, of `aB3x-corp`, and of anybody who gets those
words logged. Here a field's value is compared whole and in its letter case, and is never looked for as text.
"""

import re

from timeline_contracts.limits import Limits
from timeline_search import fields
from timeline_search.fields import Field
from timeline_search.meaning import Term, meaning, network_of
from timeline_search.tree import InNetwork, Like, Not, Predicate, Wildcard, Words, all_of, any_of, leaves

_PROSE = (fields.BUILT_IN["description"], fields.BUILT_IN["userAgent"])
"""These fields hold sentences rather than names, so a colon still looks for words in them."""


def exact_term(name: str, value: str) -> str:
    """Write the term for the events in which a field has exactly this value. It means the same in any search."""
    return '{}=="{}"'.format(name, value.replace('"', '""'))


def exact_meaning(term: Term, limits: Limits, *, negated: bool) -> Predicate:
    """Return a term's predicate in a filter that confines, or raise `ValueError` as `meaning` does.

    A term that leaves events out stays generous: `-tag:internal` also keeps back those tagged `Internal`.
    """
    if term.operator == "!=":
        return Not(exact_meaning(term._replace(operator="="), limits, negated=not negated))
    generous = meaning(term, limits, fields_only=True)
    if negated or network_of(term.text):
        return generous
    if not term.name:
        return all_of([generous, _in_its_case(fields.ANYWHERE, term.text)])
    field = fields.field_named(term.name)
    if term.operator not in (":", "=") or field in (fields.SEQUENCE, fields.TIMESTAMP):
        is_text = any(isinstance(leaf, Words) for leaf, _ in leaves(generous))  # As `a->b`, which compares nothing.
        return all_of([generous, _in_its_case(fields.ANYWHERE, term.text)]) if is_text else generous
    if term.value == "*" and term.has_wildcards:
        return generous
    if term.operator == ":" and field in _PROSE:
        return all_of([generous, _in_its_case(field, term.value)])
    whole = meaning(term._replace(operator="=="), limits, fields_only=True)
    is_address = field == fields.ADDRESS or "/" in term.value
    return any_of([whole, *(leaf for leaf, _ in leaves(generous) if is_address and isinstance(leaf, InNetwork))])


def _in_its_case(field: Field, text: str) -> Predicate:
    """Require each word of the text in the letter case in which it is written, which the search text does not keep."""
    cased = (word for word in re.findall(r"[^\W_]+", text) if word.lower() != word.upper())
    return all_of(Like(field, (Wildcard.ANY, word, Wildcard.ANY), case_sensitive=True) for word in dict.fromkeys(cased))
