"""A caller's rights at the moment of a change, so that nobody hands on what is being taken from them."""

from timeline_chain.keys import Keyring
from timeline_contracts.access import ROLES
from timeline_contracts.errors import Refusal
from timeline_runtime.auth.caller import Caller
from timeline_store.access import members, roster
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
