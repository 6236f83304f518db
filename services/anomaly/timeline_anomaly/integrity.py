"""`chain_integrity` alerts, for what the witness finds."""

from timeline_runtime.messaging.outbox import Outbox
from timeline_store.anomaly import alerts
from timeline_store.database import Database
from timeline_store.integrity import breaks


class IntegrityAlerts:
    """Raises the alerts that no rule can switch off, fold or mute."""

    def __init__(self, db: Database, outbox: Outbox) -> None:
        self._db, self._outbox = db, outbox

    async def raise_once(self, tenant: str, source: str, reason: str, at: int | None, evidence: object) -> None:
        """Raise one alert for each piece of `evidence`, however many replicas find it, and however often."""
        async with self._db.writing() as conn:
            await breaks.raise_alert(conn, tenant, source, reason, at, evidence)
        self._outbox.wake(alerts.TOPIC)
