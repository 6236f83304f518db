"""The events that a predicate selects among those that a reader may see, as the WHERE clause of a statement."""

from functools import cached_property
from typing import NamedTuple

import asyncpg

from timeline_contracts.errors import Refusal
from timeline_search.filters import NOT_ACCESS_LOG, NOT_SYSTEM
from timeline_search.tree import Predicate, all_of, conjuncts
from timeline_store.database import Connection
from timeline_store.log.questions import Access, is_plain
from timeline_store.log.sql.evaluator import PARSE_LAYER, Evaluator


class Scope(NamedTuple):
    """Where a reader's statements run, and what they may reach."""

    conn: Connection
    tenant: str
    access: Access


class Where(Evaluator):
    """The condition on `timeline.unified_audit_events e`, as `str(where)`, for one statement. `$1` is the tenant.

    It always holds the reader's own limits. Run the statement with `fetch`.
    """

    def __init__(self, scope: Scope, predicate: Predicate) -> None:
        parts = conjuncts(all_of([scope.access.visible, predicate]))
        if not scope.access.access_log and NOT_SYSTEM not in parts:
            parts += (NOT_ACCESS_LOG,)
        super().__init__([scope.tenant], withhold_holds=not scope.access.holds and NOT_SYSTEM not in parts)
        self._conn = scope.conn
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
