"""What one term of a search means: its predicate.

Much of what people paste reads two ways. `USER=root` may name a key of `details` or quote a log line, and
`example.com:443` looks like a path with a value. Such a term finds both.
"""

import re
import unicodedata
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import NamedTuple, cast

from timeline_contracts import names
from timeline_contracts.errors import quoted
from timeline_contracts.limits import Limits
from timeline_contracts.wire import end_time, start_time
from timeline_search import fields
from timeline_search.fields import Field
from timeline_search.patterns import NUMBER
from timeline_search.tree import (
    NOTHING,
    Compare,
    Equals,
    Exists,
    InNetwork,
    Like,
    Not,
    Operator,
    Predicate,
    Wildcard,
    all_of,
    any_of,
)
from timeline_search.vocabulary import FACETS, as_stored
from timeline_search.words import words

MAX_WILDCARDS = 8
"""The wildcards in one term. Each makes its pattern costlier to match."""
BOUND = r"[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?"
"""The pattern of a number that a field is compared with."""

_STAR = "\ue000"  # Stands in for `*`, which an action's spelling would drop.
_COMPARISONS = ("<", "<=", ">", ">=")


class Term(NamedTuple):
    """A term as it was written: a value, perhaps after a field's name and an operator."""

    name: str
    operator: str
    value: str
    is_quoted: bool

    @property
    def text(self) -> str:
        return self.name + self.operator + self.value

    @property
    def has_wildcards(self) -> bool:
        return "*" in self.value and not self.is_quoted


def meaning(term: Term, limits: Limits, *, fields_only: bool = False) -> Predicate:
    """Return a term's predicate, or raise `ValueError` with a sentence for the user.

    With `fields_only`, a term that can name a field is not also read as text.
    """
    if term.has_wildcards and term.value.count("*") > MAX_WILDCARDS:
        raise ValueError(f"A term may have {MAX_WILDCARDS} wildcards.")
    if term.operator == "!=":
        return Not(meaning(term._replace(operator="="), limits, fields_only=fields_only))
    if not term.name or network_of(term.text):
        readings = [*_as_address(fields.ANYWHERE, term._replace(value=term.text)), *_as_text(term)]
    else:
        field = fields.field_named(term.name)
        readings = _as_field(field, term, limits)
        if not readings or (not fields_only and _reads_as_text_too(field, term)):
            readings += _as_text(term)
    if not readings:
        raise ValueError(f"The term {quoted(term.text)} has no letter or digit to search for.")
    return any_of(readings)


def _reads_as_text_too(field: Field, term: Term) -> bool:
    if (term.value == "*" and not term.is_quoted) or (term.operator == "==" and term.is_quoted):
        return False
    if field.is_path:
        return not term.name.lower().startswith(("details.", "diff."))
    if field in (fields.SEQUENCE, fields.TIMESTAMP):
        return term.operator not in _COMPARISONS
    return term.operator in ("=", "==")


def _as_text(term: Term) -> list[Predicate]:
    found = [words(term.text, wildcards=term.has_wildcards)]
    if term.has_wildcards and "*" not in (term.value[0], term.value[-1]):
        found.append(words(term.text))  # Between two words, as in `2*3`, it may be the character itself.
    return list(filter(None, found))


def _as_field(field: Field, term: Term, limits: Limits) -> list[Predicate]:
    if term.operator == "==" and (field != fields.TIMESTAMP or term.has_wildcards):
        return [_as_identical(field, term, limits)]
    if term.value == "*" and term.has_wildcards and term.operator not in _COMPARISONS:
        return [Exists(field)]
    if term.operator in _COMPARISONS or field in (fields.SEQUENCE, fields.TIMESTAMP):
        return _as_comparison(field, term)
    if term.has_wildcards:
        return [_with_wildcards(field, term._replace(value=value)) for value in _encodings(term.value)]
    if field.source == "header":
        column = field.keys[0]
        equals = Equals(field, (as_stored(column, term.value, limits),), case_sensitive=column in FACETS)
        return [equals, *_as_address(field, term)]
    value = term.value.replace("\0", "\ufffd")
    if term.operator == "=":
        return [Equals(field, _spellings(value), case_sensitive=False), *_as_address(field, term)]
    if not field.is_path:
        if (in_field := words(value, field.keys[0])) is None:
            raise ValueError(f"The term {quoted(term.text)} has no letter or digit to search for.")
        return [*_as_address(field, term), in_field]
    # The search text narrows the events down, and keeps an address or an ARN from matching a longer one.
    somewhere = words(value)
    readings = _as_address(field, term)
    if somewhere:
        there = any_of(Like(field, (encoded,), words=True) for encoded in _encodings(value))
        readings.append(all_of([somewhere, there]))
    if not somewhere or re.fullmatch(NUMBER, value):
        readings.append(Equals(field, _spellings(value), case_sensitive=False))
    return readings


def _as_identical(field: Field, term: Term, limits: Limits) -> Predicate:
    """Match a value character for character, as grouped counts tell values apart. An object is no value."""
    if term.has_wildcards:
        is_lower_case = field.source == "header" and field.keys[0] in FACETS
        return replace(_with_wildcards(field, term), case_sensitive=not is_lower_case)
    value = term.value.replace("\0", "\ufffd")
    stored = as_stored(field.keys[0], term.value, limits) if field.source == "header" else value
    return Equals(field, tuple(dict.fromkeys([stored, value])))


