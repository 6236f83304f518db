"""Listing, counting and dispatching alerts."""

from datetime import datetime
from ipaddress import ip_network
from typing import Annotated, Any, Literal, Self

from aiohttp import web
from pydantic import BeforeValidator, Field, IPvAnyAddress, model_validator

from timeline_contracts.anomaly.alerts import Alert, AlertPage, AlertStatus, AlertVerdict, DispatchState, OwnKind
from timeline_contracts.anomaly.params import RuleKind
from timeline_contracts.anomaly.rules import Severity
from timeline_contracts.anomaly.triage import AlertCounts, AlertSummary, Assignee, RuleCounts
from timeline_contracts.errors import Refusal
from timeline_contracts.filters import EventFilter
from timeline_contracts.scopes import TO_ADMINISTER, TO_READ
from timeline_contracts.times import now
from timeline_contracts.wire import EndTime, Text, Time, Wire
from timeline_detection.events import DAY, to_micros
from timeline_query.anomaly.answers import alert_response, with_notes
from timeline_query.anomaly.baselines import state_of
from timeline_query.anomaly.citing import EXAMINED_AT_ONCE, Found, those_citing
from timeline_query.parameters import AsOf, Paging
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.settings import Settings
from timeline_search.filters import predicate_of
from timeline_store.anomaly.alert_lists import alert_page, counts_by_rule
from timeline_store.anomaly.alerts import ALERTS, change_alert, labels, lock_alert, not_found
from timeline_store.anomaly.mutes import match_counts
from timeline_store.anomaly.rule_state import group_count
from timeline_store.anomaly.rules import read_rulebook
from timeline_store.database import Connection, Database
from timeline_store.eventing.positions import ANOMALY, position_of
from timeline_store.eventing.temporal import Change, Listing

routes = Routes("/api/v1/audit/anomalies")


_Printable = Annotated[str, Field(pattern=r"^[!-~]+$")]


def _split(value: Any) -> Any:
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else value


