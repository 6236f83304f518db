"""The grammar of the search language, and the parser that turns a search into a predicate."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from timeline_contracts import jsontext
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.limits import Limits
from timeline_search import fields
from timeline_search.exact import exact_meaning
from timeline_search.meaning import Term, meaning
from timeline_search.terms import TEXT_FIELDS, tokens_of
from timeline_search.tree import Not, Predicate, all_of, any_of

MAX_LENGTH, MAX_TERMS, MAX_DEPTH = 4096, 32, 16
"""The characters, terms and levels of nesting in one search. They bound the work of parsing it, and on each event."""

_OPERATOR = "==|!=|>=|<=|[:=<>]"
_PREFIX = rf"(?:{fields.NAME})(?:{_OPERATOR})"
_PHRASE = r'"(?:[^"]|"")*"'
# Parentheses inside a word, as in `exit(1)`, are part of it.
_WORD = r'[^\s()"](?:[^\s()]|\([^\s()]*\))*'

_GRAMMAR = rf"""
    ?start: or_
    ?or_: and_ (_OR and_)*
    ?and_: unary (_AND? unary)*
    ?unary: NOT unary -> not_
          | MINUS atom -> not_
          | atom
    ?atom: TERM
         | OPEN or_ _CLOSE -> group

    _OR.3: /OR(?![^\s()])/
    _AND.3: /AND(?![^\s()])/
    NOT.3: /NOT(?![^\s()])/
    MINUS.3: /[-!](?=[^\s)])/
    OPEN.2: /(?:{_PREFIX})?\(/
    _CLOSE: ")"
    TERM: /(?!(?:OR|AND)(?![^\s()]))(?:(?:{_PREFIX})?{_PHRASE}|{_WORD})/

    %ignore /\s+/
"""
_NAME_AND_OPERATOR = re.compile(rf"({fields.NAME})({_OPERATOR})")
_PASTED_TERM = re.compile(rf"(?P<minus>-(?=\S))?(?:(?:{_PREFIX})?{_PHRASE}|\S+)")
_PLAIN_TERM = re.compile(rf"(?:-(?=\S))?(?:(?P<name>[A-Za-z][\w.]*):(?=\S))?(?:(?P<phrase>{_PHRASE})|(?P<word>\S+))")
_PHRASE_OR_CURLY_QUOTE = re.compile(rf"((?<![^\s(:=<>.!-]){_PHRASE}(?![^\s):=<>.!]))|[“”„]")


class ParsedTerm(NamedTuple):
    """One term of a search, with its place in it."""

    written: str
    position: int
    """Where it starts, counting characters from 0."""
    term: Term
    predicate: Predicate
    """What the term means by itself, without any NOT around it."""
    negated: bool


class Search(NamedTuple):
    predicate: Predicate
    terms: list[ParsedTerm]


def parse(search: str, limits: Limits, *, fields_only: bool = False, exact: bool = False) -> Search:
    """Parse a search, or raise the `Refusal` that says what is wrong with it and, as `position`, where.

    With `fields_only`, a term such as `customer=acme` tests only that field, and is not also looked for as text.
    With `exact`, its value must also be the field's whole value, in the same letter case. Use that wherever a search
    confines somebody; the module `exact` has the rules.
    """
    if len(search) > MAX_LENGTH:
        raise _invalid(f"A search may be {MAX_LENGTH:,} characters long.", MAX_LENGTH)
    if not search.strip():
        raise _invalid(f"A search has 1 to {MAX_TERMS} terms; this one has none.", 0)
    # Curly quotes work like straight ones. Between straight ones they are part of the value.
    text = _PHRASE_OR_CURLY_QUOTE.sub(lambda found: found[1] or '"', jsontext.well_formed(search))
    builder = _Builder(limits, fields_only, exact)
    return Search(builder.build(_syntax_tree(text), "", negated=False, depth=0), builder.terms)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr")


def _syntax_tree(text: str) -> Tree[Token] | Token:
    try:
        return _parser().parse(text)
    except UnexpectedInput as error:
        if not _is_pasted_text(text):
            raise _syntax_error(text, error) from None
    return Tree("and_", list(_pasted_terms(text)))


def _is_pasted_text(text: str) -> bool:
    """Say whether a search that the grammar refuses is a list of plain terms, such as `Mozilla/5.0 (X11;`.

    The parentheses of such text need not pair. With an operator, a wildcard or a path, it is a mistaken search instead.
    """
    found = list(_PLAIN_TERM.finditer(re.sub("[“”„]", '"', text)))
    return len(found) <= MAX_TERMS and all(_is_plain(**term.groupdict("")) for term in found)


def _is_plain(name: str, phrase: str, word: str) -> bool:
    if word.startswith(('"', "*")) or word.endswith("*") or name.lower().startswith(("details.", "diff.")):
        return False
    if not name and (word in ("OR", "AND", "NOT") or (word.endswith(":") and _named_key(word[:-1]))):
        return False
    if key := _named_key(name):
        return key not in TEXT_FIELDS or bool(tokens_of(phrase or word))
    return bool(name or tokens_of(phrase or word))


def _named_key(name: str) -> str | None:
    """Return the key of the built-in field with this name. A time or a sequence has none, for logs often quote them."""
    field = fields.built_in(name)
    return None if field is None or field in (fields.SEQUENCE, fields.TIMESTAMP) else field.keys[0]


def _pasted_terms(text: str) -> Iterator[Tree[Token] | Token]:
    for found in _PASTED_TERM.finditer(text):
        start = found.start() + bool(found["minus"])
        term = Token("TERM", text[start : found.end()], start)
        yield Tree("not_", [Token("MINUS", "-", found.start()), term]) if found["minus"] else term


def _syntax_error(text: str, error: UnexpectedInput) -> Refusal:
    position = error.pos_in_stream or 0
    if not isinstance(error, UnexpectedToken):
        return _invalid("A quote is not closed.", position)
    if error.token.type != "$END":
        wants_a_term = "TERM" in error.expected and "_OR" not in error.expected
        problem = "has no term before it" if wants_a_term else "closes nothing"
        return _invalid(f"{quoted(str(error.token))} {problem}.", position)
    if "_CLOSE" in error.expected:
        return _invalid("A parenthesis is not closed.", len(text))
    return _invalid(f"A term must follow {quoted(text[position:].strip())}.", position)


class _Builder:
    """Turns a syntax tree into a predicate, and keeps the terms that it meets."""

    def __init__(self, limits: Limits, fields_only: bool, exact: bool) -> None:
        self._limits, self._fields_only, self._exact = limits, fields_only, exact
        self.terms: list[ParsedTerm] = []

    def build(self, node: Tree[Token] | Token, prefix: str, negated: bool, depth: int) -> Predicate:
        """`prefix` is the field and operator of the group around the node, as in `module:(a OR b)`."""
        if isinstance(node, Token):
            return self._term(node, prefix, negated)
        if node.data in ("and_", "or_"):
            parts = [self.build(child, prefix, negated, depth) for child in node.children]
            return all_of(parts) if node.data == "and_" else any_of(parts)
        opening, inner = node.children
        assert isinstance(opening, Token)
        if depth == MAX_DEPTH:
            raise _invalid(f"A search may nest {MAX_DEPTH} levels of parentheses and NOT.", opening.start_pos or 0)
        if node.data == "not_":
            return Not(self.build(inner, prefix, not negated, depth + 1))
        if opening.endswith("!=("):  # None of the group's values, rather than any that differs.
            return Not(self.build(inner, opening.removesuffix("!=(") + "=", not negated, depth + 1))
        return self.build(inner, opening[:-1] or prefix, negated, depth + 1)

    def _term(self, token: Token, prefix: str, negated: bool) -> Predicate:
        position = token.start_pos or 0
        if len(self.terms) == MAX_TERMS:
            raise _invalid(f"A search has 1 to {MAX_TERMS} terms; this one has more.", position)
        try:
            term = _read_term(prefix + token)
            if self._exact:
                predicate = exact_meaning(term, self._limits, negated=negated)
            else:
                predicate = meaning(term, self._limits, fields_only=self._fields_only)
        except ValueError as error:
            raise _invalid(str(error), position) from None
        self.terms.append(ParsedTerm(prefix + token, position, term, predicate, negated))
        return predicate


def _read_term(written: str) -> Term:
    name, operator, value = "", "", written
    if found := _NAME_AND_OPERATOR.match(written):
        if found.end() < len(written):
            name, operator, value = found[1], found[2], written[found.end() :]
        elif found[2] == ":" and _named_key(found[1]):
            raise ValueError(f"The field {quoted(written)} has no value: write it straight after the colon.")
    is_quoted = bool(re.fullmatch(_PHRASE, value))
    if value.startswith('"') and not is_quoted and operator == ":":
        raise ValueError(f"The quote before {quoted(value[1:])} is not closed.")
    return Term(name, operator, fields.unquoted(value) if is_quoted else value, is_quoted)


def _invalid(problem: str, position: int) -> Refusal:
    return Refusal(400, "invalid_search", f"At character {position + 1}: {problem}", position=position)
