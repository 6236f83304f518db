"""State that changes. A change is a transaction row and an event for each subject; the current table follows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, NamedTuple, TypeVar

from pydantic import BaseModel

from timeline_chain.records import unless_address
from timeline_contracts.errors import Refusal
from timeline_contracts.times import format_time
from timeline_store.database import Connection

M = TypeVar("M", bound=BaseModel)

_WRITE = """
    WITH tx AS (
        INSERT INTO timeline.temporal_transactions (store, tenant_id, actor_id, correlation_id, record_sequence)
        VALUES ($1, $2, $4, $5, $6) RETURNING tx_id
    ), new AS (
        SELECT * FROM tx, unnest($7::text[], $8::text[], $9::text[], $10::text[]) AS new (id, value, time, labels)
    ), events AS (
        INSERT INTO timeline.temporal_events SELECT tx_id, $1, $2, id, $3, value FROM new
    ), retracted AS (
        DELETE FROM timeline.temporal_current
        WHERE store = $1 AND tenant_id = $2 AND subject_id IN (SELECT id FROM new WHERE value IS NULL)
    )
    INSERT INTO timeline.temporal_current
    SELECT $1, $2, id, value, tx_id, time::timestamptz, string_to_array(labels, ' ') FROM new WHERE value IS NOT NULL
    ON CONFLICT (subject_id, store, tenant_id) DO UPDATE SET value = excluded.value,
        as_of_tx_id = excluded.as_of_tx_id, listed_at = excluded.listed_at, labels = excluded.labels
"""
_AS_OF = """
    SELECT value FROM (
        SELECT DISTINCT ON (e.subject_id) e.value FROM timeline.temporal_events e
        JOIN timeline.temporal_transactions t USING (tx_id)
        WHERE e.store = $1 AND e.tenant_id = $2 AND ($3::text IS NULL OR e.subject_id = $3) AND {until}
        ORDER BY e.subject_id, e.tx_id DESC
    ) last WHERE value IS NOT NULL
"""


class Change(NamedTuple):
    kind: str
    by: str | None = None
    """Who made it. The history leaves out an e-mail address, which only the record keeps."""
    record: int | None = None
    """The sequence of its system record."""
    correlation: str | None = None
    """By default the subject's id, if there is only one."""


class Listing(NamedTuple):
    """Which subjects, by their time and labels, and how many. `after` is the time and id of the page before's last."""

    limit: int
    labels: Sequence[str] = ()
    start: datetime | None = None
    end: datetime | None = None
    after: tuple[datetime, str] | None = None
    oldest_first: bool = False


@dataclass(frozen=True)
class Store(Generic[M]):
    """Its values hold sequences and header fields, never identity or free text, because history is not erased."""

    name: str
    model: type[M]
    time: Callable[[M], datetime]
    labels: Callable[[M], Sequence[str]] = lambda _: ()

    async def write(self, conn: Connection, tenant: str, change: Change, values: Mapping[str, M | None]) -> None:
        """None retracts a subject. Hold its lock, by `get` or the tenant's head, so that changes commit in order."""
        rows = [
            (key, value.model_dump_json(), format_time(self.time(value)), " ".join(self.labels(value)))
            if value
            else (key, None, None, None)
            for key, value in values.items()
        ]
        correlation = change.correlation or (rows[0][0] if len(rows) == 1 else None)
        if rows:
            about = change.kind, unless_address(change.by), correlation, change.record
            await conn.execute(_WRITE, self.name, tenant, *about, *zip(*rows, strict=True))

    async def get(self, conn: Connection, tenant: str, key: str, *, lock: bool = False) -> M | None:
        return (await self.get_many(conn, tenant, [key], lock=lock)).get(key)

    async def get_many(self, conn: Connection, tenant: str, keys: Sequence[str], *, lock: bool = False) -> dict[str, M]:
        query = f"""SELECT subject_id, value FROM timeline.temporal_current
                    WHERE store = $1 AND tenant_id = $2 AND subject_id = ANY($3::text[])
                    {"ORDER BY subject_id FOR UPDATE" * lock}"""
        rows = await conn.fetch(query, self.name, tenant, [key for key in keys if "\0" not in key])
        return {key: self.model.model_validate_json(value) for key, value in rows}

    async def all(
        self, conn: Connection, tenant: str, as_of: datetime | None = None, key: str | None = None
    ) -> list[M]:
        """Oldest first: as they are, or as they were."""
        if key and "\0" in key:
            return []
        if as_of is None:
            query = """SELECT value FROM timeline.temporal_current
                       WHERE store = $1 AND tenant_id = $2 AND ($3::text IS NULL OR subject_id = $3)
                       ORDER BY subject_id"""
            return await self._read(conn, query, tenant, key)
        floor = await conn.fetchval("SELECT compaction_floor FROM timeline.temporal_stores WHERE store = $1", self.name)
        if floor and as_of < floor:
            detail = f"The history of {self.name} before {format_time(floor)} has been compacted."
            raise Refusal(410, "as_of_beyond_retention", detail, floor=format_time(floor))
        return await self._read(conn, _AS_OF.format(until="t.tx_time <= $4"), tenant, key, as_of)

    async def at_record(self, conn: Connection, tenant: str, sequence: int, resumed_at: str | None) -> list[M]:
        """Return the values as the system records up to this sequence left them.

        Changes made before `resumed_at`, the time of the last resume, count too, even if their records were cut off.
        """
        until = "(t.record_sequence <= $4 OR t.tx_time < $5::text::timestamptz)"
        return await self._read(conn, _AS_OF.format(until=until), tenant, None, sequence, resumed_at)

    async def _read(self, conn: Connection, query: str, *arguments: object) -> list[M]:
        rows = await conn.fetch(query, self.name, *arguments)
        return sorted((self.model.model_validate_json(row[0]) for row in rows), key=self.time)

    async def page(self, conn: Connection, tenant: str, wanted: Listing) -> tuple[list[M], bool]:
        """One page, and whether more follow."""
        onward, order = (">", "") if wanted.oldest_first else ("<", "DESC")
        query = f"""
            SELECT value FROM timeline.temporal_current WHERE store = $1 AND tenant_id = $2 AND labels @> $3::text[]
               AND listed_at BETWEEN coalesce($4::text, '-infinity')::timestamptz
                                 AND coalesce($5::text, 'infinity')::timestamptz
               AND ($6::text IS NULL OR (listed_at, subject_id) {onward} ($6::timestamptz, $7))
            ORDER BY listed_at {order}, subject_id {order} LIMIT {wanted.limit + 1}
        """
        time, key = wanted.after or (None, None)
        times = [bound and format_time(bound) for bound in (wanted.start, wanted.end, time)]
        rows = await conn.fetch(query, self.name, tenant, wanted.labels, *times, key)
        return [self.model.model_validate_json(row[0]) for row in rows[: wanted.limit]], len(rows) > wanted.limit