class DateRange(Wire):
    start_date: Time | None = None
    end_date: EndTime | None = None
    """These two bound `detectedAt`."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start_date and self.end_date and self.start_date > self.end_date:
            raise ValueError("startDate is after endDate")
        return self


class AlertQuery(Paging, DateRange):
    severity: Severity | None = None
    rule_kind: Literal[RuleKind, OwnKind] | None = None  # type: ignore[valid-type]
    rule_id: _Printable | None = None
    status: Annotated[list[AlertStatus], BeforeValidator(_split), Field(min_length=1)] | None = None
    """One or several, with commas between."""
    assignee: Assignee | None = None
    verdict: AlertVerdict | None = None
    actor_id: Text | None = None
    """Those that cite an event of this actor. A page may then be short or empty although `hasMore` is true."""
    address: IPvAnyAddress | None = None
    """Likewise those that cite an event from this address."""
    shared: bool | None = None
    """With either of those two: false leaves out the alerts that are also about others, and true lists only those."""
    acknowledged: bool | None = None
    historical: bool | None = None
    dispatch_state: DispatchState | None = None

    @model_validator(mode="after")
    def _shared_with_whom(self) -> Self:
        if self.shared is not None and not self.cited:
            raise ValueError("shared needs actorId or address")
        return self

    @property
    def cited(self) -> EventFilter | None:
        """The filter for the events of which an alert must cite one."""
        if not (self.actor_id or self.address):
            return None
        return EventFilter(actor_id=self.actor_id, search=self.address and f"ip:{ip_network(self.address)}")

    def listing(self, limit: int) -> Listing:
        names = "severity", "rule_kind", "rule_id", "verdict", "acknowledged", "historical", "dispatch_state"
        facts = labels(**{name: getattr(self, name) for name in names})
        return Listing(limit, facts, self.start_date, self.end_date, self.after)


async def _answer(conn: Connection, tenant: str, settings: Settings, found: Found, end: datetime | None) -> AlertPage:
    _, omitted = await group_count(conn, tenant, to_micros(end or now()) // DAY)
    return AlertPage(
        items=await with_notes(conn, tenant, found.alerts, settings),
        cursor=found.cursor,
        has_more=found.cursor is not None,
        evaluated_through=(await position_of(conn, ANOMALY, tenant)).sequence,
        baseline_state=state_of(omitted),
    )


@routes.add("GET", "", TO_READ, {200: AlertPage})
async def list_alerts(call: Call, db: Database, settings: Settings, query: AlertQuery) -> AlertPage:
    """Alerts, newest `detectedAt` first. Those of the same time are in the order of their events in the log."""
    wanted = query.listing(EXAMINED_AT_ONCE if query.cited else query.limit)
    async with db.reading() as conn:
        alerts, has_more = await alert_page(conn, call.tenant, wanted, query.status, query.assignee)
        found = Found.of(alerts, has_more)
        if query.cited:
            cited = predicate_of(query.cited, settings)
            found = await those_citing(call.reader(conn), cited, found, query.limit, query.shared)
        return await _answer(conn, call.tenant, settings, found, query.end_date)


@routes.add("GET", "/summary", TO_READ, {200: AlertSummary})
async def summarise_alerts(call: Call, db: Database, query: DateRange) -> AlertSummary:
    """How many alerts there are of each status and verdict, in all and for each rule.

    The dates do not bound `mutedMatches`, which adds up the mutes that are listed.
    """
    book = await read_rulebook(db, call.tenant)
    async with db.reading() as conn:
        rules = await counts_by_rule(conn, call.tenant, query.start_date, query.end_date)
        muted = await match_counts(conn, call.tenant, [mute.id for mute in book.mutes])
    counted = {counts.rule_id: counts for counts in rules}
    for rule in book.rules:
        matches = sum(muted[mute.id] for mute in book.mutes if mute.rule_id == rule.id)
        if matches and rule.id not in counted:
            rules.append(counted.setdefault(rule.id, RuleCounts(rule_id=rule.id, rule_kind=rule.rule_kind)))
        if rule.id in counted:
            counted[rule.id].rule_name, counted[rule.id].muted_matches = rule.name, matches
    total = AlertCounts(**{name: sum(getattr(counts, name) for counts in rules) for name in AlertCounts.model_fields})
    return AlertSummary(total=total, rules=sorted(rules, key=lambda counts: (-counts.alerts, counts.rule_name or "")))


@routes.add("GET", "/_pending-dispatch", TO_ADMINISTER, {200: AlertPage})
async def pending_alerts(call: Call, db: Database, settings: Settings, query: Paging) -> AlertPage:
    """Those that are neither acknowledged nor marked as dispatched or failed, oldest first."""
    wanted = Listing(query.limit, labels(dispatch_state="pending"), after=query.after, oldest_first=True)
    async with db.reading() as conn:
        return await _answer(conn, call.tenant, settings, Found.of(*await alert_page(conn, call.tenant, wanted)), None)


@routes.add("GET", "/{id}", TO_READ, {200: Alert})
async def get_alert(call: Call, db: Database, settings: Settings, id: str, query: AsOf) -> web.Response:
    """One alert."""
    async with db.reading() as conn:
        stored = await ALERTS.all(conn, call.tenant, query.as_of, id)
        for alert in await with_notes(conn, call.tenant, stored, settings, query.as_of):
            return alert_response(alert)
    raise not_found(id)


@routes.add("POST", "/{id}/dispatched", TO_ADMINISTER, {200: Alert})
async def dispatched(call: Call, db: Database, settings: Settings, id: str) -> Alert:
    """Mark a pending alert as dispatched. A repeat changes nothing."""
    return await _settle(call, db, settings, id, "dispatched")


@routes.add("POST", "/{id}/dispatch-failed", TO_ADMINISTER, {200: Alert})
async def dispatch_failed(call: Call, db: Database, settings: Settings, id: str) -> Alert:
    """Mark a pending alert as failed, for good. A repeat changes nothing."""
    return await _settle(call, db, settings, id, "failed")


async def _settle(call: Call, db: Database, settings: Settings, alert_id: str, state: DispatchState) -> Alert:
    async with db.writing() as conn:
        alert = await lock_alert(conn, call.tenant, alert_id)
        if alert.dispatch_state == "pending":
            change, at = Change(f"dispatch_{state}", call.caller.subject), now() if state == "dispatched" else None
            alert = await change_alert(conn, call.tenant, alert, change, dispatch_state=state, dispatched_at=at)
        elif alert.dispatch_state != state:
            raise Refusal(409, "alert_not_pending", f"The alert's dispatch state is {alert.dispatch_state}.")
        return (await with_notes(conn, call.tenant, [alert], settings))[0]
