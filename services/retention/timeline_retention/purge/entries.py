"""Purging one tenant's expired entries, a verified page at a time."""

import asyncio
import time
from collections import Counter
from datetime import datetime, timedelta

from timeline_chain.records import Purge, to_ranges
from timeline_contracts.governance import EffectivePolicy
from timeline_contracts.names import CLASSIFICATIONS
from timeline_contracts.times import format_time
from timeline_retention.ledger import Fence, Ledger
from timeline_runtime.settings import Settings
from timeline_store.expiry import Expiry
from timeline_store.governance import removal
from timeline_store.governance.state import effective
from timeline_store.integrity.intact import Intact
from timeline_store.log.reader import LogReader

_WINDOW = 50_000


def cutoff_of(policy: EffectivePolicy, at: datetime) -> datetime:
    """Give the time before which an event has expired under the policy."""
    assert policy.days
    return at - timedelta(days=policy.days)


class EntryPurge:
    """A purge of one tenant's entries, which counts as it goes. Without a fence it only counts what would go."""

    def __init__(self, ledger: Ledger, settings: Settings, at: datetime, fence: Fence | None) -> None:
        self._ledger, self._settings, self._at, self._fence = ledger, settings, at, fence
        self.purged: Counter[str] = Counter()
        """How many entries went, by classification."""
        self.held = 0
        self.damaged: list[int] = []

    async def run(self) -> None:
        size = self._ledger.size if self._policies() else 0
        for first in range(1, size + 1, _WINDOW):
            candidates = await self._expired_by_the_table(first, min(first + _WINDOW - 1, size))
            began = time.monotonic()
            async for page in self._ledger.verified_pages(candidates):
                self.damaged += page.damaged
                await self._purge(page.intact)
                await rest(began, self._settings.retention_duty)
                began = time.monotonic()

    def _policies(self) -> list[EffectivePolicy]:
        """Return the policies under which something can expire."""
        policies = effective(self._settings.retention_days, self._ledger.policies.values())
        return [policies[name] for name in CLASSIFICATIONS if policies[name].days]

    async def _expired_by_the_table(self, first: int, last: int) -> list[int]:
        policies = {
            policy.classification: Expiry(policy.count_from, cutoff_of(policy, self._at)) for policy in self._policies()
        }
        async with self._ledger.db.reading() as conn:
            return await LogReader(conn, self._ledger.tenant).expired(policies, first, last)

    async def _purge(self, entries: list[Intact]) -> None:
        records, held = self._decide(entries)
        if records and self._fence:
            async with self._ledger.locked() as log:
                await self._fence(log.conn)
                records, held = self._decide(entries)  # By the policies and holds as they are under the lock.
                for record in records:
                    await removal.purge(log, record)
            self._ledger.wrote_removal(log)
        self.held += held
        for record in records:
            self.purged[record.classification] += sum(last - first + 1 for first, last in record.ranges)

    def _decide(self, entries: list[Intact]) -> tuple[list[Purge], int]:
        """Give a purge record for each classification that has entries to go, and the number that holds keep."""
        records, held = [], 0
        for policy in self._policies():
            cutoff = format_time(cutoff_of(policy, self._at))
            record = Purge([(1, 2**53)], policy.classification, policy.days or 0, policy.count_from, cutoff)
            expired = [verified for verified in entries if record.authorises(verified.link, "header")]
            free = [verified.link.sequence for verified in expired if not self._ledger.is_held(verified)]
            held += len(expired) - len(free)
            if free:
                record.ranges = to_ranges(free)
                records.append(record)
        return records, held


async def rest(began: float, duty: float) -> None:
    """Leave the database to ingest, until the work since the monotonic time `began` was the share `duty` of all."""
    await asyncio.sleep((time.monotonic() - began) * (1 / duty - 1))
