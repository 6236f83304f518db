"""Dispositions that wait to be projected, and how far each tenant's stream has come."""

from collections.abc import Sequence

from timeline_contracts import subjects
from timeline_contracts.causal import ProjectionStatus
from timeline_contracts.dispositions import Disposition
from timeline_contracts.times import format_time
from timeline_store.database import Connection
from timeline_store.eventing.positions import DISPOSITIONS, Position
from timeline_store.pages import page_query
from timeline_store.redaction import redact_bodies

FEED = "dispositions-feed"
"""A position whose sequence is the last that Findings is known to have, and whose stall is why a poll stopped."""
GAP, TENANT_MISMATCH, RETENTION_HORIZON = "gap", "tenant_mismatch", "retention_horizon"

_TABLE = "timeline.waiting_dispositions"
_OF_STREAM = f"FROM {_TABLE} w WHERE w.tenant_id = p.tenant_id"
_OWN = "stranger IN ('', 'payload')"
"""The disposition has its place from this tenant's stream. The others carry another tenant's numbers."""
_SWEEP = 5000


async def open_stream(conn: Connection, tenant: str) -> None:
    query = """INSERT INTO eventing.consumer_checkpoints SELECT $1, $2, 0, 0
               WHERE NOT EXISTS (SELECT FROM eventing.consumer_checkpoints WHERE consumer = $1 AND tenant_id = $2)
               ON CONFLICT DO NOTHING"""
    await conn.execute(query, DISPOSITIONS, tenant)


async def stage(conn: Connection, tenant: str, dispositions: Sequence[Disposition]) -> None:
    """Add dispositions to those that wait, without their secrets. Of several for one place, the first stays.

    They are sorted, so that two replicas with the same ones cannot deadlock.
    """
    bodies = await redact_bodies(conn, tenant, [(subjects.dispositions(tenant), one.body) for one in dispositions])
    dispositions = [disposition._replace(body=body) for disposition, body in zip(dispositions, bodies, strict=True)]
    await open_stream(conn, tenant)
    # The lock is a write, so even a commit of nothing but repeats waits for a synchronous standby to have them.
    lock = "SELECT FROM eventing.consumer_checkpoints WHERE consumer = $1 AND tenant_id = $2 FOR KEY SHARE"
    await conn.execute(lock, DISPOSITIONS, tenant)
    query = f"""
        INSERT INTO {_TABLE} (tenant_id, epoch, sequence, stranger, body)
        SELECT $1, * FROM unnest($2::bigint[], $3::bigint[], $4::text[], $5::bytea[]) new (epoch, sequence, stranger)
        WHERE (epoch, sequence) > (
            SELECT epoch, sequence FROM eventing.consumer_checkpoints WHERE consumer = $6 AND tenant_id = $1
        ) AND (stranger = '' OR NOT EXISTS (
            SELECT FROM {_TABLE} w
            WHERE (tenant_id, w.epoch, w.sequence, w.stranger) = ($1, new.epoch, new.sequence, 'skipped')
        ))
        ON CONFLICT DO NOTHING
    """
    await conn.execute(
        query, tenant, *zip(*sorted(dispositions, key=lambda disposition: disposition[:3]), strict=True), DISPOSITIONS
    )


async def due(conn: Connection) -> list[str]:
    """List the tenants whose stream can move, or whose gap has opened or closed. A stalled one costs a few probes."""
    query = f"""
        SELECT tenant_id FROM eventing.consumer_checkpoints p WHERE consumer = $1 AND stall IS DISTINCT FROM $2 AND (
            (SELECT (w.epoch, w.sequence) <= (p.epoch, p.sequence + 1)
             {_OF_STREAM} ORDER BY w.epoch, w.sequence LIMIT 1)
            OR (p.stall IS NULL) = coalesce((SELECT true {_OF_STREAM} AND w.epoch = p.epoch AND {_OWN} LIMIT 1), false)
            OR (SELECT true {_OF_STREAM} AND w.epoch > p.epoch AND stranger <> 'skipped' ORDER BY w.epoch LIMIT 1)
        ) ORDER BY moved_at
    """
    return [row[0] for row in await conn.fetch(query, DISPOSITIONS, TENANT_MISMATCH)]


async def later_epoch(conn: Connection, tenant: str, at: Position) -> int | None:
    query = f"SELECT max(epoch) FROM {_TABLE} WHERE tenant_id = $1 AND epoch > $2 AND {_OWN}"
    epoch: int | None = await conn.fetchval(query, tenant, at.epoch)
    return epoch


async def upcoming(conn: Connection, tenant: str, at: Position, count: int) -> list[Disposition]:
    """List the dispositions that wait for the next `count` places, in order. A place is never given in part."""
    rows = f"SELECT * FROM {_TABLE} WHERE tenant_id = $1 AND epoch = $2 AND sequence > $3 AND sequence <= $3 + $4"
    page = page_query(rows, order="sequence", size="octet_length(body)")
    query = f"SELECT epoch, sequence, stranger, body FROM ({page}) next ORDER BY sequence, stranger"
    return [Disposition(*row) for row in await conn.fetch(query, tenant, at.epoch, at.sequence, count)]


async def first_waiting(conn: Connection, tenant: str, at: Position) -> int | None:
    query = f"SELECT min(sequence) FROM {_TABLE} WHERE tenant_id = $1 AND epoch = $2 AND sequence > $3"
    sequence: int | None = await conn.fetchval(query, tenant, at.epoch, at.sequence)
    return sequence


