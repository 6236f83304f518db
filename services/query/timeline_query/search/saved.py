"""Saved searches, which all who read a tenant's whole log share."""

import uuid

from aiohttp import web

from timeline_contracts.answers import Page
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.scopes import TO_READ, TO_SAVE_SEARCHES
from timeline_contracts.search_answers import SavedSearch, SavedSearchRequest
from timeline_query.search import saved_store
from timeline_query.search.checking import checked_query
from timeline_query.search.parameters import read_field
from timeline_runtime.http.etags import refuse_if_stale, tagged, tagged_response
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.settings import Settings
from timeline_runtime.writing.writer import Writer
from timeline_store.database import Connection, Database

routes = Routes("/api/v1/audit/searches")

MAX_SEARCHES = 500
MAX_BYTES = 16 * 1024


async def _existing(call: Call, conn: Connection, search_id: str) -> SavedSearch:
    for search in await saved_store.saved_searches(conn, call.reader(conn), search_id):
        return search
    raise Refusal(404, "search_not_found", f"There is no saved search {quoted(search_id)}.")


async def _refuse_unfit(
    call: Call, conn: Connection, settings: Settings, wanted: SavedSearchRequest, search_id: str
) -> None:
    if len(saved_store.as_note(wanted).encode()) > MAX_BYTES:
        raise Refusal(400, "invalid_field", f"A saved search may take {MAX_BYTES:,} bytes.")
    distinct = [wanted.distinct] if wanted.distinct else []
    for parameter, names in (("columns", wanted.columns), ("groupBy", wanted.group_by), ("distinct", distinct)):
        for name in names:
            read_field(parameter, name)
    if wanted.range and wanted.filter.start_date:
        raise Refusal(400, "invalid_field", "Give a range or a startDate, not both.")
    log = call.reader(conn)
    await checked_query(log, wanted.filter, settings, hinted=True)  # Whoever opens it gets the hints.
    others = [search for search in await saved_store.saved_searches(conn, log) if search.id != search_id]
    if any(search.name.casefold() == wanted.name.casefold() for search in others):
        raise Refusal(409, "search_name_taken", f"There is already a saved search called {quoted(wanted.name)}.")
    if len(others) >= MAX_SEARCHES:
        raise Refusal(409, "too_many_searches", f"A tenant may save {MAX_SEARCHES} searches. Delete one first.")


@routes.add("GET", "", TO_READ, {200: Page[SavedSearch]})
async def list_searches(call: Call, db: Database) -> Page[SavedSearch]:
    """The saved searches, by name."""
    async with db.reading() as conn:
        searches = await saved_store.saved_searches(conn, call.reader(conn))
    return Page[SavedSearch](items=list(map(tagged, searches)), cursor=None, has_more=False)


@routes.add("GET", "/{id}", TO_READ, {200: SavedSearch})
async def get_search(call: Call, db: Database, id: str) -> web.Response:
    """One saved search."""
    async with db.reading() as conn:
        return tagged_response(await _existing(call, conn, id))


@routes.add("POST", "", TO_SAVE_SEARCHES, {201: SavedSearch})
async def create_search(call: Call, writer: Writer, settings: Settings, body: SavedSearchRequest) -> web.Response:
    """Save a filter under a name."""
    search_id = str(uuid.uuid4())
    async with writer.locked(call.tenant) as log:
        await _refuse_unfit(call, log.conn, settings, body, search_id)
        return tagged_response(await saved_store.save(log, search_id, body, call.caller.subject, None), 201)


@routes.add("PUT", "/{id}", TO_SAVE_SEARCHES, {200: SavedSearch})
async def replace_search(
    call: Call, writer: Writer, settings: Settings, id: str, body: SavedSearchRequest
) -> web.Response:
    """Replace a saved search."""
    async with writer.locked(call.tenant) as log:
        refuse_if_stale(call, earlier := await _existing(call, log.conn, id))
        await _refuse_unfit(call, log.conn, settings, body, id)
        return tagged_response(await saved_store.save(log, id, body, call.caller.subject, earlier))


@routes.add("DELETE", "/{id}", TO_SAVE_SEARCHES, {204: None})
async def delete_search(call: Call, writer: Writer, id: str) -> web.Response:
    """Delete a saved search. The records of its saving stay in the log."""
    async with writer.locked(call.tenant) as log:
        refuse_if_stale(call, await _existing(call, log.conn, id))
        await saved_store.delete(log, id, call.caller.subject)
    return web.Response(status=204)
