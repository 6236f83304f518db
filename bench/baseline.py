"""What ingest is held against: a transaction for each event, and a bare COPY, both into Timeline's own tables."""

import time
from datetime import datetime

from bench.events import make_events
from bench.rig import BATCH, TENANT, expect_entries
from timeline_chain.heads import Head
from timeline_contracts import jsontext
from timeline_contracts.events import read_event
from timeline_contracts.limits import Limits
from timeline_contracts.times import format_time, now
from timeline_store.log.drafts import draft
from timeline_store.log.sql.by_sequence import BY_ID_DIGEST
from timeline_store.log.sql.writing import chain_rows


async def _tables(conn):
    """Return the name and the columns of each table that `_table_rows` makes a row for."""

    async def columns(row_type):
        statement = await conn.prepare(f"SELECT (NULL::timeline.{row_type}).*")
        return [column.name for column in statement.get_attributes()]

    return (
        ("audit_chain", ["tenant_id", "received_at", *await columns("new_link")]),
        ("unified_audit_events", ["tenant_id", *await columns("new_event")]),
    )


def _table_rows(head, drafted, arrived):
    _, link, event = chain_rows(head, drafted, format_time(arrived))
    time = datetime.fromisoformat(drafted.timestamp)
    return (TENANT, arrived, link[0], time, *link[2:]), (TENANT, event[0], time, *event[2:])


def _insert(table, columns):
    values = ", ".join(f"${number}" for number in range(1, len(columns) + 1))
    return f"INSERT INTO timeline.{table} ({', '.join(columns)}) VALUES ({values})"


async def baseline(rig, count):
    """Return the rate of one transaction per event into the same tables, with no HTTP, token or signature."""
    events, head, limits = list(make_events(count, 1)), Head(TENANT), Limits()
    is_taken = f"SELECT FROM timeline.audit_chain c WHERE {BY_ID_DIGEST.format(digest='$2')}"
    async with rig.database() as (conn, _):
        add_link, add_event = (_insert(*table) for table in await _tables(conn))
        await conn.execute("SET enable_seqscan = off")
        await conn.execute("INSERT INTO timeline.audit_heads VALUES ($1)", TENANT)
        started = time.perf_counter()
        for text in events:
            arrived = now()
            drafted = draft(read_event(jsontext.parse(text), TENANT, limits, arrived), "bench")
            async with conn.transaction(isolation="serializable"):
                await conn.fetchrow("SELECT * FROM timeline.audit_heads WHERE tenant_id = $1 FOR UPDATE", TENANT)
                await conn.fetchrow(is_taken, TENANT, drafted.hashed.id_digest)
                link_row, event_row = _table_rows(head, drafted, arrived)
                await conn.execute(add_link, *link_row)
                await conn.execute(add_event, *event_row)
                await conn.execute(
                    "UPDATE timeline.audit_heads SET last_link = $2 WHERE tenant_id = $1", TENANT, head.last_hash
                )
        seconds = time.perf_counter() - started
        await expect_entries(conn, count)
    return count / seconds


async def floor(rig, count):
    """Return the rate of a bare COPY of ready rows into the same tables and indexes, a batch to a transaction."""
    head, limits, arrived = Head(TENANT), Limits(), now()
    events = (read_event(jsontext.parse(text), TENANT, limits, arrived) for text in make_events(count, 2))
    rows = [_table_rows(head, draft(event, "bench"), arrived) for event in events]
    async with rig.database() as (conn, _):
        tables, started = await _tables(conn), time.perf_counter()
        for at in range(0, count, BATCH):
            async with conn.transaction():
                for (table, columns), records in zip(tables, zip(*rows[at : at + BATCH], strict=True), strict=True):
                    await conn.copy_records_to_table(table, schema_name="timeline", columns=columns, records=records)
        seconds = time.perf_counter() - started
        await expect_entries(conn, count)
    return count / seconds
