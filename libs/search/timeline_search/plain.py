"""A plain search: terms, `"a phrase"`, `field:value` and `-term`, without operators, all of which must hold.

Every plain search is valid in the whole language too, and `parser` asks this module which those are.
"""

import re
from typing import NamedTuple

from timeline_contracts.errors import Refusal, quoted
from timeline_search.fields import SEQUENCE, TIMESTAMP, built_in
from timeline_search.terms import TEXT_FIELDS, Needle, needle

MAX_TERMS = 32
MAX_LENGTH = 4096

PLAIN_TERM = re.compile(
    r'(?P<minus>-(?=\S))?(?:(?P<field>[A-Za-z][\w.]*):(?=\S))?(?:"(?P<phrase>(?:[^"]|"")*)"|(?P<word>\S+))'
)


class FieldTerm(NamedTuple):
    """A header field has this value."""

    field: str
    value: str
    negated: bool


class TextTerm(NamedTuple):
    """The search text holds this needle."""

    needle: Needle
    negated: bool


def parse_search(query: str) -> list[FieldTerm | TextTerm]:
    if len(query) > MAX_LENGTH:
        raise _invalid(f"A search may be {MAX_LENGTH:,} characters long.")
    terms = [_term(match) for match in PLAIN_TERM.finditer(re.sub("[“”„]", '"', query))]
    if not 1 <= len(terms) <= MAX_TERMS:
        raise _invalid(f"A search has 1 to {MAX_TERMS} terms; this one has {len(terms)}.")
    return terms


def _field(name: str) -> str | None:
    field = built_in(name)
    return None if field is None or field in (SEQUENCE, TIMESTAMP) else field.keys[0]


def _term(match: re.Match[str]) -> FieldTerm | TextTerm:
    negated, prefix, word = bool(match["minus"]), match["field"] or "", match["word"]
    value = word or match["phrase"].replace('""', '"')
    if word:
        _refuse_other_syntax(word, prefix)
    field = _field(prefix)
    if field and field not in TEXT_FIELDS:
        return FieldTerm(field, value, negated)
    if prefix.lower().startswith(("details.", "diff.")):
        raise _invalid(f"Paths are not supported: write the last key alone, as {prefix.rpartition('.')[2]}:value.")
    # Any other prefix is part of the term: an ARN, an IPv6 address, or a key of `details` and its value.
    found = needle(f"{prefix}:{value}" if prefix and not field else value, field)
    if found is None:
        raise _invalid(f"The term {quoted(match.group())} has no letter or digit to search for.")
    return TextTerm(found, negated)


def _refuse_other_syntax(word: str, prefix: str) -> None:
    """Other search languages' operators would quietly be taken as words, and give a wrong answer."""
    if word.startswith('"'):
        raise _invalid(f"The quote before {quoted(word[1:])} is not closed.")
    if word in ("OR", "AND", "NOT") and not prefix:
        raise _invalid(f'{word} is not an operator: all terms must match, -term excludes, and "{word}" is the word.')
    if word.endswith(":") and not prefix and _field(word[:-1]):
        raise _invalid(f"The field {quoted(word)} has no value: write it straight after the colon.")
    if word.startswith("*") or word.endswith("*"):
        raise _invalid(f"Wildcards are not supported: put {quoted(word)} in quotes to search for it as it is.")


def _invalid(detail: str) -> Refusal:
    return Refusal(400, "invalid_search", detail)
