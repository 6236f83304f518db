"""Keeping revocations, demotions and erasures in force through a restore from backup.

Each such withdrawal is copied to the broker, and the database notes how far it has been compared with those copies. A
restored database is behind in that, and the comparison then finds the withdrawals whose records it lacks. Their tenant
is closed until they have been applied again, which happens as soon as its log takes entries.
"""

import asyncio
import contextvars
from contextlib import suppress

from timeline_chain.keys import Keyring
from timeline_chain.notes import BadNote
from timeline_contracts.errors import Refusal
from timeline_runtime.integrity.withdrawal_stream import WithdrawalStream
from timeline_runtime.integrity.witness import WitnessUnavailable
from timeline_runtime.telemetry.logs import log
from timeline_runtime.work.loops import log_failures
from timeline_runtime.writing.writer import Writer
from timeline_store.access import comparison
from timeline_store.access.comparison import Comparison, StreamPlace
from timeline_store.access.withdrawals import Withdrawal, withdrawals_after
from timeline_store.database import Database
from timeline_store.log.history import stored_checkpoint
from timeline_store.log.reader import LogReader


def closed(tenant: str) -> Refusal:
    detail = (
        f"The database was restored, and {tenant} is closed until the revocations and erasures that this undid have "
        f"been applied again. An operator starts that with `timeline chain resume --tenant {tenant}`."
    )
    return Refusal(503, "restore_pending", detail)


class Restores:
    """Copies withdrawals to the broker, notices when the database lacks some, and applies those again."""

    def __init__(self, db: Database, keyring: Keyring, writer: Writer, stream: WithdrawalStream) -> None:
        self._db, self._keyring, self._writer, self._stream = db, keyring, writer, stream
        self._has_asked = False
        self._end: StreamPlace | None = None
        """Where the broker's stream ended when this process last asked."""
        self._comparing = asyncio.Lock()
        self._reading: asyncio.Task[Comparison] | None = None

    async def refuse_if_closed(self, tenant: str) -> None:
        """Raise 503 while a restore has undone any of the tenant's withdrawals."""
        if tenant in (await self.compared()).closed:
            raise closed(tenant)

    async def compared(self) -> Comparison:
        """Give the comparison as the database has it now. Requests that come together share one look at it."""
        if self._reading is None or self._reading.done():
            # In a context of its own, the look is no part of the request that happened to start it.
            self._reading = asyncio.create_task(self._read(), context=contextvars.Context())
            self._reading.add_done_callback(lambda task: task.cancelled() or task.exception())
        return await self._brought_up_to_date(await asyncio.shield(self._reading))

    async def compared_for_append(self) -> Comparison:
        """Give the same without a connection for reading, which slow queries may all have taken."""
        async with self._db.alone() as conn:
            known = await comparison.read_comparison(conn)
        return await self._brought_up_to_date(known)

    async def keep(self, tenant: str) -> None:
        """Copy the tenant's new withdrawals to the broker. If that fails, it is logged and left to the next sweep."""
        with log_failures("withdrawals", tenant), suppress(WitnessUnavailable):
            await self._copy(tenant, self._target(await self._stream.end()))
            await self._compare()

    async def reopen(self, tenant: str) -> int:
        """Apply again what a restore undid of a tenant, and count it. Raises while its log is stopped."""
        if tenant not in (await self._compare()).closed:
            return 0
        async with self._writer.locked(tenant) as locked:
            count = await comparison.apply_lost(locked, self._keyring)
        log.warning("withdrawals_applied_again", tenant=tenant, count=count)
        return count

    async def sweep(self) -> None:
        """Reopen the tenants that can be, and copy the withdrawals that nobody has copied yet."""
        for tenant in (await self._compare()).closed:
            with log_failures("restore", tenant):
                await self.reopen(tenant)
        if self._end is None:
            return
        async with self._db.alone() as conn:
            tenants = await comparison.tenants_with_news(conn, self._target(self._end))
        for tenant in tenants:
            await self.keep(tenant)

    def _target(self, end: StreamPlace) -> str:
        """Name the stream and the signing key, so that everything is copied again when either changes."""
        return f"{end.stream} {self._keyring.signer.verifier.label}"

    async def _copy(self, tenant: str, target: str) -> None:
        async with self._db.reading() as conn:
            reader, anchor = LogReader(conn, tenant), None
            with suppress(BadNote):  # Verification reports a bad head.
                anchor = await stored_checkpoint(reader, self._keyring.trusted)
            if anchor is None:
                return
            new = await withdrawals_after(reader, anchor, await comparison.kept_through(conn, anchor, target))
        for withdrawal in new:
            await self._stream.add(tenant, withdrawal.sealed(self._keyring))
        async with self._db.writing() as conn:
            await comparison.note_kept(conn, anchor, target)

    async def _read(self) -> Comparison:
        async with self._db.reading() as conn:
            return await comparison.read_comparison(conn)

    async def _brought_up_to_date(self, known: Comparison) -> Comparison:
        """Ask the broker only if the database may be behind it, so that a silent broker delays no request."""
        end, through = self._end or known.through, known.through
        is_behind = through.stream != end.stream or through.message < end.message
        return await self._compare() if is_behind or known.is_restored or not self._has_asked else known

    async def _compare(self) -> Comparison:
        """Compare the database with all that the broker has. Without the broker, only a restored one is refused."""
        async with self._comparing:
            async with self._db.alone() as conn:
                known = await comparison.read_comparison(conn)
            try:
                self._end = end = await self._stream.end()
                if known.through != end or known.is_restored:
                    known = await self._catch_up(known, end)
            except WitnessUnavailable as why:
                if known.is_restored:
                    detail = f"The database was restored or moved, and the broker must say what that undid: {why}."
                    raise Refusal(503, "restore_pending", detail) from None
            self._has_asked = True
            return known

    async def _catch_up(self, known: Comparison, end: StreamPlace) -> Comparison:
        is_same_stream = known.through.stream == end.stream and known.through.message <= end.message
        lost = []
        for message in range(known.through.message + 1 if is_same_stream else 1, end.message + 1):
            if withdrawal := Withdrawal.read(self._keyring, await self._stream.read(message)):
                async with self._db.alone() as conn:
                    lost += [withdrawal] * await comparison.is_lost(conn, withdrawal)
        try:
            async with self._db.writing() as conn:
                await comparison.note_compared(conn, self._keyring, end, lost)
                return await comparison.read_comparison(conn)
        except Refusal:
            if lost or known.is_restored:
                raise
            return known  # A database that takes no writes still serves reads, since it lacks nothing.
