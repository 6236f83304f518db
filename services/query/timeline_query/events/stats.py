"""Counts over the events that a filter matches."""

from timeline_contracts.answers import Stats
from timeline_contracts.scopes import TO_READ
from timeline_query.search.checking import checked_query
from timeline_query.search.hints import explain
from timeline_query.search.parameters import HintedFilter
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.settings import Settings
from timeline_store.database import Database

routes = Routes("/api/v1/audit", for_limited_callers=True)


@routes.add("GET", "/stats", TO_READ, {200: Stats})
async def stats(call: Call, db: Database, settings: Settings, query: HintedFilter) -> Stats:
    """Exact counts of the events that match, the ten busiest actors and resources, and a histogram."""
    async with db.reading() as conn:
        log = call.reader(conn)
        wanted = await checked_query(log, query, settings, hinted=True)
        answer = await log.stats(wanted.predicate)
        if query.hints:
            answer.hints = await explain(log, wanted, settings, found=bool(answer.total_events))
    return answer
