"""Which destinations of a restored database are no longer meant to get anything."""

import msgspec

from timeline_chain.keys import Keyring
from timeline_store.access import members
from timeline_store.access.leavers import leaving_choosers
from timeline_store.access.withdrawals import Withdrawal
from timeline_store.connectors import registry
from timeline_store.connectors.registry import Connector
from timeline_store.database import Connection


async def is_withdrawn(conn: Connection, keyring: Keyring, destination: Connector) -> bool:
    """Say whether the restore undid this destination's pause or removal, or that of an admin who chose it."""
    tenant, choosers = destination.tenant, await registry.choosers_of(conn, destination)
    query = """SELECT sealed FROM timeline.lost_withdrawals
               WHERE tenant_id = $1 AND applied_at IS NULL AND NOT is_erasure"""
    for withdrawal in filter(None, [Withdrawal.read(keyring, row[0]) for row in await conn.fetch(query, tenant)]):
        details = msgspec.json.decode(withdrawal.details)
        if details.get("id") == destination.id:
            return True
        if withdrawal.action in (members.REMOVE, members.CHANGE_ROLE):
            member = await members.MEMBERS.get(conn, tenant, details["id"])
            role = details["role"] if withdrawal.action == members.CHANGE_ROLE else None
            if member and (await leaving_choosers(conn, keyring, tenant, member, role, None)).intersection(choosers):
                return True
    return False
