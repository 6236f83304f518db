"""The delivery loop: one page of the follower is one message to one destination.

A message's span is stored before it is sent, and the position moves only after the receiver has taken it. So delivery
is at least once and in order, and a repeat has the id of the first try, on whichever replica. A message that the
receiver refuses is halved until one item is left, which is recorded and passed over. A destination of alerts that has
caught up also gets turns for the messages that it has postponed.

While a restore keeps a tenant closed, only alerts about the log's integrity are sent, ahead of the position. Anything
else might name somebody who has been erased.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from timeline_chain.keys import Keyring
from timeline_chain.records import system_event, to_ranges
from timeline_connectors.destinations.alert_batches import last_minute, must_gather, read_alerts, read_integrity_alert
from timeline_connectors.destinations.batches import Adapter, Batch, PartlyTaken, Rejected, Target
from timeline_connectors.destinations.event_batches import is_skip_record, read_events
from timeline_connectors.destinations.postponed import keep_for_recipients, put_off, read_postponed, strike_off
from timeline_connectors.destinations.refusals import FOR_MACHINES, FOR_PEOPLE, may_pass_over
from timeline_connectors.destinations.table import ADAPTERS
from timeline_connectors.destinations.targets import Targets
from timeline_connectors.destinations.withheld import close_ended_imports, count_withheld
from timeline_connectors.failures import Failure, as_failure
from timeline_connectors.health import Health
from timeline_contracts.connectors.base import ConnectorTest
from timeline_contracts.errors import Refusal
from timeline_runtime.connectors import testing
from timeline_runtime.restoring.restores import Restores
from timeline_runtime.telemetry.logs import log
from timeline_runtime.work.follower import Cursor
from timeline_runtime.writing.writer import Writer
from timeline_store import followers
from timeline_store.access.comparison import is_withdrawn
from timeline_store.connectors import destinations, registry
from timeline_store.connectors.destinations import SKIP, Progress
from timeline_store.connectors.registry import Connector
from timeline_store.database import Connection, Database
from timeline_store.eventing.leases import LeaseLost
from timeline_store.log.append import APPENDS_STOPPED, LockedLog
from timeline_store.log.reader import LogReader

_LONGEST_RETRY_AFTER = 3600


class _Skip(NamedTuple):
    """Items that are passed over. If the receiver did not say which it dropped, they are `number` of these."""

    reason: str
    sequences: list[int]
    number: int
    note: str | None = None


@dataclass
class _Try:
    """One destination's try at its next message."""

    cursor: Cursor
    connector: Connector
    target: Target
    adapter: Adapter
    progress: Progress

    @property
    def sends_events(self) -> bool:
        return self.target.definition.sends == "events"

    def message_id(self, batch: Batch, fingerprint: str) -> str:
        span = f"{self.cursor.position.epoch}_{batch.first}_{batch.last}"
        return f"{self.target.id}_{self.progress.round}_{span}_{fingerprint}"


