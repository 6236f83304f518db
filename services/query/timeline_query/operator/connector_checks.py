"""How the installation's sources and destinations fare, for the doctor and the metrics."""

from collections import Counter
from typing import NamedTuple

from timeline_contracts.operations import Check
from timeline_query.operator.findings import check, listed
from timeline_runtime.settings import Settings
from timeline_store import followers
from timeline_store.connectors import heartbeat
from timeline_store.database import Connection

STATES = "ok", "retrying", "unserved", "stalled"

_ENABLED = """
    SELECT tenant_id, count(*), count(failing_since) FROM timeline.connectors
    WHERE (definition::json ->> 'enabled')::boolean GROUP BY tenant_id ORDER BY tenant_id
"""
_RESTING = "SELECT consumer FROM eventing.consumer_checkpoints WHERE retry_at > now() - interval '1 minute'"


class ConnectorStates(NamedTuple):
    """How many enabled connectors of each tenant are in each state.

    A stalled destination has work, and neither moves nor fails. That is the worker's fault, not its receiver's.
    """

    ok: Counter[str]
    retrying: Counter[str]
    unserved: Counter[str]
    stalled: Counter[str]


async def connector_states(conn: Connection, settings: Settings) -> ConnectorStates:
    states = ConnectorStates(Counter(), Counter(), Counter(), Counter())
    if not (tenants := await conn.fetch(_ENABLED)):
        return states
    if not await heartbeat.is_served(conn, settings.lease_seconds):
        return states._replace(unserved=Counter({tenant: enabled for tenant, enabled, _ in tenants}))
    resting = {row[0] for row in await conn.fetch(_RESTING)}
    for kind in (followers.EVENT_DESTINATIONS, followers.ALERT_DESTINATIONS):
        for lag in await followers.lags(conn, kind):
            if lag.stuck_seconds > settings.unmoved_seconds and not lag.failure and lag.name not in resting:
                states.stalled[lag.tenant] += 1
    for tenant, enabled, failing in tenants:
        states.retrying[tenant], states.ok[tenant] = failing, max(enabled - failing - states.stalled[tenant], 0)
    return states


def connectors_check(states: ConnectorStates) -> Check:
    def named(what: str, counts: Counter[str]) -> str:
        return listed(what, [f"{tenant} ({count})" for tenant, count in (+counts).items()])

    return check(
        "connectors",
        f"Sources and destinations that are enabled: {states.ok.total()}. None is failing or stalled.",
        ("degraded", named("No worker serves the connectors of", states.unserved), "Start the connectors service."),
        (
            "degraded",
            named("Destinations that do not move", states.stalled),
            "Restart or scale the connectors service.",
        ),
        ("degraded", named("Failing connectors", states.retrying), "Each one's status tells the tenant's admin why."),
    )
