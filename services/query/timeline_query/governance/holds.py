"""The routes that preview, place, list and release legal holds."""

from aiohttp import web

from timeline_contracts.answers import Page
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.governance import Coverage, HoldRequest, HoldScope, HoldView
from timeline_contracts.names import header_value
from timeline_contracts.scopes import TO_ADMINISTER
from timeline_contracts.wire import Wire
from timeline_query.parameters import AsOf
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.messaging.outbox import Outbox
from timeline_runtime.restoring.restores import Restores
from timeline_runtime.settings import Settings
from timeline_runtime.writing.writer import Writer
from timeline_store.access.records import author_of
from timeline_store.database import Database
from timeline_store.eventing import jobs
from timeline_store.governance.previews import coverage
from timeline_store.governance.state import HOLDS, finish_erasures, place_hold, release_hold
from timeline_store.log.reader import LogReader

routes = Routes("/api/v1/audit/holds")

_COUNT_SECONDS = 5


class ReleaseQuery(Wire):
    force: bool = False
    """Record the release of a hold that the chain has and the table has lost."""


def _spell_as_stored(scope: HoldScope, settings: Settings) -> None:
    scope.actor_id = scope.actor_id and header_value(scope.actor_id, settings.max_id_bytes)
    scope.resource_id = scope.resource_id and header_value(scope.resource_id, settings.max_id_bytes)
    scope.correlation_id = scope.correlation_id and header_value(scope.correlation_id, settings.max_field_bytes)


async def _coverage_if_quick(db: Database, tenant: str, scope: HoldScope) -> Coverage | None:
    """Count what a hold covers. A count that takes too long must not keep anyone from placing or seeing holds."""
    try:
        async with db.reading() as conn:
            await conn.execute(f"SET LOCAL statement_timeout = '{_COUNT_SECONDS}s'")
            return await coverage(conn, tenant, scope)
    except Refusal as refusal:
        if not refusal.retryable:
            raise
        return None


@routes.add("GET", "", TO_ADMINISTER, {200: Page[HoldView]})
async def list_holds(call: Call, db: Database, query: AsOf) -> Page[HoldView]:
    """The holds in force, oldest first, with how many events each covers."""
    async with db.reading() as conn:
        holds = await HOLDS.all(conn, call.tenant, query.as_of)
        pages = LogReader(conn, call.tenant).pages_of(hold.record for hold in holds)
        records = {stored.sequence: stored.view() async for page in pages for stored in page}
    items = [HoldView(**dict(hold), reason=records.get(hold.record, {}).get("note")) for hold in holds]
    for hold in items:
        hold.created_by = hold.created_by or author_of(records.get(hold.record))
    for hold in [] if query.as_of else items:
        hold.covers = await _coverage_if_quick(db, call.tenant, hold)
    return Page[HoldView](items=items, cursor=None, has_more=False)


@routes.add("POST", "/preview", TO_ADMINISTER, {200: Coverage})
async def preview_hold(call: Call, db: Database, settings: Settings, body: HoldScope) -> Coverage:
    """Count the stored events that a hold would cover, without placing it."""
    _spell_as_stored(body, settings)
    async with db.reading() as conn:
        return await coverage(conn, call.tenant, body)


@routes.add("POST", "", TO_ADMINISTER, {201: HoldView})
async def create_hold(
    call: Call, db: Database, writer: Writer, restores: Restores, settings: Settings, body: HoldRequest
) -> HoldView:
    """Keep past and future events that match from purge and erasure, even one that is under way."""
    _spell_as_stored(body, settings)
    async with writer.locked(call.tenant) as log:
        hold = await place_hold(log, body, body.reason, call.caller.subject)
    await restores.keep(call.tenant)
    hold.created_by = call.caller.subject
    return HoldView(**dict(hold), reason=body.reason, covers=await _coverage_if_quick(db, call.tenant, hold))


@routes.add("DELETE", "/{id}", TO_ADMINISTER, {204: None})
async def delete_hold(call: Call, writer: Writer, outbox: Outbox, id: str, query: ReleaseQuery) -> web.Response:
    """Release a hold. What it kept from an erasure is erased next."""
    async with writer.locked(call.tenant) as log:
        if not (await HOLDS.get(log.conn, call.tenant, id) or (query.force and id.isprintable() and len(id) == 36)):
            raise Refusal(404, "hold_not_found", f"There is no hold {quoted(id)}.")
        await release_hold(log, id, call.caller.subject)
        await finish_erasures(log, id, call.caller.subject)
    outbox.wake(jobs.TOPIC)
    return web.Response(status=204)
