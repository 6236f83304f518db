"""`chain_integrity` alerts, for what the witness and scheduled verification find."""

from timeline_chain.verifier import Reason
from timeline_contracts.anomaly.alerts import INTEGRITY
from timeline_contracts.anomaly.rules import derived_id
from timeline_contracts.names import TENANT
from timeline_runtime.messaging.outbox import Outbox
from timeline_store.anomaly import alerts
from timeline_store.database import Database
from timeline_store.integrity.breaks import Break, list_breaks

_THE_WITNESS_SAYS = (Reason.ROLLED_BACK, Reason.FORKED, Reason.LOG_VANISHED)


class IntegrityAlerts:
    """Raises the alerts that no rule can switch off, fold or mute."""

    def __init__(self, db: Database, outbox: Outbox) -> None:
        self._db, self._outbox = db, outbox
        self._reported: set[Break] = set()

    async def raise_once(self, tenant: str, source: str, reason: str, at: int | None, evidence: object) -> None:
        """Raise one alert for each piece of `evidence`, however many replicas find it, and however often."""
        alert_id = derived_id(tenant, INTEGRITY, source, evidence)
        place = f" at entry {at:,}" if at else ""
        text = f"The {source} found {reason}{place}; expected an unbroken log. Run `timeline verify`."
        details = {"source": source, "reason": reason, "sequence": at}
        async with self._db.writing() as conn:
            await alerts.raise_once(conn, tenant, alert_id, INTEGRITY, "critical", text, details)
        self._outbox.wake(alerts.TOPIC)

    async def report_verification(self) -> None:
        """Raise an alert for each break that scheduled verification has found."""
        async with self._db.reading() as conn:
            found = await list_breaks(conn)
        # A break is the same for as long as each round finds it. One that comes back after it was mended is news.
        current = {known._replace(through=0, last_round=0) for known in found}
        self._reported &= current
        for known in sorted(current - self._reported):
            if (
                known.reason in tuple(Reason)
                and known.reason not in _THE_WITNESS_SAYS
                and TENANT.fullmatch(known.tenant)
            ):
                evidence = known.first_round, known.sequence, known.reason
                await self.raise_once(known.tenant, "verification", known.reason, known.sequence or None, evidence)
            self._reported.add(known)
