"""How far each source has been read. Lock a source's row in `timeline.connectors` before you change any of this."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from timeline_contracts.connectors.sources import Backfill, Gap, PassedOver
from timeline_contracts.wire import Time, Wire
from timeline_store.anomaly.triage import resolve_own_alert
from timeline_store.connectors.registry import Connector
from timeline_store.database import Connection

LaneName = Literal["poll", "sweep"]

GAP = "source_gap"
"""The action of the system record that names a gap."""


class Progress(Wire):
    """What is known of a source, across its lanes."""

    began_at: Time
    """What the source held before this is the backfill's to read, and what came after is the polls'."""
    quiet_since: Time
    """From when its silence counts: its last delivery, or when it was added or resumed."""
    refusing_since: Time | None = None
    """Since when it has refused every poll. The sweep's troubles and Timeline's own do not count."""
    caught_up_at: Time | None = None
    last_event_at: Time | None = None
    events: int = 0
    refused: int = 0
    passed_over: PassedOver = PassedOver()
    in_vain: int = 0
    """How many objects or pages in a row have been passed over or refused, with no event between them."""
    in_vain_since: Time | None = None
    stopped_lanes: set[LaneName] = set()
    """The lanes whose last visit ended in an error, and which have stored nothing since."""
    backfill: Backfill | None = None
    gaps: list[Gap] = []
    silence_alert: str | None = None

    async def end_silence(self, conn: Connection, tenant: str, time: datetime) -> None:
        """Count its silence afresh, and resolve the alert if it has one."""
        if self.silence_alert:
            await resolve_own_alert(conn, tenant, self.silence_alert)
        self.quiet_since, self.silence_alert = time, None


class Lane(NamedTuple):
    cursor: str
    failures: int


async def restart(conn: Connection, source: Connector, lanes: Sequence[LaneName]) -> None:
    """Give the source these lanes, at their beginning and paused. With none, nothing is left of it."""
    for table in "source_lanes", "source_objects":
        await conn.execute(f"DELETE FROM timeline.{table} WHERE tenant_id = $1 AND source_id = $2", *source[:2])
    await conn.execute("INSERT INTO timeline.source_lanes SELECT $1, $2, unnest($3::text[])", *source[:2], lanes)


async def set_enabled(conn: Connection, source: Connector, enabled: bool) -> None:
    """Make the source's lanes due at once, or never."""
    query = (
        "UPDATE timeline.source_lanes SET due_at = CASE WHEN $3 THEN now() END WHERE tenant_id = $1 AND source_id = $2"
    )
    await conn.execute(query, *source[:2], enabled)


async def due(conn: Connection, lane: LaneName) -> list[tuple[str, str]]:
    """List the tenant and id of each source in which this lane is due, the longest waiting first."""
    query = "SELECT tenant_id, source_id FROM timeline.source_lanes WHERE lane = $1 AND due_at <= now() ORDER BY due_at"
    return [(tenant, source_id) for tenant, source_id in await conn.fetch(query, lane)]


async def lane_if_due(conn: Connection, source: Connector, lane: LaneName) -> Lane | None:
    query = """SELECT cursor, failures FROM timeline.source_lanes
               WHERE tenant_id = $1 AND source_id = $2 AND lane = $3 AND due_at <= now()"""
    row = await conn.fetchrow(query, *source[:2], lane)
    return Lane(*row) if row else None


async def move(conn: Connection, source: Connector, lane: LaneName, to: Lane, wait: float | None) -> None:
    """Store a lane's cursor, and make it due in `wait` seconds, or with None never."""
    query = """UPDATE timeline.source_lanes SET cursor = $4, failures = $5, due_at = now() + make_interval(secs => $6)
               WHERE tenant_id = $1 AND source_id = $2 AND lane = $3"""
    await conn.execute(query, *source[:2], lane, *to, wait)


async def hold_off(conn: Connection, source: Connector, seconds: float) -> None:
    """Keep every lane of the source from being due for so long."""
    query = """UPDATE timeline.source_lanes SET due_at = greatest(due_at, now() + make_interval(secs => $3))
               WHERE tenant_id = $1 AND source_id = $2 AND due_at IS NOT NULL"""
    await conn.execute(query, *source[:2], seconds)


async def next_tries(conn: Connection, tenant: str) -> dict[str, datetime | None]:
    """Say when each of a tenant's failing sources is tried again, by its id."""
    query = "SELECT source_id, min(due_at) FROM timeline.source_lanes WHERE tenant_id = $1 AND failures > 0 GROUP BY 1"
    return {row[0]: row[1] for row in await conn.fetch(query, tenant)}


async def forget_failures(conn: Connection, source: Connector, lanes: Sequence[LaneName]) -> None:
    """Take these lanes to be mended, and clear the source's error if no other lane has one.

    The start of the outage stays until a visit has succeeded, so that its alert is still raised, or else resolved.
    """
    query = "UPDATE timeline.source_lanes SET failures = 0 WHERE tenant_id = $1 AND source_id = $2 AND lane = ANY($3)"
    await conn.execute(query, *source[:2], lanes)
    if source.id not in await next_tries(conn, source.tenant):
        query = "UPDATE timeline.connectors SET last_error = NULL WHERE tenant_id = $1 AND id = $2"
        await conn.execute(query, *source[:2])


async def read_among(conn: Connection, source: Connector, digests: Sequence[bytes]) -> set[bytes]:
    query = "SELECT digest FROM timeline.source_objects WHERE source_id = $1 AND digest = ANY($2::bytea[])"
    return {row[0] for row in await conn.fetch(query, source.id, digests)}


async def note_read(conn: Connection, source: Connector, digests: Sequence[bytes]) -> set[bytes]:
    """Note objects as read, and return the digests of those that were not noted yet."""
    query = """INSERT INTO timeline.source_objects SELECT unnest($3::bytea[]), $1, $2
               ON CONFLICT DO NOTHING RETURNING digest"""
    return {row[0] for row in await conn.fetch(query, *source[:2], digests)}
