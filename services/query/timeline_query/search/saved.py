"""Saved searches, which all who read a tenant's whole log share.

A search is free text that may name a person, so it is kept only in the note of the system record that saved it. An
erasure that reaches the note thereby removes the search.
"""

import re
import uuid
from contextlib import suppress

from aiohttp import web
from pydantic import ValidationError

from timeline_chain.records import system_event
from timeline_contracts.answers import Page
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.filters import EventFilter
from timeline_contracts.scopes import TO_READ, TO_SAVE_SEARCHES
from timeline_contracts.search_answers import SavedSearch, SavedSearchRequest
from timeline_contracts.times import now
from timeline_contracts.wire import Time, Wire
from timeline_query.search.checking import checked_query
from timeline_query.search.parameters import read_field
from timeline_runtime.http.etags import refuse_if_stale, tagged, tagged_response
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.settings import Settings
from timeline_runtime.writing.writer import Writer
from timeline_store.database import Connection, Database
from timeline_store.eventing.temporal import Change, Store
from timeline_store.log.append import LockedLog

routes = Routes("/api/v1/audit/searches")

MAX_SEARCHES = 500
MAX_BYTES = 16 * 1024
SAVE, DELETE = "save_search", "delete_search"


class _Stored(Wire):
    id: str
    record: int
    created_by: str | None
    created_at: Time
    updated_at: Time


SEARCHES = Store("searches", _Stored, lambda search: search.created_at)


async def _saved(call: Call, conn: Connection, search_id: str | None = None) -> list[SavedSearch]:
    """Return all the tenant's saved searches, or the one with this id, by name."""
    by_record = {stored.record: stored for stored in await SEARCHES.all(conn, call.tenant, key=search_id)}
    log, found = call.reader(conn), []
    async for page in log.pages_of(by_record):
        for record in page:
            with suppress(ValidationError):  # Its note was erased.
                request = SavedSearchRequest.model_validate_json(log.view(record).get("note", ""))
                found.append(_joined(request, by_record[record.sequence]))
    return sorted(found, key=lambda search: search.name.casefold())


def _joined(request: SavedSearchRequest, stored: _Stored) -> SavedSearch:
    return SavedSearch(**dict(request), **{name: value for name, value in stored if name != "record"})


def on_one_line(wanted: EventFilter) -> EventFilter:
    """Give the same filter, for a note. In JSON, a line break's `n` would join a name and hide it from erasure."""
    return wanted.model_copy(update={"search": wanted.search and re.sub(r"[\t-\r]", " ", wanted.search)})


def _as_note(request: SavedSearchRequest) -> str:
    return request.model_dump_json(exclude_defaults=True)


async def _save(
    log: LockedLog, search_id: str, request: SavedSearchRequest, by: str | None, earlier: SavedSearch | None
) -> SavedSearch:
    request = request.model_copy(update={"filter": on_one_line(request.filter)})
    event = system_event(SAVE, {"id": search_id}, by=by, note=_as_note(request), resource=("saved_search", search_id))
    time = now()
    stored = _Stored(
        id=search_id,
        record=await log.record(event),
        created_by=earlier.created_by if earlier else by,
        created_at=earlier.created_at if earlier else time,
        updated_at=time,
    )
    await SEARCHES.write(log.conn, log.tenant, Change(SAVE, by, stored.record), {search_id: stored})
    return _joined(request, stored)


async def _existing(call: Call, conn: Connection, search_id: str) -> SavedSearch:
    for search in await _saved(call, conn, search_id):
        return search
    raise Refusal(404, "search_not_found", f"There is no saved search {quoted(search_id)}.")


async def _refuse_unfit(
    call: Call, conn: Connection, settings: Settings, wanted: SavedSearchRequest, search_id: str
) -> None:
    if len(_as_note(wanted).encode()) > MAX_BYTES:
        raise Refusal(400, "invalid_field", f"A saved search may take {MAX_BYTES:,} bytes.")
    distinct = [wanted.distinct] if wanted.distinct else []
    for parameter, names in (("columns", wanted.columns), ("groupBy", wanted.group_by), ("distinct", distinct)):
        for name in names:
            read_field(parameter, name)
    if wanted.range and wanted.filter.start_date:
        raise Refusal(400, "invalid_field", "Give a range or a startDate, not both.")
    await checked_query(call.reader(conn), wanted.filter, settings, hinted=True)  # Whoever opens it gets the hints.
    others = [search for search in await _saved(call, conn) if search.id != search_id]
    if any(search.name.casefold() == wanted.name.casefold() for search in others):
        raise Refusal(409, "search_name_taken", f"There is already a saved search called {quoted(wanted.name)}.")
    if len(others) >= MAX_SEARCHES:
        raise Refusal(409, "too_many_searches", f"A tenant may save {MAX_SEARCHES} searches. Delete one first.")


@routes.add("GET", "", TO_READ, {200: Page[SavedSearch]})
async def list_searches(call: Call, db: Database) -> Page[SavedSearch]:
    """The saved searches, by name."""
    async with db.reading() as conn:
        searches = await _saved(call, conn)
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
        return tagged_response(await _save(log, search_id, body, call.caller.subject, None), 201)


@routes.add("PUT", "/{id}", TO_SAVE_SEARCHES, {200: SavedSearch})
async def replace_search(
    call: Call, writer: Writer, settings: Settings, id: str, body: SavedSearchRequest
) -> web.Response:
    """Replace a saved search."""
    async with writer.locked(call.tenant) as log:
        refuse_if_stale(call, earlier := await _existing(call, log.conn, id))
        await _refuse_unfit(call, log.conn, settings, body, id)
        return tagged_response(await _save(log, id, body, call.caller.subject, earlier))


@routes.add("DELETE", "/{id}", TO_SAVE_SEARCHES, {204: None})
async def delete_search(call: Call, writer: Writer, id: str) -> web.Response:
    """Delete a saved search. The records of its saving stay in the log."""
    async with writer.locked(call.tenant) as log:
        refuse_if_stale(call, await _existing(call, log.conn, id))
        by = call.caller.subject
        record = await log.record(system_event(DELETE, {"id": id}, by=by, resource=("saved_search", id)))
        await SEARCHES.write(log.conn, log.tenant, Change(DELETE, by, record), {id: None})
    return web.Response(status=204)
