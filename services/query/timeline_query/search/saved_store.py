"""Saved searches, as state that changes.

A search is free text that may name a person, so it is kept only in the note of the system record that saved it. An
erasure that reaches the note thereby removes the search.
"""

import re
from contextlib import suppress

from pydantic import ValidationError

from timeline_chain.records import system_event
from timeline_contracts.filters import EventFilter
from timeline_contracts.search_answers import SavedSearch, SavedSearchRequest
from timeline_contracts.times import now
from timeline_contracts.wire import Time, Wire
from timeline_store.database import Connection
from timeline_store.eventing.temporal import Change, Store
from timeline_store.log.append import LockedLog
from timeline_store.log.reader import LogReader

SAVE, DELETE = "save_search", "delete_search"


class _Stored(Wire):
    id: str
    record: int
    created_by: str | None
    created_at: Time
    updated_at: Time


SEARCHES = Store("searches", _Stored, lambda search: search.created_at)


async def saved_searches(conn: Connection, log: LogReader, search_id: str | None = None) -> list[SavedSearch]:
    """Return all the tenant's saved searches, or the one with this id, by name."""
    by_record = {stored.record: stored for stored in await SEARCHES.all(conn, log.tenant, key=search_id)}
    found = []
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


def as_note(request: SavedSearchRequest) -> str:
    return request.model_dump_json(exclude_defaults=True)


async def save(
    log: LockedLog, search_id: str, request: SavedSearchRequest, by: str | None, earlier: SavedSearch | None
) -> SavedSearch:
    request = request.model_copy(update={"filter": on_one_line(request.filter)})
    event = system_event(SAVE, {"id": search_id}, by=by, note=as_note(request), resource=("saved_search", search_id))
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


async def delete(log: LockedLog, search_id: str, by: str | None) -> None:
    record = await log.record(system_event(DELETE, {"id": search_id}, by=by, resource=("saved_search", search_id)))
    await SEARCHES.write(log.conn, log.tenant, Change(DELETE, by, record), {search_id: None})
