"""Completion of the names of fields, and of their values."""

from typing import TypeVar

from pydantic import Field

from timeline_contracts.answers import Page
from timeline_contracts.filters import EventFilter
from timeline_contracts.scopes import TO_READ
from timeline_contracts.search_answers import FieldName, FieldValue
from timeline_contracts.wire import Text
from timeline_query.search.checking import checked_query
from timeline_query.search.parameters import read_field
from timeline_query.search.paths import sampled_paths
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.settings import Settings
from timeline_search.fields import BUILT_IN
from timeline_store.database import Database

routes = Routes("/api/v1/audit/fields", for_limited_callers=True)

T = TypeVar("T")


class NamesQuery(EventFilter):
    prefix: str = Field("", max_length=500)
    """The start of the name, or of any key in it, in any letter case."""
    limit: int = Field(50, ge=1, le=1000)


class ValuesQuery(EventFilter):
    field: Text = Field(max_length=4096)
    prefix: str = Field("", max_length=500)
    """The start of any word of the value, in any letter case."""
    limit: int = Field(10, ge=1, le=1000)


def _first(items: list[T], limit: int) -> Page[T]:
    return Page(items=items[:limit], cursor=None, has_more=len(items) > limit)


@routes.add("GET", "", TO_READ, {200: Page[FieldName]})
async def field_names(call: Call, db: Database, settings: Settings, query: NamesQuery) -> Page[FieldName]:
    """The built-in fields, and then the paths in a sample of the events that match, commonest first."""
    async with db.reading() as conn:
        log = call.reader(conn)
        paths = await sampled_paths(log, (await checked_query(log, query, settings, hinted=True)).predicate)
    prefix = query.prefix.casefold()
    names = [name for name in BUILT_IN if name.casefold().startswith(prefix)]
    in_path = f".{prefix.removeprefix('details.')}"
    names += [name for name in paths if in_path in f".{name.casefold()}"]
    return _first([FieldName(name=name, built_in=name in BUILT_IN) for name in names], query.limit)


@routes.add("GET", "/values", TO_READ, {200: Page[FieldValue]})
async def field_values(call: Call, db: Database, settings: Settings, query: ValuesQuery) -> Page[FieldValue]:
    """A field's commonest values in the newest 10,000 events that match. `/aggregate` counts them all."""
    field = read_field("field", query.field)
    async with db.reading() as conn:
        log = call.reader(conn)
        wanted = await checked_query(log, query, settings, hinted=True)
        return _first(await log.common_values(wanted.predicate, field, query.prefix, query.limit + 1), query.limit)
