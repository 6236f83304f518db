"""Why a term matches no event or a field has no value, and what was probably meant."""

import asyncio
import re
from collections.abc import Iterable
from contextlib import suppress
from difflib import get_close_matches

from timeline_contracts.errors import quoted
from timeline_contracts.limits import Limits
from timeline_contracts.names import SYSTEM_MODULE
from timeline_query.search import habits
from timeline_query.search.habits import Advice
from timeline_query.search.paths import sampled_paths
from timeline_query.search.probing import Prober
from timeline_search import fields
from timeline_search.fields import BUILT_IN, Field
from timeline_search.filters import NOT_SYSTEM
from timeline_search.meaning import Term, meaning, network_of
from timeline_search.parser import ParsedTerm
from timeline_search.tree import EVERYTHING, Equals, Exists, Not, Predicate, all_of
from timeline_search.vocabulary import FIXED_COLUMNS, as_stored
from timeline_search.words import words

# Spellings are compared in Python, one by one, so only this many are, and only short ones.
_COMPARED_VALUES, _COMPARED_NAMES, _COMPARED_LENGTH = 200, 5000, 200
_ALIKE = 0.75
"""How alike two spellings must be, by `difflib`, for one to be offered in place of the other."""
_NAME_FIELDS = {BUILT_IN["actor"]: "actorName", BUILT_IN["resource"]: "resourceName"}
"""The ids that the console shows by another field, or by their last part."""
_UNKNOWN = Advice("", None)


def sought(parsed: ParsedTerm) -> Predicate:
    """Return the events that a term is about: those that it finds or, with `!=`, those that it leaves out."""
    return parsed.predicate.part if isinstance(parsed.predicate, Not) else parsed.predicate


