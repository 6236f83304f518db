"""The names of the people and the keys whose ids appear in records, alerts and jobs."""

from timeline_contracts.access import KEY_SUBJECT, Named
from timeline_contracts.answers import Page
from timeline_contracts.scopes import TO_ADMINISTER, TO_READ
from timeline_contracts.wire import CommaList, Wire
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_store.access.keys import KEYS
from timeline_store.access.members import MEMBERS
from timeline_store.access.people import KnownPerson, known_people
from timeline_store.database import Database

routes = Routes("/api/v1/audit/names")


class NamesQuery(Wire):
    ids: CommaList | None = None
    """People's subjects, and keys as `key:ID`. Without them, all the people who still have a role."""


@routes.add("GET", "", TO_READ + TO_ADMINISTER, {200: Page[Named]})
async def list_names(call: Call, db: Database, query: NamesQuery) -> Page[Named]:
    """The names of people who have used this tenant with a role, and of its keys. An unknown id is left out."""
    ids = query.ids and [one for one in query.ids if "\0" not in one]
    key_ids = [one.removeprefix(KEY_SUBJECT) for one in ids or () if one.startswith(KEY_SUBJECT)]
    async with db.reading() as conn:
        people, keys = await known_people(conn, call.tenant, ids), await KEYS.get_many(conn, call.tenant, key_ids)
        members = {f"member:{member.id}": member.subject for member in await MEMBERS.all(conn, call.tenant)}

    def named(person: KnownPerson) -> Named:
        email = next((name for name in map(members.get, person.marks) if name and "@" in name), None)
        return Named(id=person.subject, kind="person", name=person.name or email or person.subject, email=email)

    items = [named(person) for person in people if ids or members.keys() & person.marks]
    items += [Named(id=KEY_SUBJECT + key.id, kind="key", name=key.name) for key in keys.values()]
    return Page[Named](items=items, cursor=None, has_more=False)
