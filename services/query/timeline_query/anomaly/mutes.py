"""Mutes, and the matches that they held back."""

from datetime import timedelta
from typing import Any, get_args

from aiohttp import web
from pydantic import Field

from timeline_contracts.anomaly.alerts import OwnKind
from timeline_contracts.anomaly.mutes import MAX_DAYS, Mute, MutedMatches, MutePreview, MuteRequest
from timeline_contracts.answers import Page
from timeline_contracts.errors import Refusal
from timeline_contracts.scopes import TO_READ, TO_TRIAGE
from timeline_contracts.times import now
from timeline_contracts.wire import Text, Wire
from timeline_detection.events import pointed_at
from timeline_detection.wording import by_frequency
from timeline_query.cursors import KeyNumber, make_cursor, read_cursor
from timeline_query.search.checking import refuse_misspelled
from timeline_runtime.http.requests import Call
from timeline_runtime.http.responses import json_response
from timeline_runtime.http.routes import Routes
from timeline_runtime.settings import Settings
from timeline_runtime.writing.writer import Writer
from timeline_search.parser import parse
from timeline_search.tree import EVERYTHING
from timeline_store.anomaly import mutes
from timeline_store.anomaly.alert_lists import alert_page
from timeline_store.anomaly.alerts import labels
from timeline_store.anomaly.rules import locked_rulebook, read_rulebook
from timeline_store.database import Database
from timeline_store.eventing.temporal import Listing

routes = Routes("/api/v1/audit/anomalies/mutes")

_PREVIEWED_ALERTS = 50


class MatchQuery(Wire):
    limit: int = Field(50, ge=1, le=100)
    cursor: Text | None = None


class PreviewQuery(Wire):
    rule_id: Text
    search: Text | None = None


def _check(wanted: MuteRequest) -> None:
    if wanted.rule_id in get_args(OwnKind):
        raise Refusal(400, "cannot_be_muted", f"Alerts of the kind {wanted.rule_id} cannot be muted.")
    if not now() < wanted.until <= now() + timedelta(days=MAX_DAYS):
        raise Refusal(400, "invalid_mute", f"A mute must end in the future, and within {MAX_DAYS} days.")


@routes.add("GET", "", TO_READ + TO_TRIAGE, {200: Page[Mute]})
async def list_mutes(call: Call, db: Database) -> Page[Mute]:
    """The mutes, newest first, with those that have ended in the last 90 days."""
    book = await read_rulebook(db, call.tenant)
    async with db.reading() as conn:
        items = await mutes.shown_mutes(conn, call.tenant, book, book.mutes[::-1])
    return Page[Mute](items=items, cursor=None, has_more=False)


@routes.add("POST", "", TO_TRIAGE, {201: Mute})
async def add_mute(call: Call, db: Database, writer: Writer, settings: Settings, body: MuteRequest) -> web.Response:
    """Mute a rule, or the events of it that match a search, for the events that are stored from now on."""
    _check(body)
    async with db.reading() as conn:
        await refuse_misspelled(call.reader(conn), body.search, settings)
    async with writer.locked(call.tenant) as log:
        book = await locked_rulebook(log)
        stored = await mutes.add_mute(log, book, body, call.caller.subject)
        [mute] = await mutes.shown_mutes(log.conn, call.tenant, book, [stored])
    return json_response(mute, 201)


@routes.add("GET", "/preview", TO_READ, {200: MutePreview})
async def preview_mute(call: Call, db: Database, settings: Settings, query: PreviewQuery) -> MutePreview:
    """What a mute would have held back, of the events that its rule's last 50 alerts cite."""
    rule = (await read_rulebook(db, call.tenant)).rule(query.rule_id)
    search = (query.search or "").strip()
    predicate = parse(search, settings, exact=True).predicate if search else EVERYTHING
    async with db.reading() as conn:
        log = call.reader(conn)
        alerts, _ = await alert_page(conn, call.tenant, Listing(_PREVIEWED_ALERTS, labels(rule_id=rule.id)))
        cited = {sequence for alert in alerts for sequence in alert.cited()}
        matching = await log.matching_among(predicate, cited)
        events = (await log.events_at(matching)).values()
    return MutePreview(
        examined_alerts=len(alerts),
        examined_events=len(cited),
        matched_alerts=sum(not matching.isdisjoint(alert.cited()) for alert in alerts),
        matched_events=len(matching),
        actors=by_frequency((event.actor_id, 1) for event in events),
        addresses=by_frequency((event.address, 1) for event in events),
        actions=by_frequency((event.action, 1) for event in events),
    )


@routes.add("GET", "/{id}", TO_READ + TO_TRIAGE, {200: Mute})
async def get_mute(call: Call, db: Database, id: str) -> Mute:
    """One mute."""
    book = await read_rulebook(db, call.tenant)
    async with db.reading() as conn:
        return (await mutes.shown_mutes(conn, call.tenant, book, [book.mute(id)]))[0]


@routes.add("DELETE", "/{id}", TO_TRIAGE, {204: None})
async def end_mute(call: Call, writer: Writer, id: str) -> web.Response:
    """End a mute now. It stays in the list, with its matches."""
    async with writer.locked(call.tenant) as log:
        await mutes.end_mute(log, id, call.caller.subject)
    return web.Response(status=204)


@routes.add("GET", "/{id}/matches", TO_READ, {200: MutedMatches})
async def muted_matches(call: Call, db: Database, id: str, query: MatchQuery) -> web.Response:
    """The events that a mute held back, the last one stored first. Those that are purged count, and are not listed."""
    mute = (await read_rulebook(db, call.tenant)).mute(id)
    async with db.reading() as conn:
        log = call.reader(conn)
        total = (await mutes.match_counts(conn, call.tenant, [mute.id]))[mute.id]
        last = read_cursor(query.cursor, tuple[KeyNumber])[0] if query.cursor else total
        matches = await mutes.matches_until(conn, call.tenant, mute.id, last, query.limit)
        events = pointed_at(await log.events_at([sequence for _, sequence in matches.values()]), matches.values())
        items: list[dict[str, Any]] = []
        async for page in log.pages_of(event.sequence for event in events):
            items += map(log.view, page)
    rest = min(matches, default=1) - 1
    cursor = make_cursor(rest) if rest else None
    return json_response({"items": items[::-1], "cursor": cursor, "hasMore": rest > 0, "totalCount": total})
