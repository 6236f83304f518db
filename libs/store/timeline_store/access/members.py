"""A tenant's members: the people and groups that have a role in it."""

import hashlib
import uuid
from collections.abc import Iterable
from typing import Any, NamedTuple

from timeline_chain.keys import Keyring
from timeline_chain.records import unless_address
from timeline_contracts.access import Member, MemberRequest, Role
from timeline_contracts.times import now
from timeline_store.access.records import author_of, first_records, record_change
from timeline_store.access.seals import is_sealed, seal
from timeline_store.database import Connection
from timeline_store.eventing.temporal import Change, Store
from timeline_store.log.append import LockedLog

ADD, CHANGE_ROLE, REMOVE = "add_member", "change_role", "remove_member"

_FORGOTTEN = "[REDACTED]"
# The seal goes too, because anybody could try addresses against a signature.
_FORGET_NAME = f"""
    UPDATE timeline.temporal_events SET value = (value::jsonb || '{{"subject": "{_FORGOTTEN}", "seal": ""}}')::text
    WHERE store = 'members' AND tenant_id = $1 AND subject_id = $2 AND value IS NOT NULL
"""


class StoredMember(Member):
    seal: str = ""

    def facts(self, tenant: str) -> tuple[Any, ...]:
        return "member", tenant, self.id, self.subject, self.group, self.role


class Grant(NamedTuple):
    """One role that a person has in one tenant, and the id of the member that gives it."""

    tenant: str
    role: Role
    member_id: str


def subject_label(subject: str) -> str:
    """Addresses are compared in any case, but only in ASCII: `lower` would turn a Kelvin sign into a `k`."""
    return _label("subject", subject.encode().lower().decode() if "@" in subject else subject)


def group_label(group: str) -> str:
    return _label("group", group)


def _label(kind: str, name: str) -> str:
    return f"{kind}:{hashlib.sha256(name.encode()).hexdigest()}"


def label_of(member: MemberRequest) -> str:
    """Return what is equal for two members if they name the same person or group."""
    return subject_label(member.subject) if member.subject else group_label(member.group or "")


MEMBERS = Store("members", StoredMember, lambda member: member.created_at, lambda member: [label_of(member)])


async def grants_of(conn: Connection, keyring: Keyring, labels: Iterable[str]) -> list[Grant]:
    """Return the roles, in all tenants, of the person who has these labels."""
    wanted = set(labels)
    query = "SELECT tenant_id, value FROM timeline.temporal_current WHERE store = 'members' AND labels && $1::text[]"
    grants = []
    for tenant, value in await conn.fetch(query, list(wanted)):
        member = StoredMember.model_validate_json(value)
        if label_of(member) in wanted and is_sealed(keyring, member.seal, *member.facts(tenant)):
            grants.append(Grant(tenant, member.role, member.id))
    return sorted(grants)


async def add_member(log: LockedLog, keyring: Keyring, wanted: MemberRequest, by: str | None) -> StoredMember:
    member = StoredMember(**dict(wanted), id=str(uuid.uuid4()), created_at=now(), created_by=unless_address(by))
    return await _put(log, keyring, ADD, member, by)


async def change_role(
    log: LockedLog, keyring: Keyring, member: StoredMember, role: Role, by: str | None
) -> StoredMember:
    return await _put(log, keyring, CHANGE_ROLE, member.model_copy(update={"role": role}), by, was=member.role)


async def remove_member(log: LockedLog, member: StoredMember, by: str | None) -> None:
    """Remove a member. A person's name goes from the history too, and stays only in the notes of their records."""
    await MEMBERS.write(log.conn, log.tenant, await _record(log, REMOVE, member, by), {member.id: None})
    if member.subject:
        await log.conn.execute(_FORGET_NAME, log.tenant, member.id)


async def all_who_were_admins(conn: Connection, tenant: str) -> list[StoredMember]:
    query = """SELECT value FROM timeline.temporal_events
               WHERE store = 'members' AND tenant_id = $1 AND value::json ->> 'role' = 'admin'"""
    return [StoredMember.model_validate_json(row[0]) for row in await conn.fetch(query, tenant)]


async def as_shown(conn: Connection, tenant: str, members: list[StoredMember]) -> list[Member]:
    """Return the members without their seals, and with what only their records say of them."""
    incomplete = [member.id for member in members if member.subject == _FORGOTTEN or not member.created_by]
    records = await first_records(conn, tenant, MEMBERS.name, incomplete)
    shown = [Member(**member.model_dump(exclude={"seal"})) for member in members]
    for member in shown:
        member.created_by = member.created_by or author_of(records.get(member.id))
        if member.subject == _FORGOTTEN:
            member.subject = records.get(member.id, {}).get("note") or _FORGOTTEN
    return shown


async def _put(
    log: LockedLog, keyring: Keyring, action: str, member: StoredMember, by: str | None, **details: str
) -> StoredMember:
    member.seal = seal(keyring, *member.facts(log.tenant))
    await MEMBERS.write(log.conn, log.tenant, await _record(log, action, member, by, **details), {member.id: member})
    return member


async def _record(log: LockedLog, action: str, member: Member, by: str | None, **details: str) -> Change:
    """Append the change's system record. Who the member is goes into its note, which an erasure can remove."""
    details |= {"id": member.id, "kind": "person" if member.subject else "group", "role": member.role}
    return await record_change(log, action, details, by, member.subject or member.group, "member")
