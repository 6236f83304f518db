"""Keeping what a person hands on, by a key or a role, within the rights that they have now."""

from timeline_chain.keys import Keyring
from timeline_contracts.access import ROLES
from timeline_contracts.errors import Refusal
from timeline_runtime.auth.caller import Caller
from timeline_runtime.loops import log_failures
from timeline_runtime.writing.writer import Writer
from timeline_store.access import keys, members, people, roster
from timeline_store.access.sessions import Person
from timeline_store.database import Database
from timeline_store.log.append import LockedLog


async def refuse_if_rights_changed(log: LockedLog, keyring: Keyring, caller: Caller) -> None:
    """Raise 403 if the caller has lost a role or a scope while their request waited for the tenant's lock."""
    if caller.key_id:
        key = await roster.present_key(log.conn, keyring, log.tenant, caller.key_id)
        is_unchanged = key is not None and caller.scopes.issubset(key.scopes)
    elif caller.person:
        grants = await members.grants_of(log.conn, keyring, caller.person.labels)
        scopes = {scope for grant in grants if grant.tenant == log.tenant for scope in ROLES[grant.role]}
        is_unchanged = all(ROLES[grant.role] <= scopes for grant in caller.grants)
    else:
        return
    if not is_unchanged:
        raise Refusal(403, "scope_required", "Your role has changed.")


async def follow_groups(db: Database, writer: Writer, keyring: Keyring, person: Person) -> None:
    """Take from the keys of somebody who has just signed in what they have lost by leaving a group at the provider.

    A failure is logged, and the sign-in goes on.
    """
    async with db.reading() as conn:
        tenants = await people.tenants_used_by(conn, person.subject)
        grants = await members.grants_of(conn, keyring, person.labels)
    for tenant in tenants:
        own = [grant for grant in grants if grant.tenant == tenant]
        marks = people.Marks(keyring, tenant).of_person(person.own_labels, own)
        with log_failures("follow_groups", tenant):
            async with db.writing() as conn:
                await people.note_person(conn, tenant, people.KnownPerson(person.subject, person.name, marks))
                has_too_much = await roster.keys_beyond_role(conn, keyring, tenant, person.subject)
            if has_too_much:
                async with writer.locked(tenant) as log:
                    for key, left in await roster.keys_beyond_role(log.conn, keyring, tenant, person.subject):
                        await keys.narrow_key(log, keyring, key, left, person.subject)
