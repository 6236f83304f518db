"""Deleting the rows outside the log that have served their time. Dead letters are announced first."""

from datetime import datetime, timedelta
from typing import NamedTuple

from timeline_contracts.anomaly.alerts import DEAD_LETTERS_EXPIRING
from timeline_contracts.anomaly.rules import derived_id
from timeline_contracts.times import format_time
from timeline_runtime.settings import Settings
from timeline_store.anomaly.alerts import raise_once
from timeline_store.database import Database

_BATCH = 5000
_HAS_HOLD = "EXISTS (SELECT FROM timeline.temporal_current h WHERE h.store = 'holds' AND h.tenant_id = old.tenant_id)"

_NOTICE = timedelta(days=7)
"""How long before a dead letter expires its tenant is told."""
_LEAST_NOTICE_DAYS = 2
"""A letter that was announced late, as after a hold or an outage, stays so long after its alert, whatever its age."""

# `$1` is the time, and `$2` the receipt before which a letter is due for its alert. Letters without a valid tenant are
# under '', and have nobody to tell. A tenant is told once a day at most, which matters only if letters live but days.
_TENANTS_TO_WARN = f"""
    SELECT tenant_id FROM timeline.dead_letters old WHERE tenant_id <> '' AND NOT {_HAS_HOLD} GROUP BY tenant_id
    HAVING bool_or(warned_at IS NULL AND received_at < $2)
       AND coalesce(max(warned_at) < $1::timestamptz - interval '1 day', true)
"""
_MARK_WARNED = """
    WITH warned AS (
        UPDATE timeline.dead_letters SET warned_at = $2 WHERE tenant_id = $1 AND warned_at IS NULL AND received_at < $3
        RETURNING received_at, position
    )
    SELECT count(*), min(received_at), max(position) FROM warned HAVING count(*) > 0
"""


class _Expiry(NamedTuple):
    table: str
    condition: str
    """SQL that is true of an expired row, `old`, where `$1` is the cutoff."""
    days: int


async def expire_rows(db: Database, settings: Settings, at: datetime, *, dry_run: bool) -> dict[str, int]:
    """Delete what has expired by `at`, and count it by kind."""
    if not dry_run:
        await _warn_of_dead_letters(db, settings, at)
    # The cutoff is a letter's lifetime ago, so this is the least notice ago.
    spare_hours = 24 * (settings.dead_letter_days - _least_notice(settings))
    was_warned = f"warned_at <= $1::timestamptz + interval '{spare_hours} hours'"
    is_expired = f"received_at < $1 AND ({was_warned} OR tenant_id = '') AND NOT {_HAS_HOLD}"
    kinds = {
        "deadLetters": _Expiry("timeline.dead_letters", is_expired, settings.dead_letter_days),
        "inbox": _Expiry("eventing.inbox", "admitted_at < $1", settings.eventing_days),
        "outbox": _Expiry("eventing.outbox", "sent_at < $1", settings.eventing_days),
        # An SSH connection whose end has not come within a day has lost that line.
        "openConnections": _Expiry("timeline.open_connections", "noted_at < $1", 1),
    }
    counts = dict.fromkeys(kinds, 0)
    for kind, (table, condition, days) in kinds.items():
        old, cutoff = f"FROM {table} old WHERE {condition}", at - timedelta(days=days)
        if dry_run:
            async with db.reading() as conn:
                counts[kind] = await conn.fetchval(f"SELECT count(*) {old}", cutoff)
            continue
        deleted = _BATCH
        while deleted == _BATCH:
            async with db.writing() as conn:
                await conn.execute("SET LOCAL enable_seqscan = on")
                query = f"DELETE FROM {table} WHERE ctid = ANY(ARRAY(SELECT ctid {old} LIMIT {_BATCH}))"
                deleted = int((await conn.execute(query, cutoff)).split()[1])
            counts[kind] += deleted
    return counts


def _least_notice(settings: Settings) -> int:
    return min(_LEAST_NOTICE_DAYS, settings.dead_letter_days)


async def _warn_of_dead_letters(db: Database, settings: Settings, at: datetime) -> None:
    """Raise one alert for each tenant that has a dead letter within a week of expiry.

    The alert also covers those of the week after, so that a steady trickle raises one a week, not one each cycle.
    """
    lifetime = timedelta(days=settings.dead_letter_days)
    async with db.reading() as conn:
        tenants = [row[0] for row in await conn.fetch(_TENANTS_TO_WARN, at, at - lifetime + _NOTICE)]
    for tenant in tenants:
        async with db.writing() as conn:
            for count, oldest, last in await conn.fetch(_MARK_WARNED, tenant, at, at - lifetime + 2 * _NOTICE):
                expiry = max(oldest + lifetime, at + timedelta(days=_least_notice(settings)))
                text = (
                    f"{count:,} dead letter{'s' * (count > 1)} will be deleted from {expiry:%F %H:%M} UTC on. A dead "
                    "letter is the only copy of a message that never reached the log: mend, retry or discard it."
                )
                alert_id = derived_id(tenant, DEAD_LETTERS_EXPIRING, last, format_time(oldest))
                details = {"count": count, "expires_at": format_time(expiry)}
                await raise_once(conn, tenant, alert_id, DEAD_LETTERS_EXPIRING, "warning", text, details)
