"""Whether a tenant's access log is on."""

from timeline_chain.records import system_event
from timeline_contracts.times import now
from timeline_contracts.wire import Time, Wire
from timeline_store.database import Connection
from timeline_store.eventing.temporal import Change, Store
from timeline_store.log.append import LockedLog

ENABLE = "enable_access_log"

_ONLY = "switch"


class _Switch(Wire):
    enabled: bool
    set_at: Time


SWITCH = Store("access_log", _Switch, lambda switch: switch.set_at)


async def is_enabled(conn: Connection, tenant: str) -> bool:
    switch = await SWITCH.get(conn, tenant, _ONLY)
    return bool(switch and switch.enabled)


async def set_enabled(log: LockedLog, enabled: bool, by: str | None) -> None:
    action = ENABLE if enabled else "disable_access_log"
    change = Change(action, by, await log.record(system_event(action, {"enabled": enabled}, by=by)))
    await SWITCH.write(log.conn, log.tenant, change, {_ONLY: _Switch(enabled=enabled, set_at=now())})