def _encodings(value: str) -> tuple[str, ...]:
    """Return the value with its accents joined to their letters, and apart from them as in the file names of macOS."""
    return tuple(dict.fromkeys([value, unicodedata.normalize("NFC", value), unicodedata.normalize("NFD", value)]))


def _spellings(value: str) -> tuple[str, ...]:
    """Return the value and, for a number, its other usual spellings: `5` is `5.0` and `5.00` too."""
    if not re.fullmatch(NUMBER, value):
        return _encodings(value)
    whole, _, fraction = value.partition(".")
    fraction = fraction.rstrip("0")
    padded = (f"{whole}.{fraction.ljust(places, '0')}".rstrip(".") for places in range(3))
    return tuple(dict.fromkeys([value, *padded]))


def _with_wildcards(field: Field, term: Term) -> Like:
    value = term.value.replace("\0", "\ufffd")
    if field == fields.ACTION:
        value = names.action_name(value.replace("*", _STAR)).replace(_STAR, "*")
    pattern = tuple(Wildcard.ANY if part[0] == "*" else part for part in re.findall(r"\*+|[^*]+", value))
    # Were an address's words enough, `ip:10.*` would find 192.168.10.5.
    is_text = field.source != "header" and not re.fullmatch(r"[0-9.*]+", value)
    return Like(field, pattern, words=term.operator == ":" and is_text)


def network_of(text: str) -> IPv4Network | IPv6Network | None:
    """Read an IP address or a range of them. None if it is neither."""
    with suppress(ValueError):
        return ip_network(re.sub(r"%[^/]*|^\[|\]$", "", text), strict=False)
    return None


def _as_address(field: Field, term: Term) -> list[Predicate]:
    """Read the value as an address or a range. A single IPv4 address needs no such test, as it has one spelling.

    A range in quotes or after `=` is text, such as that of a firewall's rule. An actor's address is never such a text.
    """
    address, is_range, prefix = term.value.partition("/")
    if is_range and field != fields.ADDRESS and (term.is_quoted or term.operator == "="):
        return []
    if (network := network_of(term.value)) is None:
        is_plain = term.operator == ":" and not term.is_quoted
        if field == fields.ADDRESS and is_plain and is_range and re.fullmatch(r"[0-9.]+|.*:.*", address):
            problem = f"/{prefix} is no length of a prefix" if network_of(address) else "it has no whole address"
            raise ValueError(f"{quoted(term.value)} is no address range such as 10.0.0.0/8: {problem}.")
        return []
    if isinstance(network, IPv4Network):
        return [InNetwork(field, network)] if is_range else []
    readings: list[Predicate] = [InNetwork(field, network)]
    if (mapped := network.network_address.ipv4_mapped) and network.prefixlen >= 96:
        readings.append(InNetwork(field, IPv4Network((mapped, network.prefixlen - 96))))
    return readings


def _as_comparison(field: Field, term: Term) -> list[Predicate]:
    """Read the term as a comparison. One that cannot be, such as `a->b` or `timestamp:unknown`, stays text."""
    try:
        if field == fields.TIMESTAMP:
            return [_time_comparison(term)]
        if field == fields.SEVERITY:
            return [_severity_comparison(term)]
        if not re.fullmatch(BOUND, term.value):
            raise ValueError(f"{quoted(term.value)} is not a number")
    except ValueError as error:
        is_explicit = term.name.lower().startswith(("details.", "diff.")) or not field.is_path
        if term.operator in _COMPARISONS and is_explicit:
            raise ValueError(f"{term.name} cannot be compared with this: {error}.") from None
        return []
    operators = [term.operator] if term.operator in _COMPARISONS else [">=", "<="]
    return [all_of(Compare(field, cast(Operator, sign), Decimal(term.value)) for sign in operators)]


def _time_comparison(term: Term) -> Predicate:
    """Compare the event's time, with bounds that are included as `startDate` is. A bare date is its whole day."""
    first, last = start_time(term.value), end_time(term.value)

    def bound(operator: Operator, time: datetime) -> Predicate:
        return Compare(fields.TIMESTAMP, operator, time)

    try:
        match term.operator:
            case ">":
                return bound(">=", last + timedelta.resolution)
            case "<":
                return bound("<=", first - timedelta.resolution)
            case ">=":
                return bound(">=", first)
            case "<=":
                return bound("<=", last)
    except OverflowError:
        return NOTHING
    return all_of([bound(">=", first), bound("<=", last)])


def _severity_comparison(term: Term) -> Predicate:
    if (severity := names.SEVERITY_SYNONYMS.get(term.value.lower())) is None:
        raise ValueError(f"{quoted(term.value)} is none of {', '.join(names.SEVERITIES)}")
    rank = names.SEVERITIES.index(severity)
    beyond = names.SEVERITIES[rank + 1 :] if ">" in term.operator else names.SEVERITIES[:rank]
    values = (severity, *beyond) if "=" in term.operator else beyond
    return Equals(fields.SEVERITY, values) if values else NOTHING
