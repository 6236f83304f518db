"""Purging the content of one tenant's expired events in the causal timeline."""

import time
from datetime import datetime, timedelta
from typing import Any

from timeline_contracts.governance import TIMELINE_CLASS
from timeline_contracts.timeline_events import TimelineEvent
from timeline_contracts.times import format_time
from timeline_retention.ledger import Fence, Ledger
from timeline_retention.purge.entries import rest
from timeline_retention.timeline_removal import TimelineRemoval, pages_through
from timeline_runtime.settings import Settings
from timeline_store.causal.reader import TimelineReader


async def purge_timeline(ledger: Ledger, settings: Settings, at: datetime, fence: Fence | None) -> TimelineRemoval:
    """Purge what has expired by `at`. Nothing expires unless the tenant has a policy for the class `timeline`."""

    def record_details() -> dict[str, Any]:
        policy = ledger.policies[TIMELINE_CLASS]
        cutoff = format_time(at - timedelta(days=policy.days))
        return {"days": policy.days, "countFrom": policy.count_from, "cutoff": cutoff}

    def expired(event: TimelineEvent) -> bool:
        if not (policy := ledger.policies.get(TIMELINE_CLASS)) or event.removed == "purged":
            return False
        counted = event.received_at if policy.count_from == "received" else event.ts_wall
        return format_time(counted) < format_time(at - timedelta(days=policy.days))

    removal = TimelineRemoval(ledger, fence, "purged", expired, record_details)
    if policy := ledger.policies.get(TIMELINE_CLASS):
        async with ledger.db.reading() as conn:
            timeline = await TimelineReader.open(conn, ledger.tenant)
            last = await timeline.last_position()
        column = "received_at" if policy.count_from == "received" else "ts_wall"
        old = f"{column} < {{}}", at - timedelta(days=policy.days)
        not_purged = "removed IS DISTINCT FROM {}", "purged"
        async for events in pages_through(ledger.db, ledger.tenant, last, old, not_purged):
            began = time.monotonic()
            await removal.remove(events)
            await rest(began, settings.retention_duty)
    return removal
