"""The predicate's evaluator in SQL. It gives the answer that `timeline_search.matcher` gives in Python.

Its SQL is about one row of `timeline.unified_audit_events e`. What users wrote is always a parameter, never its text.
"""

import json
import math
from collections.abc import Callable
from datetime import MAXYEAR, MINYEAR, datetime
from decimal import Decimal
from ipaddress import IPv4Network, IPv6Network
from typing import Any, assert_never

from timeline_contracts.names import HOLD_RESOURCE, SYSTEM_MODULE
from timeline_contracts.times import format_time
from timeline_search import fields, patterns
from timeline_search.fields import Field
from timeline_search.narrowing import narrowing
from timeline_search.tree import (
    And,
    AnyItem,
    Compare,
    Equals,
    Exists,
    InNetwork,
    Leaf,
    Like,
    Not,
    Or,
    Predicate,
    Regex,
    SameAs,
    Words,
)
from timeline_store.log.sql.columns import time_text

PARSE_LAYER = "timeline.parse_layer("
"""The SQL function that parses any stored layer. `Where.fetch` first tries `jsonb(`, which is faster but may fail."""

_INDEXED = "string_to_array(e.search_text, ' ')"
_IS_HOLD = f"e.module = '{SYSTEM_MODULE}' AND e.resource_type = '{HOLD_RESOURCE}'"
_COLUMNS = {field.keys[0] for field in fields.BUILT_IN.values() if field.source == "header"}
_SCALAR = '? (@.type() == "string" || @.type() == "number" || @.type() == "boolean")'
_RELATIONS = {
    "equals": "{0} = {1}",
    "startswith": "starts_with({0}, {1})",
    "endswith": "right({0}, length({1})) = {1}",
    "contains": "strpos({0}, {1}) > 0",
}


