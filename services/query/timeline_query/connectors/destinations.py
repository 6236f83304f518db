"""Destinations: adding, changing, testing and removing them, and sending again."""

from aiohttp import web

from timeline_chain.records import system_event
from timeline_contracts.answers import Page
from timeline_contracts.connectors.base import ConnectorTest
from timeline_contracts.connectors.destinations import (
    Destination,
    DestinationDefinition,
    DestinationRequest,
    DestinationStatus,
    DestinationVersion,
    Resend,
)
from timeline_contracts.errors import Refusal
from timeline_contracts.scopes import TO_ADMINISTER
from timeline_query.connectors.editing import Connectors, status_fields, stored_fields
from timeline_query.search.checking import refuse_misspelled
from timeline_runtime.http.etags import refuse_if_stale, response_with_tag, tagged
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.restoring.restores import Restores
from timeline_runtime.settings import Settings
from timeline_runtime.writing.writer import Writer
from timeline_search.selections import sent_to
from timeline_store import followers
from timeline_store.connectors import destinations, heartbeat, registry
from timeline_store.connectors.destinations import Progress, follower_kind
from timeline_store.connectors.registry import Connector
from timeline_store.database import Connection, Database
from timeline_store.eventing import positions

routes = Routes("/api/v1/audit/destinations")

_SELECTION = {"search", "system_records", "min_severity", "historical"}


@routes.add("GET", "", TO_ADMINISTER, {200: Page[Destination]})
async def list_destinations(call: Call, db: Database, settings: Settings) -> Page[Destination]:
    """The tenant's destinations, oldest first."""
    async with db.reading() as conn:
        items = await _shown(conn, settings, await registry.of_tenant(conn, call.tenant, "destination"))
    return Page[Destination](items=items, cursor=None, has_more=False)


@routes.add("POST", "", TO_ADMINISTER, {201: Destination})
async def create_destination(
    call: Call, writer: Writer, connectors: Connectors, settings: Settings, body: DestinationRequest
) -> web.Response:
    """Add a destination. Nothing is contacted yet: ask for a test to learn whether its address and secret work."""
    definition = _definition(body, settings)
    kind = follower_kind(definition.sends)
    async with writer.locked(call.tenant) as log:
        await refuse_misspelled(call.reader(log.conn), definition.search, settings)
        connector = await connectors.save(log, "destination", definition, body.secret, call.caller.subject)
        await followers.add(log.conn, kind, connector.id, call.tenant, from_start=definition.start == "start")
        await followers.set_paused(log.conn, kind, connector.id, call.tenant, not definition.enabled)
        return await _answer(log.conn, settings, connector, 201)


@routes.add("GET", "/{id}", TO_ADMINISTER, {200: Destination})
async def get_destination(call: Call, db: Database, settings: Settings, id: str) -> web.Response:
    """One destination, with its status."""
    async with db.reading() as conn:
        return await _answer(conn, settings, await registry.get(conn, call.tenant, "destination", id))


@routes.add("PUT", "/{id}", TO_ADMINISTER, {200: Destination})
async def replace_destination(
    call: Call,
    writer: Writer,
    connectors: Connectors,
    restores: Restores,
    settings: Settings,
    id: str,
    body: DestinationRequest,
) -> web.Response:
    """Change, pause or resume a destination. It goes on from where it stands, at once."""
    definition = _definition(body, settings)
    async with writer.locked(call.tenant) as log:
        old, before = await _locked(call, log.conn, id)
        if definition.sends != before.sends:
            raise Refusal(400, "invalid_field", f"sends: this destination sends {before.sends}. Add another.")
        if definition.search != before.search:
            await refuse_misspelled(call.reader(log.conn), definition.search, settings)
        definition.start = before.start
        connector = await connectors.save(log, "destination", definition, body.secret, call.caller.subject, old)
        if definition.model_dump(include=_SELECTION) != before.model_dump(include=_SELECTION):
            await _begin_round(log.conn, connector)
        await followers.set_paused(log.conn, follower_kind(before.sends), id, call.tenant, not definition.enabled)
        answer = await _answer(log.conn, settings, connector)
    await restores.keep(call.tenant)
    return answer


