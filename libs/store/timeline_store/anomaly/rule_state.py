"""The stored cells of what the rules remember, which are read and written a page at a time."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any

import msgspec

from timeline_chain.records import merge_ranges
from timeline_detection.baselines import DAYS, TenantDay
from timeline_detection.state import BY_ADDRESS, KEPT_DAYS, TENANT, RuleState, Subject
from timeline_store.database import Connection

_LOAD = """
    SELECT wanted.number, cell.bucket, cell.value
    FROM unnest($3::bytea[], $4::bigint[], $5::bigint[]) WITH ORDINALITY AS wanted (subject, low, high, number),
    LATERAL (SELECT * FROM timeline.anomaly_cells c
             WHERE c.subject = wanted.subject AND bucket BETWEEN low AND high OFFSET 0) cell
    WHERE tenant_id = $1 AND touched >= $2
"""
_SAVE = """
    INSERT INTO timeline.anomaly_cells (tenant_id, touched, subject, bucket, value, sequences)
    SELECT $1, $2, subject, bucket, value, string_to_array(sequences, ' ')::bigint[]
    FROM unnest($3::bytea[], $4::bigint[], $5::bytea[], $6::text[]) AS new (subject, bucket, value, sequences)
    ON CONFLICT (subject, bucket, tenant_id) DO UPDATE
    SET touched = excluded.touched, value = excluded.value, sequences = excluded.sequences
"""
_AT_ONCE = 500  # So many cells hold the event loop for a few milliseconds.
_decoder = cache(lambda kind: msgspec.msgpack.Decoder(kind).decode)


def subject_digest(tenant: str, subject: Subject) -> bytes:
    """Give the `subject` column of a subject's cells."""
    return hashlib.blake2b(msgspec.msgpack.encode((tenant, subject)), digest_size=16).digest()


class StoredRuleState(RuleState):
    """The cells of one tenant that have been loaded, as they are on the day of receipt `today`."""

    def __init__(self, tenant: str, today: int) -> None:
        super().__init__()
        self._tenant, self._today = tenant, today

    def _digest(self, subject: Subject) -> bytes:
        return subject_digest(self._tenant, subject)

    async def load(self, conn: Connection, kind: Any, wanted: Mapping[Subject, Iterable[int]], reach: int) -> None:
        """Load these subjects' cells within `reach` of these buckets. Load a subject once, before changing it."""
        spans = (
            (subject, self._digest(subject), *span)
            for subject, buckets in wanted.items()
            for span in merge_ranges((bucket - reach, bucket + reach) for bucket in buckets)
        )
        decode = _decoder(kind)
        while some := list(islice(spans, _AT_ONCE)):
            subjects, *columns = zip(*some, strict=True)
            for number, bucket, value in await conn.fetch(_LOAD, self._tenant, self._today - KEPT_DAYS, *columns):
                self.of[subjects[number - 1]][bucket] = decode(value)

    def _rows(self) -> Iterator[tuple[bytes, int, bytes, str | None]]:
        for subject, bucket in self.changed:
            cell = self.of[subject][bucket]
            sequences = " ".join(str(mark.sequence) for mark in cell) if subject[0] == BY_ADDRESS else None
            yield self._digest(subject), bucket, msgspec.msgpack.encode(cell), sequences

    async def save(self, conn: Connection) -> None:
        expired = "DELETE FROM timeline.anomaly_cells WHERE tenant_id = $1 AND touched < $2"
        await conn.execute(expired, self._tenant, self._today - KEPT_DAYS)
        rows = self._rows()
        while some := list(islice(rows, _AT_ONCE)):
            await conn.execute(_SAVE, self._tenant, self._today, *zip(*some, strict=True))


async def forget_addresses(conn: Connection, tenant: str, sequences: Sequence[int]) -> None:
    query = "DELETE FROM timeline.anomaly_cells WHERE tenant_id = $1 AND sequences && $2::bigint[]"
    await conn.execute(query, tenant, sequences)


async def group_count(conn: Connection, tenant: str, day: int) -> tuple[int, int]:
    """Count the tenant's baselines in the week up to this day, and the events that their limit left out."""
    stored = StoredRuleState(tenant, 0)
    await stored.load(conn, TenantDay, {TENANT: [day]}, DAYS)
    days = stored.of[TENANT]
    return days.get(day, TenantDay()).groups, sum(record.omitted for at, record in days.items() if at <= day)