class Evaluator:
    """Writes the SQL of predicates and fields for one statement, and gathers that statement's `args`.

    With `withhold_holds`, a record of a legal hold reads as if it had nothing but its header.
    """

    def __init__(self, args: list[Any], *, withhold_holds: bool) -> None:
        self.args, self._withhold_holds = args, withhold_holds

    def bind(self, value: Any) -> str:
        """Return the placeholder of one more argument. A time must be in UTC."""
        if isinstance(value, datetime) and value.year in (MINYEAR, MAXYEAR):
            # asyncpg would send the first and the last instant as infinities, which no event has.
            return f"{self.bind(format_time(value))}::text::timestamptz"
        self.args.append(value)
        return f"${len(self.args)}"

    def test(self, predicate: Predicate) -> str:
        """Return SQL that is true where the predicate holds, and false or null elsewhere."""
        match predicate:
            case And(parts):
                return f"({' AND '.join(map(self.test, parts)) or 'true'})"
            case Or(parts):
                return f"({' OR '.join(map(self.test, parts)) or 'false'})"
            case Not(part):
                return f"({self.test(part)} IS NOT TRUE)"
            case Words(tokens, pattern):
                text = self._withheld("e.search_text")
                tests = [f"strpos({text}, {self.bind(f' {token} ')}) > 0" for token in tokens]
                tests += [f"{text} ~ {self.bind(pattern)}"] if pattern else []
                return f"({' AND '.join(tests) or 'true'})"
        if predicate.field.source == "header" or (predicate.field == fields.ANYWHERE and self._withhold_holds):
            return f"({self._leaf(predicate)})"
        # The search text is far cheaper to look through than a layer is to parse.
        return f"({self.test(narrowing(predicate))} AND {self._leaf(predicate)})"

    def index_test(self, predicate: Predicate, *, sparse: bool = False) -> str | None:
        """Return a condition that the search index can answer and that the predicate implies, if there is one.

        With `sparse`, the caller knows that matches are few. The planner, which often misjudges that, is then not shown
        the tokens, and lists of them are used that would be slow to check on every row.
        """
        narrowed = narrowing(predicate)
        return self._indexed(narrowed, sparse) if _is_indexed(narrowed, sparse) else None

    def _indexed(self, narrowed: Predicate, sparse: bool) -> str:
        if isinstance(narrowed, And | Or):
            parts = (self._indexed(part, sparse) for part in dict.fromkeys(narrowed.parts) if _is_indexed(part, sparse))
            return f"({(' AND ' if isinstance(narrowed, And) else ' OR ').join(parts) or 'false'})"
        assert isinstance(narrowed, Words)
        tests = []
        for operator, tokens in (("@>", narrowed.tokens), ("&&", narrowed.any_token if sparse else ())):
            if tokens:
                array = f"{self.bind(tokens)}::text[]"
                tests.append(f"{_INDEXED} {operator} {f'(SELECT {array})' if sparse else array}")
        return f"({' AND '.join(tests)})"

    def column(self, field: Field) -> str | None:
        """Return SQL for the text of a field that has at most one value and needs no parsing, or else None."""
        if field.source != "header" or field == fields.TAGS:
            return None
        if field.keys[0] not in _COLUMNS:
            raise ValueError(f"the header has no column {field.keys[0]!r}")
        special = {fields.TIMESTAMP: time_text("e.timestamp"), fields.SEQUENCE: "e.sequence_number::text"}
        return special.get(field, f"e.{field.keys[0]}")

    def json_list(self, field: Field) -> str:
        """Return SQL for the values of a field that has no `column`, as a list in `jsonb`."""
        if field == fields.TAGS:
            return "to_jsonb(e.tags)"
        if field != fields.ANYWHERE:
            return f"jsonb_path_query_array({self._layer(field.source)}, {self._path(field, _SCALAR)})"
        header = f"to_jsonb(ARRAY[{', '.join(f'e.{column}' for column in fields.SEARCHED_COLUMNS)}] || e.tags)"
        layers = ", ".join(f"{self._layer(source)} #- '{{salt}}'" for source in ("identity", "content"))
        return f"jsonb_path_query_array(jsonb_build_array({header}, {layers}), 'strict $.** {_SCALAR}')"

    def values(self, field: Field) -> str:
        """Return a query of a field's values, each as the text `value`."""
        if column := self.column(field):
            return f"SELECT {column} AS value WHERE {column} IS NOT NULL"
        return f'SELECT value COLLATE "C" AS value FROM jsonb_array_elements_text({self.json_list(field)})'

    def _withheld(self, column: str) -> str:
        return f"CASE WHEN {_IS_HOLD} THEN NULL ELSE {column} END" if self._withhold_holds else column

    def _layer(self, source: str) -> str:
        return f"{PARSE_LAYER}{self._withheld(f'e.{source}')})"

    def _path(self, field: Field, condition: str) -> str:
        """Bind a field's JSON path. A key or a condition looks through one level of lists, and each `[*]` one more."""
        through = "[*]" * (fields.LIST_DEPTH - 1) if field.is_path else ""
        steps = "".join(f".{json.dumps(key, ensure_ascii=False)}{through}" for key in field.keys)
        return f"{self.bind(f'${steps} {condition}')}::text::jsonpath"

    def _any_value(self, field: Field, passes: Callable[[str], str]) -> str:
        if column := self.column(field):
            return passes(column)
        return f"EXISTS (SELECT FROM ({self.values(field)}) own WHERE {passes('own.value')})"

    def _leaf(self, leaf: Leaf) -> str:
        match leaf:
            case Equals(fields.TAGS, values, True):
                return f"e.tags && {self.bind(values)}::text[]"
            case Equals(field, values, True):
                wanted = f"{self.bind(values[0])}::text" if len(values) == 1 else f"ANY({self.bind(values)}::text[])"
                return self._any_value(field, lambda value: f"{value} = {wanted}")
            case Equals(field, values):
                return self._fits(field, f"^(?:{'|'.join(map(patterns.any_case, values))})$") if values else "false"
            case Like(field):
                return self._fits(field, patterns.like_pattern(leaf))
            case Exists(field) if field.source in ("identity", "content"):
                return f"""{self._layer(field.source)} @? {self._path(field, '? (@.type() != "null")')}"""
            case Exists(field):
                return self._any_value(field, lambda value: f"{value} IS NOT NULL")
            case Compare():
                return self._comparison(leaf)
            case InNetwork(field, network):
                if isinstance(network, IPv4Network):
                    return self._fits(field, patterns.ipv4_in_text(patterns.ipv4_range(network)))
                return self._any_value(field, lambda value: self._holds_ipv6(value, network))
            case SameAs():
                return self._same_as(leaf)
            case Regex() | Words() | AnyItem():
                raise ValueError("only the Python matcher evaluates an RE2 expression, or a test of one item")
            case _:
                assert_never(leaf)

    def _fits(self, field: Field, pattern: str) -> str:
        return self._any_value(field, lambda value: f"{value} ~ {self.bind(pattern)}")

    def _comparison(self, leaf: Compare) -> str:
        sign, bound = leaf.operator, leaf.bound
        if isinstance(bound, datetime):
            return f"e.timestamp {sign} {self.bind(bound)}"
        if leaf.field == fields.SEQUENCE:  # Only a whole number in range can use the index.
            whole = math.ceil(bound) if sign in ("<", ">=") else math.floor(bound)
            return f"e.sequence_number {sign} {self.bind(max(min(whole, 2**62), -1))}::bigint"
        number, limit = self.bind(f"^{patterns.NUMBER}$"), self.bind(Decimal(bound))

        def passes(value: str) -> str:
            is_number = f"length({value}) <= {patterns.MAX_NUMBER_LENGTH} AND {value} ~ {number}"
            return f"CASE WHEN {is_number} THEN {value}::numeric {sign} {limit}::numeric END"

        return self._any_value(leaf.field, passes)

    def _holds_ipv6(self, value: str, network: IPv6Network) -> str:
        groups = "regexp_count(found[1], '[^:.]+') - 2 * (strpos(found[1], '.') > 0)::int"
        return f"""strpos({value}, ':') > 0 AND EXISTS (
            SELECT FROM regexp_matches({value}, {self.bind(patterns.IPV6_IN_TEXT)}, 'g') found
            WHERE CASE WHEN strpos(found[1], '::') = 0 OR {groups} < 8
                       THEN found[1]::inet <<= {self.bind(str(network))}::text::inet END)"""

    def _same_as(self, leaf: SameAs) -> str:
        own, other = "own.value", "other.value"
        if not leaf.case_sensitive:
            letters, folded = (self.bind(text) for text in patterns.folding_table())
            own, other = (f"translate({value}, {letters}, {folded})" for value in (own, other))
        pairs = f"({self.values(leaf.field)}) own, ({self.values(leaf.other)}) other"
        return f"EXISTS (SELECT FROM {pairs} WHERE {_RELATIONS[leaf.how].format(own, other)})"


def _is_indexed(narrowed: Predicate, sparse: bool) -> bool:
    if isinstance(narrowed, And | Or):
        return (any if isinstance(narrowed, And) else all)(_is_indexed(part, sparse) for part in narrowed.parts)
    return isinstance(narrowed, Words) and bool(narrowed.tokens or (sparse and narrowed.any_token))
