"""Checking a filter or a search against the log: what the reader may ask for, and names that were never logged."""

from collections.abc import Collection

from timeline_contracts.errors import Refusal
from timeline_contracts.filters import EventFilter
from timeline_contracts.limits import Limits
from timeline_contracts.scopes import ACCESS_LOG, ADMIN
from timeline_search.exact import exact_term
from timeline_search.filters import Query, asks_for_access_log, named_by, query_of
from timeline_search.parser import parse
from timeline_search.vocabulary import FACETS, FIXED_COLUMNS, is_misspelling, unknown_values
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
