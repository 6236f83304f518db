"""The names of the people, keys and sources whose ids appear in records, alerts and jobs."""

import json

from timeline_contracts.access import KEY_SUBJECT, Named
from timeline_contracts.answers import Page
from timeline_contracts.scopes import TO_ADMINISTER, TO_READ
from timeline_contracts.wire import CommaList, Wire
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_store.access.keys import KEYS
from timeline_store.access.members import MEMBERS
from timeline_store.access.people import KnownPerson, known_people
from timeline_store.connectors import registry
from timeline_store.database import Database

routes = Routes("/api/v1/audit/names")

_SOURCE_SUBJECT = "source:"


class NamesQuery(Wire):
    ids: CommaList | None = None
    """People's subjects, `key:ID` or `source:ID`. Without them, all the people who still have a role."""


@routes.add("GET", "", TO_READ + TO_ADMINISTER, {200: Page[Named]})
async def list_names(call: Call, db: Database, query: NamesQuery) -> Page[Named]:
    """The names of people who have used this tenant with a role, and of its keys and sources, where known."""
    ids = query.ids and [one for one in query.ids if "\0" not in one]
    key_ids = [one.removeprefix(KEY_SUBJECT) for one in ids or () if one.startswith(KEY_SUBJECT)]
    async with db.reading() as conn:
        people, keys = await known_people(conn, call.tenant, ids), await KEYS.get_many(conn, call.tenant, key_ids)
        members = {f"member:{member.id}": member.subject for member in await MEMBERS.all(conn, call.tenant)}
        wants_sources = any(one.startswith(_SOURCE_SUBJECT) for one in ids or ())
        sources = await registry.of_tenant(conn, call.tenant, "source") if wants_sources else []

    def named(person: KnownPerson) -> Named:
        email = next((name for name in map(members.get, person.marks) if name and "@" in name), None)
        return Named(id=person.subject, kind="person", name=person.name or email or person.subject, email=email)

    items = [named(person) for person in people if ids or members.keys() & person.marks]
    items += [Named(id=KEY_SUBJECT + key.id, kind="key", name=key.name) for key in keys.values()]
    for source in sources:
        if (subject := _SOURCE_SUBJECT + source.id) in (ids or ()):
            items.append(Named(id=subject, kind="source", name=json.loads(source.definition)["name"]))
    return Page[Named](items=items, cursor=None, has_more=False)