async def obstacle(conn: Connection, tenant: str, at: Position) -> Position | None:
    """Find another tenant's disposition that stops this stream, at the next place or in a later epoch."""
    query = f"""
        SELECT epoch, sequence FROM {_TABLE}
        WHERE tenant_id = $1 AND epoch = $2 AND sequence = $3 + 1 AND stranger IN ('payload', 'envelope')
        UNION ALL
        SELECT epoch, sequence FROM {_TABLE} WHERE tenant_id = $1 AND epoch > $2 AND stranger = 'envelope'
        ORDER BY 1, 2 LIMIT 1
    """
    row = await conn.fetchrow(query, tenant, at.epoch, at.sequence)
    return Position(row[0], row[1]) if row else None


async def mark_skipped(conn: Connection, tenant: str, epoch: int, sequence: int) -> None:
    """Replace the other tenant's disposition with a mark, which fills the place unless the tenant's own is there."""
    query = f"""
        WITH gone AS (
            DELETE FROM {_TABLE}
            WHERE (tenant_id, epoch, sequence) = ($1, $2, $3) AND stranger IN ('payload', 'envelope')
        ) INSERT INTO {_TABLE} (tenant_id, epoch, sequence, stranger, body) VALUES ($1, $2, $3, 'skipped', '')
          ON CONFLICT DO NOTHING
    """
    await conn.execute(query, tenant, epoch, sequence)


async def unmark_skipped(conn: Connection, tenant: str, epoch: int) -> None:
    """Drop the marks of an epoch that begins, because their numbers came from another tenant's stream."""
    query = f"DELETE FROM {_TABLE} WHERE tenant_id = $1 AND epoch = $2 AND stranger = 'skipped'"
    await conn.execute(query, tenant, epoch)


async def has_own_waiting(conn: Connection, tenant: str, at: Position) -> bool:
    """Say whether any disposition that waits has its sequence from this tenant's stream."""
    query = f"SELECT true FROM {_TABLE} WHERE tenant_id = $1 AND epoch = $2 AND sequence > $3 AND {_OWN} LIMIT 1"
    return bool(await conn.fetchval(query, tenant, at.epoch, at.sequence))


async def drop_passed(conn: Connection, tenant: str, at: Position) -> int:
    """Delete up to some thousands of the dispositions that the position has passed, and say how many."""
    query = f"""DELETE FROM {_TABLE} WHERE ctid = ANY(ARRAY(
                    SELECT ctid FROM {_TABLE} WHERE tenant_id = $1 AND (epoch, sequence) <= ($2, $3) LIMIT {_SWEEP}
                ))"""
    return int((await conn.execute(query, tenant, at.epoch, at.sequence)).split()[1])


async def due_for_a_poll(conn: Connection, named: Sequence[str], seconds: float) -> list[str]:
    query = """
        SELECT tenant_id FROM (
            SELECT unnest($1::text[]) COLLATE "C"
            UNION SELECT tenant_id FROM eventing.consumer_checkpoints WHERE consumer = $2
        ) known (tenant_id)
        LEFT JOIN (SELECT * FROM eventing.consumer_checkpoints WHERE consumer = $3) feed USING (tenant_id)
        WHERE moved_at IS NULL OR moved_at < now() - make_interval(secs => $4) ORDER BY moved_at NULLS FIRST
    """
    return [row[0] for row in await conn.fetch(query, named, DISPOSITIONS, FEED, seconds)]


async def seconds_unmoved(conn: Connection) -> dict[str, float]:
    """Say, for each tenant whose next disposition has come, how long it has waited without the stream moving."""
    query = f"""
        SELECT tenant_id, extract(epoch FROM now() - greatest(p.moved_at, next.received_at))::float
        FROM eventing.consumer_checkpoints p, LATERAL (
            SELECT received_at {_OF_STREAM} AND w.epoch = p.epoch AND w.sequence = p.sequence + 1
            UNION ALL SELECT received_at {_OF_STREAM} AND w.epoch > p.epoch AND {_OWN} LIMIT 1
        ) next WHERE consumer = $1 AND stall IS DISTINCT FROM $2
    """
    return {row[0]: row[1] for row in await conn.fetch(query, DISPOSITIONS, TENANT_MISMATCH)}


async def statuses(conn: Connection) -> list[ProjectionStatus]:
    query = f"""
        SELECT p.*, feed.stall AS feed_problem, feed.moved_at AS polled_at, waiting.count, greatest(
            waiting.newest, CASE WHEN feed.epoch = p.epoch THEN feed.sequence END, p.sequence
        ) - p.sequence + coalesce(waiting.later, 0) AS lag
        FROM eventing.consumer_checkpoints p
        LEFT JOIN eventing.consumer_checkpoints feed ON feed.consumer = $2 AND feed.tenant_id = p.tenant_id,
        LATERAL (
            SELECT count(*) FILTER (WHERE w.sequence > 0 AND stranger <> 'skipped'),
                   max(w.sequence) FILTER (WHERE w.epoch = p.epoch AND {_OWN}) AS newest,
                   max(w.sequence) FILTER (WHERE w.epoch > p.epoch AND {_OWN}) AS later
            {_OF_STREAM} AND (w.epoch, w.sequence) > (p.epoch, p.sequence)
        ) waiting
        WHERE p.consumer = $1 ORDER BY p.tenant_id
    """
    return [
        ProjectionStatus(
            **{name: row[name] for name in ("tenant_id", "epoch", "sequence", "lag", "stall", "feed_problem")},
            waiting=row["count"],
            moved_at=format_time(row["moved_at"]),
            polled_at=row["polled_at"] and format_time(row["polled_at"]),
        )
        for row in await conn.fetch(query, DISPOSITIONS, FEED)
    ]
