"""A tenant's members, and their roles."""

from aiohttp import web

from timeline_chain.keys import Keyring
from timeline_contracts.access import DestinationsChoice, Member, MemberRequest, RemovedMember, Role, RoleChange
from timeline_contracts.answers import Page
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.scopes import TO_ADMINISTER
from timeline_contracts.wire import Wire
from timeline_query.access.rights import refuse_if_rights_changed
from timeline_query.parameters import AsOf
from timeline_runtime.auth.credentials import Credentials
from timeline_runtime.http.etags import refuse_if_stale, tagged, tagged_response
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.restoring.restores import Restores
from timeline_runtime.writing.writer import Writer
from timeline_store.access import keys, members, roster
from timeline_store.access.keys import StoredKey
from timeline_store.access.leavers import leaving_choosers
from timeline_store.access.members import MEMBERS, StoredMember, label_of
from timeline_store.connectors import choosers
from timeline_store.database import Connection, Database
from timeline_store.eventing.temporal import Listing
from timeline_store.log.append import LockedLog

routes = Routes("/api/v1/audit/members")

MAX_MEMBERS = 2000


class Leaving(Wire):
    force: bool = False
    """Do it even though it leaves the tenant without an admin."""
    destinations: DestinationsChoice | None = None
    """If they chose where events go: `adopt` keeps those destinations sending, as yours, and `pause` stops them."""


async def _shown(conn: Connection, tenant: str, member: StoredMember) -> Member:
    return (await members.as_shown(conn, tenant, [member]))[0]


async def _find(conn: Connection, tenant: str, member_id: str) -> StoredMember:
    if member := await MEMBERS.get(conn, tenant, member_id):
        return member
    raise Refusal(404, "member_not_found", f"There is no member {quoted(member_id)}.")


async def _namesake(log: LockedLog, wanted: MemberRequest) -> StoredMember | None:
    found, _ = await MEMBERS.page(log.conn, log.tenant, Listing(1, [label_of(wanted)]))
    return next(iter(found), None)


async def _refuse_if_last_admin(log: LockedLog, leaving: StoredMember) -> None:
    admins = [member.id for member in await MEMBERS.all(log.conn, log.tenant) if member.role == "admin"]
    if admins == [leaving.id]:
        raise Refusal(409, "last_admin", "That is the tenant's last admin. Name another first, or send `force=true`.")


async def _settle_destinations(
    log: LockedLog, leaving: set[str], choice: DestinationsChoice | None, by: str | None
) -> None:
    """Adopt or pause the destinations that these subjects chose, or refuse if the caller has not said which."""
    if not (theirs := await choosers.chosen_by(log.conn, log.tenant, leaving)):
        return
    if choice == "pause":
        return await choosers.pause(log, leaving, by)
    if choice == "adopt" and by not in leaving:
        return await choosers.adopt(log, leaving, by)
    listed = [
        {"id": connector.id} | definition.model_dump(include={"name", "kind", "enabled"})
        for connector, definition, _ in theirs
    ]
    names = ", ".join(quoted(chosen.definition.name) for chosen in theirs)
    if by in leaving:
        choices, detail = ["pause"], f"You chose where events go: {names}. Pause that, or ask another admin to do this."
    else:
        choices, detail = ["adopt", "pause"], f"They chose where events go: {names}. Adopt or pause that."
    raise Refusal(409, "member_has_destinations", detail, destinations=listed, accepted=choices)


async def _set_role(
    call: Call, log: LockedLog, keyring: Keyring, member: StoredMember, role: Role | None, query: Leaving
) -> list[StoredKey]:
    """Change a member's role, or for None remove them, with all that follows. Returns their keys."""
    by = call.caller.subject
    await refuse_if_rights_changed(log, keyring, call.caller)
    refuse_if_stale(call, await _shown(log.conn, log.tenant, member))
    if role != "admin" and not query.force:
        await _refuse_if_last_admin(log, member)
    leaving = await leaving_choosers(log.conn, keyring, log.tenant, member, role, by)
    await _settle_destinations(log, leaving, query.destinations, by)
    return await roster.set_role(log, keyring, member, role, by)


