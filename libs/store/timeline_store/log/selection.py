"""The events that a predicate selects among those that a reader may see, as the WHERE clause of a statement."""

from collections.abc import Collection
from functools import cached_property

import asyncpg

from timeline_contracts.errors import Refusal
from timeline_contracts.filters import EventFilter
from timeline_contracts.limits import Limits
from timeline_contracts.scopes import ACCESS_LOG, ADMIN
from timeline_search.exact import exact_term
from timeline_search.filters import NOT_ACCESS_LOG, NOT_SYSTEM, Query, asks_for_access_log, named_by, query_of
from timeline_search.parser import parse
from timeline_search.tree import Equals, Predicate, SameAs, Words, all_of, conjuncts, leaves
from timeline_search.vocabulary import FACETS, FIXED_COLUMNS, is_misspelling, unknown_values
from timeline_store.log.evaluator import PARSE_LAYER, Evaluator
from timeline_store.log.reader import LogReader


async def checked_query(
    log: LogReader, wanted: EventFilter, limits: Limits, q: str | None = None, *, hinted: bool = False
) -> Query:
    """Return what a filter comes down to, or raise the `Refusal` of one that cannot be honoured.

    A module or an action that has never been logged is refused, since it may be misspelled. A caller whose answer is
    `hinted` says so there instead, and then the search may name one.
    """
    query = query_of(wanted, limits, q=q)
    if asks_for_access_log(query.predicate) and not log.access.access_log:
        raise Refusal(403, "scope_required", f"Reading the access log needs the scope {ACCESS_LOG}, or {ADMIN}.")
    for column, values in query.named.items():
        if unknown := await _never_logged(log, column, values):
            raise unknown_values(column, unknown, await log.sent(column))
    for column, values in named_by(query.terms, limits).items():
        if (column in FIXED_COLUMNS or not hinted) and (unknown := await _never_logged(log, column, values)):
            raise _unknown_in_search(column, unknown, await log.sent(column))
    return query


async def refuse_misspelled(log: LogReader, search: str | None, limits: Limits) -> None:
    """Refuse a mute's or a destination's search if it misspells a module or an action that has been logged.

    Any other name is let through, because such a search is often written before its first event arrives.
    """
    terms = parse(search, limits, exact=True).terms if search else []
    for column, values in named_by(terms, limits).items():
        if unknown := await _never_logged(log, column, values):
            sent = await log.sent(column)
            if misspelled := [value for value in unknown if any(is_misspelling(value, name) for name in sent)]:
                raise _unknown_in_search(column, misspelled, sent)


async def _never_logged(log: LogReader, column: str, values: list[str]) -> list[str]:
    """Return the modules or actions that the tenant has not sent. An unknown value of another column is refused.

    A reader that sees only some events gets none, because that would tell which ones were sent.
    """
    unknown = [value for value in values if value not in FACETS[column].built_in]
    if unknown and column in FIXED_COLUMNS:
        raise unknown_values(column, unknown, ())
    if not unknown or log.access.is_limited:
        return []
    sent = await log.sent(column, among=unknown)
    return [value for value in unknown if value not in sent]


def _unknown_in_search(column: str, unknown: list[str], sent: Collection[str]) -> Refusal:
    refusal = unknown_values(column, unknown, sent)
    refusal.detail += f" To name one that is yet to be logged, write {exact_term(column, unknown[0])}."
    return refusal


def is_plain(predicate: Predicate) -> bool:
    """Say whether it tests only header columns, in ways that the search index would be no help with."""
    return not any(
        isinstance(leaf, Words | SameAs)
        or leaf.field.source != "header"
        or (isinstance(leaf, Equals) and not leaf.case_sensitive)
        for leaf, _ in leaves(predicate)
    )


class Where(Evaluator):
    """The condition on `timeline.unified_audit_events e`, as `str(where)`, for one statement. `$1` is the tenant.

    It always holds the reader's own limits. Run the statement with `fetch`.
    """

    def __init__(self, log: LogReader, predicate: Predicate) -> None:
        parts = conjuncts(all_of([log.access.visible, predicate]))
        if not log.access.access_log and NOT_SYSTEM not in parts:
            parts += (NOT_ACCESS_LOG,)
        super().__init__([log.tenant], withhold_holds=not log.access.holds and NOT_SYSTEM not in parts)
        self._conn = log.conn
        self.searched = all_of(part for part in parts if not is_plain(part))
        self.plain = f"e.tenant_id = $1 AND {self.test(all_of(filter(is_plain, parts)))}"
        """The part of the condition that the planner can judge, and the header's indexes answer."""
        self.rest = self.test(self.searched)
        """The other part, as it is checked on one row."""

    @cached_property
    def _text(self) -> str:
        return " AND ".join(filter(None, [self.plain, self.rest, self.index_test(self.searched)]))

    def __str__(self) -> str:
        return self._text

    async def fetch(self, query: str) -> list[asyncpg.Record]:
        """Run a statement that was written with this condition, inside a transaction."""
        try:
            if PARSE_LAYER in query:
                await self._conn.execute("SAVEPOINT parsing")
                try:
                    return await self._conn.fetch(query.replace(PARSE_LAYER, "jsonb("), *self.args)
                except (asyncpg.DataError, asyncpg.StatementTooComplexError):
                    await self._conn.execute("ROLLBACK TO parsing")
            return await self._conn.fetch(query, *self.args)
        except asyncpg.InvalidRegularExpressionError:
            raise Refusal(400, "invalid_search", "The search is too complex: shorten its terms.", position=0) from None


async def matching_sequences(log: LogReader, predicate: Predicate, first: int, last: int) -> list[int]:
    where = Where(log, predicate)
    between = f"e.sequence_number BETWEEN {where.bind(first)} AND {where.bind(last)}"
    query = f"SELECT sequence_number FROM timeline.unified_audit_events e WHERE {where} AND {between} ORDER BY 1"
    return [row[0] for row in await where.fetch(query)]


async def matching_among(log: LogReader, predicate: Predicate, sequences: Collection[int]) -> set[int]:
    where = Where(log, predicate)
    among = f"e.sequence_number = ANY({where.bind(sorted(sequences))}::bigint[])"
    query = f"SELECT sequence_number FROM timeline.unified_audit_events e WHERE {where} AND {among}"
    return {row[0] for row in await where.fetch(query)}
