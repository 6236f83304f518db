"""The alert about a source that has gone silent. `Progress.end_silence` resolves it.

Silence is judged only by a poll that has read all there is, or that the source has refused for just as long. So
neither a worker that was down, nor a stalled chain, nor a paused source raises it.
"""

from datetime import datetime, timedelta

from timeline_contracts.anomaly.alerts import SOURCE_SILENT, StoredAlert
from timeline_contracts.anomaly.rules import derived_id
from timeline_contracts.connectors.sources import SourceDefinition
from timeline_contracts.times import format_time, now
from timeline_detection.wording import duration
from timeline_store.anomaly import alerts
from timeline_store.connectors.registry import Connector
from timeline_store.connectors.sources import Progress
from timeline_store.database import Connection

_TIME_TO_RECONNECT = timedelta(minutes=5)


def limit_of(definition: SourceDefinition) -> timedelta:
    minutes = definition.silent_after_minutes
    return timedelta(minutes=minutes) if minutes else timedelta.max


def excuse(progress: Progress, definition: SourceDefinition, unwatched: timedelta, time: datetime) -> None:
    """Leave a span out of the silence, and give the senders time to come back after it."""
    if not progress.silence_alert:
        earliest = time - max(limit_of(definition) - _TIME_TO_RECONNECT, timedelta())
        progress.quiet_since = min(max(progress.quiet_since + unwatched, earliest), time)


async def judge(
    conn: Connection, source: Connector, definition: SourceDefinition, progress: Progress, time: datetime
) -> None:
    """Raise the alert if nothing had come for too long at `time`, unless this silence has one."""
    if progress.silence_alert or (silence := time - progress.quiet_since) < limit_of(definition):
        return
    alert_id = derived_id(source.tenant, SOURCE_SILENT, source.id, format_time(progress.quiet_since))
    # An alert's history is never erased, so it has neither the source's name nor its search.
    details = {"role": "source", "connector_id": source.id, "kind": definition.kind}
    alert = StoredAlert(
        id=alert_id,
        rule_name="A source is silent",
        rule_kind=SOURCE_SILENT,
        severity="error",
        **dict.fromkeys(("detected_at", "raised_at", "last_seen_at"), now()),
        first_seen_at=progress.quiet_since,
        details=details,
        sentence=f"The {definition.kind} source {source.id} has delivered nothing for {duration(silence)}.",
        next_steps="Check that its logging is still switched on, and who changed it last.",
    )
    await alerts.raise_alerts(conn, source.tenant, {alert_id: alert})
    progress.silence_alert = alert_id