class Delivery:
    def __init__(
        self, db: Database, writer: Writer, targets: Targets, health: Health, restores: Restores, keyring: Keyring
    ) -> None:
        self._db, self._writer, self._targets, self._health = db, writer, targets, health
        self._restores, self._keyring = restores, keyring

    async def handle_page(self, cursor: Cursor) -> None:
        is_closed = cursor.tenant in (await self._restores.compared()).closed
        async with self._db.reading() as conn:
            connector = await registry.find(conn, cursor.tenant, "destination", cursor.follower_id)
        if connector is None:
            return
        secret = None
        try:
            target = self._targets.open(connector)
            secret, progress = target.secret, Progress.model_validate_json(connector.progress)
            attempt = _Try(cursor, connector, target, ADAPTERS[target.definition.kind], progress)
            if target.definition.enabled and is_closed:
                await self._deliver_ahead(attempt)
            elif target.definition.enabled:
                has_news = attempt.sends_events or cursor.position.sequence < cursor.end
                await (self._deliver(attempt) if has_news else self._deliver_postponed(attempt))
        except LeaseLost:
            raise
        except Exception as error:
            failure = as_failure(error)
            async with self._db.writing() as conn:
                await cursor.hold(conn)
                await self._health.failed(conn, connector, failure.explain(secret))
            if failure is not error:
                raise
            raise Refusal(503, "delivery_failed", "", retry_after=_asked_wait(failure)) from None
        if is_closed:
            await self._restores.refuse_if_closed(cursor.tenant)  # The follower then waits, as after a failure.

    async def test(self, connector: Connector) -> ConnectorTest:
        """Send a message that says it is a test. Its outcome is the status, unless a real message is being tried."""
        secret, result = None, ConnectorTest(ok=True, detail="The receiver took a test message.")
        seconds = testing.SECONDS * 0.9  # The rest is for storing the outcome, before the test is given up.
        try:
            target = self._targets.open(connector)
            secret = target.secret
            async with asyncio.timeout(seconds):
                await ADAPTERS[target.definition.kind].test(target)
        except TimeoutError:
            result = ConnectorTest(ok=False, detail=f"The receiver had not answered a test after {seconds:g} seconds.")
        except Exception as error:
            if not isinstance(error, Failure):
                log.exception("work_failed", work="test", tenant=connector.tenant)
            result = ConnectorTest(ok=False, detail=as_failure(error).explain(secret))
        async with self._db.writing() as conn:
            current = await registry.find(conn, connector.tenant, "destination", connector.id, lock=True)
            if current and not Progress.model_validate_json(current.progress).is_trying():
                await (
                    self._health.succeeded(conn, current)
                    if result.ok
                    else registry.note_failure(conn, current, result.detail)
                )
        return result

    async def _deliver(self, attempt: _Try) -> None:
        progress = attempt.progress
        while True:
            batch, is_repeat = await self._read(attempt)
            if not batch.sequences:
                return await self._settle(attempt, batch, [], taken=False)
            if not is_repeat:
                if attempt.adapter.digests and must_gather(batch, progress.recent):
                    return None
                progress.under_way, progress.fingerprint = (batch.first, batch.last), batch.fingerprint()
            batch.id = attempt.message_id(batch, progress.fingerprint)
            await self._announce(attempt, batch)
            try:
                skips = await _send(attempt, batch)
            except Rejected as rejected:
                index = rejected.index if rejected.index in range(len(batch.sequences)) else None
                if index is not None or not attempt.sends_events or len(batch.sequences) == 1:
                    return await self._pass_over(attempt, batch, rejected, index)
                progress.most_items, progress.under_way = len(batch.sequences) // 2, None
                continue
            progress.refused_in_a_row = 0
            return await self._settle(attempt, batch, skips, taken=True)

    async def _deliver_postponed(self, attempt: _Try) -> None:
        """Try the postponed message that is due first. If it fails, it waits again, and alerts do not wait with it."""
        progress, skips, taken = attempt.progress, [], False
        async with self._db.writing() as conn:  # A notice is stored before it is sent, so that a repeat is the same.
            await self._hold(conn, attempt)
            await close_ended_imports(conn, attempt.target, progress)
            await _save_progress(conn, attempt)
        message = min(progress.postponed, key=lambda message: message.due_at, default=None)
        if message is None or message.due_at > time.time():
            return
        async with self._db.reading() as conn:
            batch = await read_postponed(conn, attempt.target, attempt.adapter, message)
        is_paced = attempt.adapter.digests and not message.recipient  # The others' mail has been counted already.
        if is_paced and must_gather(batch, progress.recent):
            return
        batch.id = attempt.message_id(batch, f"withheld{message.since:.0f}" if batch.withheld else batch.fingerprint())
        try:
            if batch.sequences:
                skips, taken = await _send(attempt, batch), True
        except Rejected as rejected:
            skips = [_Skip("refused", batch.sequences, len(batch.sequences), rejected.explain(attempt.target.secret))]
            if message.recipient:
                progress.bounce = skips[0].note
        except Failure as failure:
            put_off(message, failure.explain(attempt.target.secret), _asked_wait(failure))
            return await self._commit(attempt, [], partial(self._keep, attempt=attempt))
        strike_off(progress, message, batch)
        if taken and is_paced:
            progress.recent = [*last_minute(progress.recent), time.time()]
        progress.skipped += sum(skip.number for skip in skips)
        await self._commit(attempt, skips, partial(self._keep, attempt=attempt))

    async def _deliver_ahead(self, attempt: _Try) -> None:
        """Send the next alert about the log's integrity, unless the restore has brought this destination back."""
        cursor, progress = attempt.cursor, attempt.progress
        first = max(cursor.position.sequence, progress.sent_ahead) + 1
        async with self._db.reading() as conn:
            if attempt.sends_events or await is_withdrawn(conn, self._keyring, attempt.connector):
                return
            batch = await read_integrity_alert(conn, attempt.target, attempt.adapter, first, cursor.end)
        if batch.sequences:
            batch.id = attempt.message_id(batch, batch.fingerprint())
            skips = await _send(attempt, batch)
            progress.sent_ahead = batch.last
            progress.skipped += sum(skip.number for skip in skips)
            await self._commit(attempt, skips, partial(self._keep, attempt=attempt))

    async def _read(self, attempt: _Try) -> tuple[Batch, bool]:
        """Read the next message, and say whether it has been tried before."""
        cursor, target, adapter, progress = attempt.cursor, attempt.target, attempt.adapter, attempt.progress
        first, last, is_repeat = cursor.position.sequence + 1, cursor.end, False
        if progress.under_way and progress.under_way[0] == first and progress.under_way[1] <= last:
            last, is_repeat = progress.under_way[1], True
        async with self._db.reading() as conn:
            if attempt.sends_events:
                reader, most = LogReader(conn, target.tenant), progress.most_items or adapter.most_events
                batch = await read_events(reader, target, adapter, first, last, most, whole=is_repeat)
            else:
                batch = await read_alerts(conn, target, adapter, first, last, progress, whole=is_repeat)
        return batch, is_repeat

    async def _hold(self, conn: Connection, attempt: _Try) -> None:
        """Lock the position. An admin's change since this try began ends it, and the next begins afresh."""
        await attempt.cursor.hold(conn)
        current = await registry.find(conn, attempt.target.tenant, "destination", attempt.target.id)
        if current is None or Progress.model_validate_json(current.progress).round != attempt.progress.round:
            raise LeaseLost

    async def _announce(self, attempt: _Try, batch: Batch) -> None:
        """Store what is about to be sent."""
        async with self._db.writing() as conn:
            await self._hold(conn, attempt)
            await _save_progress(conn, attempt)
            span = batch.sequences[0], batch.sequences[-1]
            await destinations.note_sending(conn, attempt.connector, attempt.target.definition, *span)

    async def _pass_over(self, attempt: _Try, batch: Batch, rejected: Rejected, index: int | None) -> None:
        """Go past what the receiver refused, unless it seems to refuse everything, which somebody must mend."""
        progress, adapter, refused = attempt.progress, attempt.adapter, batch.sequences
        patience = FOR_PEOPLE if adapter.for_people else FOR_MACHINES
        if index:
            progress.refused_in_a_row = 0
        if not may_pass_over(progress, patience):
            run = f"It has refused {progress.refused_in_a_row + 1:,} in a row."
            raise Failure(f"{rejected} {run}", reply=rejected.reply)
        if index is not None:
            refused = [batch.sequences[index]]
            batch.last, batch.sequences = refused[0], batch.sequences[: index + 1]
        elif attempt.sends_events:
            empty = Batch(batch.first, batch.first - 1, f"{batch.id}_empty", checkpoint=batch.checkpoint)
            await adapter.send(attempt.target, empty)
        elif not adapter.for_people:
            await adapter.test(attempt.target)
        elif batch.last == attempt.cursor.end:  # It blocks nothing yet, and the destination may be mended meanwhile.
            raise rejected
        progress.refused_in_a_row += 1
        progress.last_refused_at = time.time()
        skip = _Skip("refused", refused, len(refused), rejected.explain(attempt.target.secret))
        works = not adapter.for_people and progress.refused_in_a_row <= patience.in_a_row
        await self._settle(attempt, batch, [skip], taken=works)

    async def _settle(self, attempt: _Try, batch: Batch, skips: list[_Skip], *, taken: bool) -> None:
        """Move past the batch, together with the records of what was passed over. `taken`: the receiver works."""
        progress, adapter = attempt.progress, attempt.adapter
        sent = len(batch.sequences) - sum(skip.number for skip in skips)
        # Two destinations that each recorded the refusal of the other's records would never end.
        skip_records = {event.view["sequence"] for event in batch.events if is_skip_record(event.view)}
        for reason, sequences in batch.unsendable.items():
            if passed := [sequence for sequence in sequences if sequence <= batch.last]:
                skips.append(_Skip(reason, passed, len(passed)))
        progress.under_way = None
        progress.skipped += sum(skip.number for skip in skips)
        if taken and adapter.digests:
            progress.recent = [*last_minute(progress.recent), time.time()]
        if taken and progress.most_items:
            grown = progress.most_items + progress.most_items // 4 + 1
            progress.most_items = grown if grown < adapter.most_events else None
        recorded = [skip for skip in skips if not skip_records.issuperset(skip.sequences)]
        await self._commit(attempt, recorded, partial(self._move, attempt=attempt, batch=batch, taken=taken))
        self._health.count(attempt.target.definition.kind, sent, sum(skip.number for skip in skips))

    async def _commit(self, attempt: _Try, skips: list[_Skip], write: Callable[[Connection], Awaitable[None]]) -> None:
        """Write in one transaction with a record of each skip. Without any, the log need not be locked."""
        try:
            if skips:
                async with self._writer.locked(attempt.target.tenant) as locked:
                    await write(locked.conn)
                    return await _record(locked, attempt.target, skips)
        except Refusal as refusal:
            # A log that takes no entries may be under attack. Its alerts must not wait, so the skips are only counted.
            if attempt.sends_events or refusal.error_code not in APPENDS_STOPPED:
                raise
        async with self._db.writing() as conn:
            await write(conn)

    async def _move(self, conn: Connection, attempt: _Try, batch: Batch, *, taken: bool) -> None:
        cursor = attempt.cursor
        await self._hold(conn, attempt)
        await cursor.advance(conn, batch.last)
        await count_withheld(conn, attempt.target, attempt.progress, batch)
        await _save_progress(conn, attempt)
        if taken:
            await self._report(conn, attempt)
            if batch.last == cursor.end and (seconds := attempt.target.config.get("flushSeconds")):
                await followers.rest(conn, cursor.lease.name, cursor.tenant, seconds)

    async def _keep(self, conn: Connection, attempt: _Try) -> None:
        """Store the outcome of a message that was sent out of turn, which leaves the position where it is."""
        await self._hold(conn, attempt)
        await _save_progress(conn, attempt)
        await self._report(conn, attempt)

    async def _report(self, conn: Connection, attempt: _Try) -> None:
        """Set the status after a try. It is failing for as long as a postponed message is, or mail bounces."""
        errors = (message.error for message in attempt.progress.postponed if message.error)
        if error := next(errors, attempt.progress.bounce):
            await self._health.failed(conn, attempt.connector, error)
        else:
            await self._health.succeeded(conn, attempt.connector)


