"""Updates of a catch-up's summary. It grows with every page of events, so its updates wait and go out together."""

from collections.abc import Sequence
from datetime import timedelta

from timeline_contracts.anomaly.alerts import StoredAlert
from timeline_contracts.times import now
from timeline_store.anomaly.alerts import ALERTS, announce_updates, change_alert
from timeline_store.database import Connection, Database
from timeline_store.eventing.temporal import Change

_LEAST_WAIT, _MOST_WAIT, _WAIT_BY_AGE = timedelta(minutes=1), timedelta(minutes=30), 4
"""A summary that keeps growing is announced again at the ages of 1, 5 and 25 minutes, and then every 30 minutes."""


async def defer(conn: Connection, tenant: str, grown: Sequence[StoredAlert]) -> None:
    """See to it that an update of each of these locked alerts is due."""
    query = "INSERT INTO timeline.alert_updates_due VALUES ($1, $2, now() + $3::interval) ON CONFLICT DO NOTHING"
    for alert in grown:
        wait = min(max(_WAIT_BY_AGE * (now() - alert.raised_at), _LEAST_WAIT), _MOST_WAIT)
        await conn.execute(query, tenant, alert.id, wait)


async def announce_due(db: Database) -> bool:
    """Announce the updates that are due, once however many replicas try. Return whether there were any."""
    async with db.reading() as conn:
        due = await conn.fetch("SELECT tenant_id, alert_id FROM timeline.alert_updates_due WHERE due_at <= now()")
    take = """DELETE FROM timeline.alert_updates_due WHERE tenant_id = $1 AND alert_id = $2 AND due_at <= now()
              RETURNING true"""
    for tenant, alert_id in due:
        async with db.writing() as conn:
            alert = await ALERTS.get(conn, tenant, alert_id, lock=True)
            if await conn.fetchval(take, tenant, alert_id) and alert:
                alert = await change_alert(conn, tenant, alert, Change("extend_alert"), revision=alert.revision + 1)
                await announce_updates(conn, tenant, [alert])
    return bool(due)
