"""Whose destinations are in question when a member is removed or demoted."""

from timeline_chain.keys import Keyring
from timeline_contracts.access import KEY_SUBJECT, Role
from timeline_contracts.scopes import ADMIN
from timeline_store.access import people
from timeline_store.access.keys import KEYS, StoredKey
from timeline_store.access.members import StoredMember
from timeline_store.access.roster import Roster, takes_scopes
from timeline_store.connectors import registry
from timeline_store.database import Connection


async def leaving_choosers(
    conn: Connection, keyring: Keyring, tenant: str, member: StoredMember, role: Role | None, by: str | None
) -> set[str]:
    """Return the subjects that are no admin's once this member has `role`, among `by` and destinations' choosers.

    A destination from before people were noted may have a chooser whom nothing ties to any member. They count as
    leaving with any admin who is named by an address or a group, since that may be they.
    """
    if not takes_scopes(member, role):
        return set()
    before, all_keys = await Roster.read(conn, keyring, tenant), await KEYS.all(conn, tenant)
    after, since = before.after(member, role), await people.noted_since(conn)
    may_be_anybody = member.role == "admin" and (member.subject is None or "@" in member.subject)

    def keys_of(subject: str) -> list[StoredKey]:
        return [key for key in all_keys if subject in (KEY_SUBJECT + key.id, key.created_by)]

    def is_leaving(subject: str) -> bool:
        theirs = keys_of(subject)
        marks = before.marks_of_subject(subject).union(*map(before.marks_of_maker, theirs))
        is_member = marks & before.marks.of_member(member) or any(before.made(member, key) for key in theirs)
        return bool(is_member) and ADMIN not in after.scopes_of(marks)

    def is_unknown(subject: str) -> bool:
        return not (subject in before.people or keys_of(subject) or before.scopes_of(before.marks_of_subject(subject)))

    leaving = {by} if by and is_leaving(by) else set()
    for destination in await registry.of_tenant(conn, tenant, "destination"):
        is_in_doubt = may_be_anybody and destination.created_at < since and member.created_at < destination.updated_at
        for subject in await registry.choosers_of(conn, destination):
            if is_leaving(subject) or (is_in_doubt and subject != by and is_unknown(subject)):
                leaving.add(subject)
    return leaving