@routes.add("GET", "", TO_ADMINISTER, {200: Page[Member]})
async def list_members(call: Call, db: Database, query: AsOf) -> Page[Member]:
    """The people and groups that have a role, oldest first."""
    async with db.reading() as conn:
        found = await members.as_shown(conn, call.tenant, await MEMBERS.all(conn, call.tenant, query.as_of))
    return Page[Member](items=[tagged(member) for member in found], cursor=None, has_more=False)


@routes.add("POST", "", TO_ADMINISTER, {201: Member})
async def add_member(
    call: Call, writer: Writer, keyring: Keyring, credentials: Credentials, body: MemberRequest
) -> web.Response:
    """Give a role to a person or to a group. Somebody with several roles may do what any of them allows."""
    async with writer.locked(call.tenant) as log:
        await refuse_if_rights_changed(log, keyring, call.caller)
        if existing := await _namesake(log, body):
            detail = f"{quoted(body.subject or body.group)} has the role {existing.role} already. Change that one."
            raise Refusal(409, "member_exists", detail, id=existing.id)
        if len(await MEMBERS.all(log.conn, call.tenant)) >= MAX_MEMBERS:
            raise Refusal(409, "too_many_members", f"A tenant has at most {MAX_MEMBERS:,} members. Use groups.")
        shown = await _shown(log.conn, log.tenant, await members.add_member(log, keyring, body, call.caller.subject))
    credentials.forget()
    return tagged_response(shown, 201)


@routes.add("GET", "/{id}", TO_ADMINISTER, {200: Member})
async def get_member(call: Call, db: Database, id: str) -> web.Response:
    """One member."""
    async with db.reading() as conn:
        return tagged_response(await _shown(conn, call.tenant, await _find(conn, call.tenant, id)))


@routes.add("PUT", "/{id}", TO_ADMINISTER, {200: Member})
async def change_role(
    call: Call,
    writer: Writer,
    keyring: Keyring,
    credentials: Credentials,
    restores: Restores,
    id: str,
    query: Leaving,
    body: RoleChange,
) -> web.Response:
    """Give a member another role. Their API keys lose every scope that they no longer have, but `audit:ingest`."""
    async with writer.locked(call.tenant) as log:
        member = await _find(log.conn, call.tenant, id)
        if body.subject not in (None, member.subject) or body.group not in (None, member.group):
            raise Refusal(400, "invalid_field", "Only a member's role can change. Add the other as a new member.")
        await _set_role(call, log, keyring, member, body.role, query)
        shown = await _shown(log.conn, log.tenant, await _find(log.conn, call.tenant, id))
    credentials.forget()
    await restores.keep(call.tenant)
    return tagged_response(shown)


@routes.add("DELETE", "/{id}", TO_ADMINISTER, {200: RemovedMember})
async def remove_member(
    call: Call, writer: Writer, keyring: Keyring, credentials: Credentials, restores: Restores, id: str, query: Leaving
) -> RemovedMember:
    """Take a member's role away. Their API keys lose every scope that they no longer have, but `audit:ingest`."""
    async with writer.locked(call.tenant) as log:
        theirs = await _set_role(call, log, keyring, await _find(log.conn, call.tenant, id), None, query)
        answer = RemovedMember(keys=await keys.as_shown(log.conn, log.tenant, theirs))
    credentials.forget()
    await restores.keep(call.tenant)
    return answer


async def make_admin(writer: Writer, keyring: Keyring, tenant: str, wanted: MemberRequest, by: str) -> Member:
    """Make a person or a group an admin on an operator's word, whatever role they have now."""
    async with writer.locked(tenant) as log:
        if member := await _namesake(log, wanted):
            named = member.model_copy(update={"subject": wanted.subject, "group": wanted.group})
            return await _shown(log.conn, tenant, await members.change_role(log, keyring, named, "admin", by))
        return await _shown(log.conn, tenant, await members.add_member(log, keyring, wanted, by))
