"""Exact counts of matches: from the tallies where they cover whole periods, and from the events elsewhere."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple, Self

from timeline_search.fields import TIMESTAMP
from timeline_search.filters import NOT_SYSTEM
from timeline_search.tree import (
    EVERYTHING,
    Compare,
    Operator,
    Predicate,
    TimeRange,
    Words,
    all_of,
    conjuncts,
    leaves,
    split_time_range,
)
from timeline_store.eventing.positions import TALLIES
from timeline_store.log.questions import is_plain
from timeline_store.log.sql.where import Scope, Where


class Kind(NamedTuple):
    """One kind of tally: the columns that it counts events by."""

    number: int
    columns: tuple[str, ...]
    """An event counts if it has a value in the first."""
    hours: tuple[int, ...]
    """The lengths of its periods, longest first."""


FACETS = Kind(1, ("module", "action", "severity", "outcome", "classification"), (24, 1))
ACTORS = Kind(2, ("actor_id",), (168, 24))
RESOURCES = Kind(3, ("resource_id", "resource_type"), (168, 24))

THROUGH = f"""SELECT coalesce(max(sequence), 0) FROM eventing.consumer_checkpoints
              WHERE consumer = '{TALLIES}' AND tenant_id = $1"""
"""The tallies count exactly the stored events up to this sequence. The lock on that position orders their changes."""

# Times are offsets from the origin of all periods, which cannot overflow at the end of the calendar.
_ORIGIN = datetime.min.replace(tzinfo=UTC)
_NO_START, _NO_END = timedelta(), timedelta(weeks=600_000)
_LAST = datetime.max.replace(tzinfo=UTC) - _ORIGIN

Piece = tuple[int | None, timedelta, timedelta]
"""The hours of the periods that tile a range (None if none do), its start, and its end, which is left out."""


def _pieces(start: timedelta, end: timedelta, lengths: Sequence[int]) -> Iterator[Piece]:
    if start >= end or start > _LAST:
        return
    if not lengths:
        yield None, start, end
        return
    length = timedelta(hours=lengths[0])
    first, last = start + -start % length, end - end % length
    if whole := first < min(last, _LAST):
        yield lengths[0], first, last
    for edge in [(start, first), (last, end)] if whole else [(start, end)]:
        yield from _pieces(*edge, lengths[1:])


class Question(NamedTuple):
    """A query of rows that have the kind's columns, `events`, and a `timestamp` that is right to within `seconds`."""

    kind: Kind
    columns: str
    rest: str = ""
    """The clauses after FROM."""
    seconds: int | None = None


class Counts:
    def __init__(self, scope: Scope, wanted: TimeRange, through: int) -> None:
        self._scope, self._wanted, self._through = scope, wanted, through

    @classmethod
    async def of(cls, scope: Scope, predicate: Predicate) -> Self:
        """Prepare to count matches. A time bound with no event beyond it is dropped, to use more tallies."""
        start, end, rest = wanted = split_time_range(predicate)
        if not is_plain(all_of([scope.access.visible, rest])) or NOT_SYSTEM not in conjuncts(rest):
            return cls(scope, wanted, 0)  # No kind of tally can answer these.
        through = await scope.conn.fetchval(THROUGH, scope.tenant)

        async def needed(bound: datetime | None, test: str) -> datetime | None:
            if not (through and bound):
                return bound
            where = Where(scope, EVERYTHING)
            query = f"SELECT {test} {where.bind(bound)} FROM timeline.unified_audit_events e WHERE {where}"
            return bound if (await where.fetch(query))[0][0] else None

        bounds = await needed(start, "min(timestamp) <"), await needed(end, "max(timestamp) >")
        return cls(scope, TimeRange(*bounds, rest), through)

    async def total(self) -> int:
        [[row]] = await self.answer(Question(FACETS, "coalesce(sum(events), 0)::bigint AS total"))
        return int(row["total"])

    async def answer(self, *questions: Question) -> list[list[dict[str, Any]]]:
        """Return the rows of each question. A search, which is their main cost, is evaluated once for all."""
        bounds: dict[Operator, datetime | None] = {">=": self._wanted.start, "<=": self._wanted.end}
        within = [Compare(TIMESTAMP, operator, bound) for operator, bound in bounds.items() if bound]
        where = Where(self._scope, all_of([self._wanted.rest, *within]))
        shared, answers = "", []
        if len(questions) > 1 and where.searched != EVERYTHING:
            columns = dict.fromkeys(column for question in questions for column in question.kind.columns)
            matching = f"SELECT timestamp, {', '.join(columns)}, 1 AS events FROM timeline.unified_audit_events e"
            shared = f"WITH matching AS MATERIALIZED ({matching} WHERE {where})"
        for kind, selected, rest, seconds in questions:
            if shared:
                source = f"SELECT * FROM matching WHERE {kind.columns[0]} IS NOT NULL"
            else:
                lengths = [hours for hours in kind.hours if (seconds or 0) % (hours * 3600) == 0]
                source = " UNION ALL ".join(self._sources(where, kind, lengths if self._tallied(kind) else []))
            answers.append(f"(SELECT json_agg(found) FROM (SELECT {selected} FROM ({source}) e {rest}) found)")
        [row] = await where.fetch(f"{shared} SELECT {', '.join(answers)}")
        return [json.loads(rows or "[]") for rows in row]

    def _tallied(self, kind: Kind) -> bool:
        """Say whether the kind's tallies hold all that is asked about, and all that limits the reader."""
        parts = conjuncts(all_of([self._scope.access.visible, self._wanted.rest]))
        asked = (leaf for part in parts if part != NOT_SYSTEM for leaf, _ in leaves(part))
        return self._through != 0 and all(
            not isinstance(leaf, Words) and leaf.field.keys[0] in kind.columns for leaf in asked
        )

    def _sources(self, where: Where, kind: Kind, lengths: Sequence[int]) -> Iterator[str]:
        columns, wanted = ", ".join(("timestamp", *kind.columns)), self._wanted
        events = f"""SELECT {columns}, 1 AS events FROM timeline.unified_audit_events e
                     WHERE {where} AND {kind.columns[0]} IS NOT NULL"""

        def within(start: timedelta, end: timedelta) -> str:
            after = f" AND e.timestamp >= {where.bind(_ORIGIN + start)}" if start != _NO_START else ""
            return after + (f" AND e.timestamp < {where.bind(_ORIGIN + end)}" if end <= _LAST else "")

        if wanted.start and wanted.end and wanted.start > wanted.end:
            yield events  # A search can ask for this, which nothing matches.
            return
        start = wanted.start - _ORIGIN if wanted.start else _NO_START
        end = wanted.end - _ORIGIN + timedelta.resolution if wanted.end else _NO_END
        whole = []
        for hours, *span in _pieces(start, end, lengths):
            if hours is None:
                yield events + within(*span)
            else:
                whole.append(span)
                yield f"""SELECT {columns}, events FROM timeline.audit_tallies e
                          WHERE {where} AND kind = {kind.number} AND hours = {hours} {within(*span)}"""
        if whole:
            starts, ends = zip(*whole, strict=True)
            yield f"{events} AND sequence_number > {self._through} {within(min(starts), max(ends))}"