async def _send(attempt: _Try, batch: Batch) -> list[_Skip]:
    """Send a message, and return what the receiver dropped of it. What it has only deferred is postponed."""
    skips = []
    try:
        await attempt.adapter.send(attempt.target, batch)
    except PartlyTaken as partly:
        keep_for_recipients(attempt.progress, batch, partly.deferred)
        if partly.dropped:
            skips = [_Skip("dropped", batch.sequences, partly.dropped, partly.explain(attempt.target.secret))]
    if attempt.adapter.for_people and not batch.recipient:
        attempt.progress.bounce = skips[0].note if skips else None
    return skips


async def _record(locked: LockedLog, target: Target, skips: list[_Skip]) -> None:
    for skip in skips:
        details: dict[str, object] = {"id": target.id, "sends": target.definition.sends, "reason": skip.reason}
        details |= {"ranges": to_ranges(skip.sequences), "count": skip.number}
        await locked.record(system_event(SKIP, details, note=skip.note, resource=("destination", target.id)))


async def _save_progress(conn: Connection, attempt: _Try) -> None:
    await registry.set_progress(conn, attempt.connector, attempt.progress.as_stored())
    if not attempt.sends_events:
        due_at = attempt.progress.next_due_at()
        await followers.wake_in(conn, attempt.cursor.lease.name, attempt.cursor.tenant, due_at and due_at - time.time())


def _asked_wait(failure: Failure) -> float:
    return min(failure.retry_after or 0, _LONGEST_RETRY_AFTER)