@routes.add("DELETE", "/{id}", TO_ADMINISTER, {204: None})
async def delete_destination(call: Call, writer: Writer, restores: Restores, id: str) -> web.Response:
    """Remove a destination and its secret."""
    async with writer.locked(call.tenant) as log:
        _, before = await _locked(call, log.conn, id)
        await followers.remove(log.conn, follower_kind(before.sends), id, call.tenant)
        await registry.remove(log, "destination", id, call.caller.subject)
    await restores.keep(call.tenant)
    return web.Response(status=204)


@routes.add("POST", "/{id}/test", TO_ADMINISTER, {200: ConnectorTest})
async def test_destination(call: Call, connectors: Connectors, id: str) -> web.Response:
    """Have the worker send a test message, also to a paused destination, and say what happened."""
    return await connectors.test(call.tenant, "destination", id)


@routes.add("POST", "/{id}/resend", TO_ADMINISTER, {200: Destination})
async def resend(call: Call, writer: Writer, settings: Settings, id: str, body: Resend) -> web.Response:
    """Send everything again from an earlier sequence on, under new message ids."""
    async with writer.locked(call.tenant) as log:
        connector, definition = await _locked(call, log.conn, id)
        kind = follower_kind(definition.sends)
        position = await positions.position_of(log.conn, f"{kind.name}/{id}", call.tenant)
        if body.start > position.sequence + 1:
            detail = f"from: the destination has come only to {position.sequence:,}, and nothing may be left out."
            raise Refusal(400, "invalid_field", detail)
        details, resource = {"id": id, "from": body.start}, ("destination", id)
        await log.record(system_event("resend_destination", details, by=call.caller.subject, resource=resource))
        await positions.move(log.conn, f"{kind.name}/{id}", call.tenant, position._replace(sequence=body.start - 1))
        await _begin_round(log.conn, connector)
        await followers.set_paused(log.conn, kind, id, call.tenant, not definition.enabled)
        return await _answer(log.conn, settings, connector)


def _definition(request: DestinationRequest, settings: Settings) -> DestinationDefinition:
    sent_to(request, settings)
    if request.kind == "email" and settings.smtp_url is None:
        raise Refusal(409, "smtp_not_set", "The operator has set no mail server (TIMELINE_SMTP_URL).")
    return DestinationDefinition.model_validate(request.model_dump(exclude={"secret"}))


async def _locked(call: Call, conn: Connection, destination_id: str) -> tuple[Connector, DestinationVersion]:
    """Read a destination under the lock of its position, which the worker takes too, and check `If-Match`."""
    version = _version(await registry.get(conn, call.tenant, "destination", destination_id))
    refuse_if_stale(call, version)
    await positions.lock(conn, f"{follower_kind(version.sends).name}/{destination_id}", call.tenant, create=False)
    return await registry.get(conn, call.tenant, "destination", destination_id), version


async def _begin_round(conn: Connection, connector: Connector) -> None:
    """Give the coming messages new ids, so that a receiver does not drop them as repeats."""
    progress = Progress.model_validate_json(connector.progress)
    progress.round, progress.under_way, progress.sent_ahead = progress.round + 1, None, 0
    await registry.set_progress(conn, connector, progress.as_stored())


def _version(connector: Connector) -> DestinationVersion:
    return DestinationVersion.model_validate(stored_fields(connector))


async def _shown(conn: Connection, settings: Settings, connectors: list[Connector]) -> list[Destination]:
    if not connectors:
        return []
    tenant = connectors[0].tenant
    standings, withheld = await destinations.standings(conn, tenant), await destinations.withheld_counts(conn, tenant)
    served, shown = await heartbeat.is_served(conn, settings.lease_seconds), []
    for connector in connectors:
        version, standing = tagged(_version(connector)), standings[connector.id]
        progress = Progress.model_validate_json(connector.progress)
        status = DestinationStatus(
            **status_fields(connector, version.enabled, served),
            next_try_at=standing.next_try_at,
            delivered_through=standing.sequence,
            behind=standing.behind,
            skipped=progress.skipped,
            withheld=withheld.get(connector.id, 0),
        )
        if status.state == "retrying" and not (standing.next_try_at or progress.is_trying()):
            status.state = "failed"
        shown.append(Destination(**dict(version), status=status))
    return shown


async def _answer(conn: Connection, settings: Settings, connector: Connector, status: int = 200) -> web.Response:
    [destination] = await _shown(conn, settings, [connector])
    return response_with_tag(destination, destination.etag, status)
