"""The alerts that cite an event which a filter matches, such as those about one actor or one address."""

from typing import NamedTuple

from pydantic import Field

from timeline_contracts.anomaly.alerts import CitingAlerts, StoredAlert
from timeline_contracts.filters import EventFilter
from timeline_contracts.scopes import TO_READ
from timeline_query.anomaly.answers import with_notes
from timeline_query.cursors import make_cursor
from timeline_query.parameters import Paging
from timeline_query.search.checking import checked_query
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.settings import Settings
from timeline_search.tree import Predicate
from timeline_store.anomaly.alert_lists import alert_page
from timeline_store.database import Database
from timeline_store.eventing.temporal import Listing
from timeline_store.log.reader import LogReader

routes = Routes("/api/v1/audit/anomalies")

EXAMINED_AT_ONCE = 1000


class CitingQuery(EventFilter, Paging):
    limit: int = Field(50, ge=1, le=200)


class Found(NamedTuple):
    """A page of alerts. It has a cursor if more may follow."""

    alerts: list[StoredAlert]
    cursor: str | None
    examined: int

    @classmethod
    def of(cls, alerts: list[StoredAlert], has_more: bool) -> "Found":
        return cls(alerts, make_cursor(alerts[-1].detected_at, alerts[-1].id) if has_more else None, len(alerts))


async def those_citing(
    log: LogReader, predicate: Predicate, page: Found, limit: int, shared: bool | None = None
) -> Found:
    """Narrow a page to the first alerts that cite an event which matches, and by `shared` others too, or no others."""
    matching = await log.matching_among(predicate, set().union(*map(StoredAlert.cited, page.alerts)))
    found = [alert for alert in page.alerts if alert.cited() & matching]
    found = [alert for alert in found if shared in (None, not alert.cited() <= matching)]
    if len(found) <= limit:
        return page._replace(alerts=found)
    return Found.of(found[:limit], True)._replace(examined=page.alerts.index(found[limit - 1]) + 1)


@routes.add("GET", "/citing", TO_READ, {200: CitingAlerts})
async def citing_alerts(call: Call, db: Database, settings: Settings, query: CitingQuery) -> CitingAlerts:
    """Alerts that cite an event which the filters match, newest first.

    One request examines at most 1,000 alerts, so a page may be empty although `hasMore` is true.
    """
    async with db.reading() as conn:
        log = call.reader(conn)
        wanted = await checked_query(log, query, settings)
        page = Found.of(*await alert_page(conn, call.tenant, Listing(EXAMINED_AT_ONCE, after=query.after)))
        found = await those_citing(log, wanted.predicate, page, query.limit)
        return CitingAlerts(
            items=await with_notes(conn, call.tenant, found.alerts, settings),
            cursor=found.cursor,
            has_more=found.cursor is not None,
            examined=found.examined,
        )
