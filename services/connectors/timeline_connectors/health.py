"""How each connector fares: its status, the worker's metrics, and the alert when it keeps failing."""

import json
from datetime import timedelta

from prometheus_client import Counter

from timeline_contracts.anomaly.alerts import CONNECTOR_FAILING, StoredAlert
from timeline_contracts.anomaly.rules import derived_id
from timeline_contracts.times import format_time, now
from timeline_detection.wording import duration
from timeline_runtime.settings import Settings
from timeline_runtime.telemetry.metrics import Metrics
from timeline_store.anomaly import alerts
from timeline_store.anomaly.triage import resolve_own_alert
from timeline_store.connectors import registry
from timeline_store.connectors.registry import Connector
from timeline_store.database import Connection


class Health:
    """Records the outcome of connectors' tries. The caller's transaction holds the connector's lease."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._patience = timedelta(minutes=settings.connector_alert_minutes)
        self._items = Counter(
            "timeline_delivered",
            "Events and alerts handed to destinations.",
            ["kind", "result"],
            registry=metrics.registry,
        )
        self._failures = Counter(
            "timeline_connector_failures", "Tries that failed.", ["role", "kind"], registry=metrics.registry
        )

    def count(self, kind: str, sent: int, skipped: int) -> None:
        self._items.labels(kind, "sent").inc(sent)
        self._items.labels(kind, "skipped").inc(skipped)

    async def succeeded(self, conn: Connection, connector: Connector) -> None:
        """Clear the error, and resolve the alert of the outage that this ends, if it had one."""
        await registry.note_success(conn, connector)
        if connector.failing_since:
            await resolve_own_alert(conn, connector.tenant, _alert_id(connector))

    async def failed(self, conn: Connection, connector: Connector, error: str) -> None:
        """Show the error, and raise one alert for each outage that lasts."""
        kind, since, time = json.loads(connector.definition)["kind"], connector.failing_since, now()
        self._failures.labels(connector.role, kind).inc()
        await registry.note_failure(conn, connector, error)
        if since is None or time - since < self._patience:
            return
        alert_id = _alert_id(connector)
        if await alerts.ALERTS.get(conn, connector.tenant, alert_id) is None:
            # An alert's history is never erased, so it has neither the connector's name nor the receiver's words.
            sentence = f"The {kind} {connector.role} {connector.id} has been failing for {duration(time - since)}."
            alert = StoredAlert(
                id=alert_id,
                rule_name=f"A {connector.role} keeps failing",
                rule_kind=CONNECTOR_FAILING,
                severity="warning",
                **dict.fromkeys(("detected_at", "raised_at", "last_seen_at"), time),
                first_seen_at=since,
                details={"role": connector.role, "connector_id": connector.id, "kind": kind},
                sentence=f"{sentence} Its status says why.",
            )
            await alerts.raise_alerts(conn, connector.tenant, {alert_id: alert})


def _alert_id(connector: Connector) -> str:
    assert connector.failing_since
    return derived_id(connector.tenant, CONNECTOR_FAILING, connector.id, format_time(connector.failing_since))
