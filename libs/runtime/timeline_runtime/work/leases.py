"""Holding a fenced lease for the length of a piece of work."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from timeline_contracts.errors import Refusal
from timeline_runtime.loops import cancel
from timeline_store.database import Database
from timeline_store.eventing.leases import Lease, LeaseLost, acquire


@asynccontextmanager
async def try_lease(db: Database, name: str, tenant: str, seconds: float) -> AsyncIterator[Lease | None]:
    """Take the lease and renew it until the block ends. Yields None if another worker has it.

    Renewal alone makes nothing safe, because a paused process stops renewing without knowing it. Every transaction
    that depends on the lease must call `Lease.hold`.
    """
    async with db.writing() as conn:
        lease = await acquire(conn, name, tenant, seconds)
    if lease is None:
        yield None
        return

    renewal = asyncio.create_task(_keep_renewing(db, lease))
    try:
        yield lease
    finally:
        await cancel([renewal])
        with suppress(Refusal):
            async with db.writing() as conn:
                await lease.release(conn)


async def _keep_renewing(db: Database, lease: Lease) -> None:
    with suppress(LeaseLost):
        while True:
            await asyncio.sleep(lease.seconds / 3)
            with suppress(Refusal):
                async with db.writing() as conn:
                    await lease.hold(conn)