class Causes:
    """Each suggestion is checked against the log, so it names nothing that the reader may not see."""

    def __init__(self, prober: Prober, limits: Limits) -> None:
        self._prober, self._log, self._limits = prober, prober.log, limits
        self._paths: list[str] | None = None

    async def of_term(self, parsed: ParsedTerm, system_is_hidden: bool) -> Advice:
        """Say what was probably meant by a term that matches nothing. The sentence is empty if nothing is known."""
        term = parsed.term
        if system_is_hidden and (advice := await self._own_records(parsed)):
            return advice
        if term.name in FIXED_COLUMNS and term.operator == ":" and not term.has_wildcards:
            return _UNKNOWN  # It is spelled right, or it would have been refused.
        if term.name and not network_of(term.text) and (advice := habits.other_syntax(term)):
            return advice
        if advice := await self._respelled_action(term) or await self._never_logged(term):
            return advice
        if network_of(term.text) or (network_of(term.value) and fields.built_in(term.name)):
            return _UNKNOWN  # An address that is nearly the same is another one.
        if term.name and (advice := await self._of_its_field(parsed)):
            return advice
        return await self._longer_word(parsed) or _UNKNOWN

    async def of_field(self, field: Field) -> Advice | None:
        """Say why a field has no values, if that is because no event has it or because it holds an object."""
        if field.is_path and not await self._prober.first(Exists(field)):
            return await self._unknown_field(field)
        return await self._object_at(field)

    async def _finds(self, term: Term, narrowed: Predicate = EVERYTHING) -> bool:
        meant = meaning(term, self._limits, fields_only=True)
        return bool(await self._prober.first(all_of([meant, narrowed, NOT_SYSTEM])))

    async def _own_records(self, parsed: ParsedTerm) -> Advice | None:
        if parsed.negated or parsed.term.operator == "!=":
            return None
        if not await self._prober.first(all_of([Equals(fields.MODULE, (SYSTEM_MODULE,)), parsed.predicate])):
            return None
        system = f"module:{SYSTEM_MODULE}"
        return Advice(f"Timeline's own records match: add {system}.", f"{system} {parsed.written}")

    async def _of_its_field(self, parsed: ParsedTerm) -> Advice | None:
        term, field = parsed.term, fields.field_named(parsed.term.name)
        if field.is_path and not await self._prober.first(Exists(field)):
            sentence, name = await self._unknown_field(field)
            if name:
                return Advice(sentence, name + parsed.written.removeprefix(term.name))
            is_pasted = ":" in term.value or term.value.startswith("/")  # An ARN, an IPv6 address or a URL.
            return _UNKNOWN if is_pasted else Advice(sentence, None)
        if advice := await self._object_at(field):
            return advice._replace(suggestion=None)
        if term.operator[0] in "<>" or term.has_wildcards:
            return None
        return await self._by_shown_name(term, field) or await self._nearest_value(term, field)

    async def _by_shown_name(self, term: Term, field: Field) -> Advice | None:
        """Lead from `actor:ann`, as the console shows her, to her name or to the id that ends so."""
        if field not in _NAME_FIELDS or (has_its_words := words(term.value)) is None:
            return None
        name, whole = _NAME_FIELDS[field], f"The field {fields.name_of(field)} holds whole ids"
        if await self._finds(Term(name, "=", term.value, is_quoted=True)):
            suggestion = _written(name, "!=" if term.operator == "!=" else "=", term.value)
            return Advice(f"{whole}, and {quoted(term.value)} is a name: write {suggestion}.", suggestion)
        ending = Term(term.name, ":", f"*{term.value}", is_quoted=False)
        if re.fullmatch(r'[^\s()"“”„*]+', term.value) and await self._finds(ending, has_its_words):
            suggestion = term.name + term.operator + ending.value
            return Advice(f"{whole}, and {suggestion} finds those that end so.", suggestion)
        return None

    async def _nearest_value(self, term: Term, field: Field) -> Advice | None:
        values = await self._log.common_values(NOT_SYSTEM, field, "", _COMPARED_VALUES)
        if value := await _nearest(term.value, (found.value for found in values)):
            return Advice(f"Did you mean {quoted(value)}?", _written(term.name, term.operator, value))
        return None

    async def _longer_word(self, parsed: ParsedTerm) -> Advice | None:
        term = parsed.term
        if term.is_quoted or term.has_wildcards or term.operator not in ("", ":"):
            return None
        with suppress(ValueError):
            longer = meaning(term._replace(value=f"{term.value}*"), self._limits)
            # No index finds a wildcard, and a guess is not worth reading the whole log.
            if await self._prober.first_of_newest(all_of([longer, NOT_SYSTEM])):
                suggestion = f"{parsed.written}*"
                return Advice(f"Terms match whole words, and {suggestion} finds longer ones.", suggestion)
        return None

    async def _sent(self, column: str) -> list[str]:
        """Return the tenant's modules or actions. A limited reader gets none, because they are of the whole log."""
        return [] if self._log.access.is_limited else sorted(await self._log.sent(column))[:_COMPARED_NAMES]

    async def _respelled_action(self, term: Term) -> Advice | None:
        if len(term.value) > _COMPARED_LENGTH or term.operator == "!=":
            return None
        advice = await asyncio.to_thread(habits.stored_action, term, await self._sent("action"))
        if advice is None:
            return None
        meant = Term("action", ":", str(advice.suggestion).removeprefix("action:"), is_quoted=False)
        return advice if await self._finds(meant) else None

    async def _never_logged(self, term: Term) -> Advice | None:
        field = fields.built_in(term.name)
        if field not in (fields.MODULE, fields.ACTION) or term.has_wildcards or self._log.access.is_limited:
            return None
        column = field.keys[0]
        value = as_stored(column, term.value, self._limits)
        if await self._log.sent(column, among=[value]):
            return _UNKNOWN  # Its events have been purged, or are Timeline's own.
        sentence, meant = f"No such {column} has been logged.", await _nearest(value, await self._sent(column))
        if meant and await self._finds(Term(column, ":", meant, is_quoted=True)):
            written = term.name + term.operator + meant
            suggestion = written if re.fullmatch(r"[\w.-]+", meant) else _written(term.name, term.operator, meant)
            return Advice(f"{sentence} Did you mean {meant}?", suggestion)
        return Advice(sentence, None)

    async def _sampled_paths(self) -> list[str]:
        if self._paths is None:
            self._paths = (await sampled_paths(self._log, NOT_SYSTEM))[:_COMPARED_NAMES]
        return self._paths

    async def _object_at(self, field: Field) -> Advice | None:
        """Name the commonest path inside a field that has objects, and no values of its own."""
        name, paths = fields.name_of(field), await self._sampled_paths() if field.is_path else []
        inner = None if name in paths else next((path for path in paths if path.startswith(f"{name}.")), None)
        sentence = f"{quoted(name)} holds an object. Name one of its keys, such as {inner}."
        return Advice(sentence, inner) if inner else None

    async def _unknown_field(self, field: Field) -> Advice:
        """Return the sentence for a path that no event has, and the name that was probably meant."""
        written, paths = fields.name_of(field), await self._sampled_paths()
        deeper = (path for path in paths if path.casefold().endswith(f".{written.casefold()}"))
        name = next(deeper, None) or await _nearest(written, [*BUILT_IN, *paths])
        return Advice(f"No event has the field {quoted(written)}." + (f" Did you mean {name}?" if name else ""), name)


def _written(name: str, operator: str, value: str) -> str:
    return '{}{}"{}"'.format(name, operator, value.replace('"', '""'))


async def _nearest(text: str, choices: Iterable[str]) -> str | None:
    """Return the choice that is spelled most like the text, if any is close. Letter case does not count."""
    folded: dict[str, str] = {}
    for choice in choices:
        if len(choice) <= _COMPARED_LENGTH:
            folded.setdefault(choice.casefold(), choice)
    close = await asyncio.to_thread(get_close_matches, text.casefold()[:_COMPARED_LENGTH], folded, 1, _ALIKE)
    return folded[close[0]] if close else None
