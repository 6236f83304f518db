"""Turning stored alerts into the API's answers."""

from collections.abc import Sequence
from datetime import datetime

from aiohttp import web

from timeline_contracts.anomaly.alerts import Alert, AlertStatus, AlertVerdict, StoredAlert
from timeline_contracts.wire import Editable
from timeline_runtime.http.etags import response_with_tag, tagged
from timeline_runtime.settings import Settings
from timeline_store.anomaly.alert_lists import later_alerts
from timeline_store.anomaly.alerts import shown
from timeline_store.anomaly.triage import notes_of
from timeline_store.database import Connection


class Triage(Editable):
    """What people set of an alert. Its `ETag` is of this alone, so that more events spoil nobody's edit."""

    status: AlertStatus
    assignee: str | None
    verdict: AlertVerdict | None


def triage_of(alert: Alert | StoredAlert) -> Triage:
    return Triage(status=alert.status, assignee=alert.assignee, verdict=alert.verdict)


def alert_response(alert: Alert, status: int = 200) -> web.Response:
    return response_with_tag(alert, tagged(triage_of(alert)).etag, status)


async def with_notes(
    conn: Connection, tenant: str, stored: Sequence[StoredAlert], settings: Settings, as_of: datetime | None = None
) -> list[Alert]:
    """Show these alerts with the notes that they have, or had at a time, and with the alerts that came after them."""
    alerts = await shown(conn, tenant, stored, settings.public_url)
    notes = await notes_of(conn, tenant, [alert.id for alert in alerts])
    later = await later_alerts(conn, tenant, stored if as_of is None else [])
    for alert in alerts:
        alert.followed_by = later[alert.id]
        alert.notes = [note for note in notes[alert.id] if as_of is None or note.created_at <= as_of]
    return alerts
