"""A `Selection` as SQL. Values are always parameters; only names that the filter model gives reach the text."""

from datetime import MAXYEAR, MINYEAR, datetime
from typing import Any

from timeline_contracts.filters import EventFilter, OneOf, Selection, select
from timeline_contracts.limits import Limits
from timeline_contracts.search import TextTerm
from timeline_contracts.terms import needle
from timeline_contracts.times import format_time
from timeline_store.log.reader import LogReader


async def checked_selection(log: LogReader, wanted: EventFilter, limits: Limits) -> Selection:
    """Raises the `Refusal` for a filter that cannot be honoured."""
    selection = select(wanted, limits)
    selection.refuse_unknown(await log.catalog() if selection.needs_catalog() else {})
    return selection


class Where:
    """The condition on `timeline.unified_audit_events e`, as `str(where)`, and its `args`. `$1` is the tenant."""

    def __init__(self, log: LogReader, selection: Selection) -> None:
        self.args: list[Any] = [log.tenant]
        self._parts = ["e.tenant_id = $1"]
        for condition in selection.fields:
            self._add(self._one_of(condition), condition.negated)
        for term in selection.texts:
            self._add(self._text(term), term.negated)
        for test, bound in (
            ("e.timestamp >=", selection.start),
            ("e.timestamp <=", selection.end),
            ("e.sequence_number >=", selection.first),
            ("e.sequence_number <=", selection.last),
        ):
            if bound is not None:
                self._parts.append(f"{test} {self.bind(bound)}")

    def __str__(self) -> str:
        return " AND ".join(self._parts)

    def bind(self, value: Any) -> str:
        """The placeholder of one more argument. A time must be in UTC."""
        if isinstance(value, datetime) and value.year in (MINYEAR, MAXYEAR):
            # asyncpg would send the first and the last instant as infinities, which no event has.
            return f"{self.bind(format_time(value))}::text::timestamptz"
        self.args.append(value)
        return f"${len(self.args)}"

    def _add(self, test: str, negated: bool) -> None:
        self._parts.append(f"({test}) IS NOT TRUE" if negated else test)

    def _has_tokens(self, tokens: list[str]) -> str:
        return f"string_to_array(e.search_text, ' ') @> {self.bind(tokens)}::text[]"

    def _text(self, term: TextTerm) -> str:
        test = self._has_tokens(term.needle.tokens)
        return f"{test} AND e.search_text ~ {self.bind(term.needle.pattern)}" if term.needle.pattern else test

    def _one_of(self, condition: OneOf) -> str:
        column, values = f"e.{condition.field}", condition.values
        if not condition.any_case:
            if condition.field == "tags":
                return f"e.tags && {self.bind(values)}::text[]"
            return f"{column} = {self.bind(values[0])}" if len(values) == 1 else f"{column} = ANY({self.bind(values)})"
        # SQL folds only ASCII alike on every server, so the spellings of each letter are listed.
        pattern = self.bind(f"^{''.join(map(_either_case, values[0]))}$")
        each_tag = f"EXISTS (SELECT FROM unnest(e.tags) tag WHERE tag ~ {pattern})"
        test = each_tag if condition.field == "tags" else f"{column} ~ {pattern}"
        found = needle(values[0]) if condition.field != "submitted_by" else None
        return f"{self._has_tokens(found.tokens)} AND {test}" if found else test


def _either_case(letter: str) -> str:
    upper = letter.upper()
    final = ("a" + upper).lower()[1:]  # Σ has another lower case at the end of a word.
    spellings = {one for one in (letter, letter.lower(), upper, upper.lower(), final) if len(one) == 1}
    return "[" + "".join(f"\\U{ord(one):08x}" for one in sorted(spellings)) + "]"


async def matching_sequences(log: LogReader, selection: Selection, first: int, last: int) -> list[int]:
    where = Where(log, selection)
    between = f"e.sequence_number BETWEEN {where.bind(first)} AND {where.bind(last)}"
    query = f"SELECT sequence_number FROM timeline.unified_audit_events e WHERE {where} AND {between} ORDER BY 1"
    return [row[0] for row in await log.conn.fetch(query, *where.args)]
