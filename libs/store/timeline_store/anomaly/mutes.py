"""Mutes, which are kept in the rulebook and so apply from their record on, and the matches that they held back."""

import uuid
from collections.abc import Mapping, Sequence
from datetime import timedelta

from timeline_chain.records import system_event
from timeline_contracts import jsontext
from timeline_contracts.anomaly.alerts import Pointer
from timeline_contracts.anomaly.mutes import KEPT_DAYS, MAX_ACTIVE, Mute, MuteRequest, StoredMute
from timeline_contracts.errors import Refusal
from timeline_contracts.times import format_time, now
from timeline_store.anomaly.rules import MUTE, UNMUTE, Rulebook, locked_rulebook, write_mutes
from timeline_store.database import Connection
from timeline_store.eventing.temporal import Change
from timeline_store.log.append import LockedLog
from timeline_store.log.reader import LogReader


def _is_active(mute: StoredMute) -> bool:
    return mute.ended_at is None and now() < mute.until


async def add_mute(log: LockedLog, book: Rulebook, wanted: MuteRequest, by: str | None) -> StoredMute:
    """Add a mute, and drop those that have long been over. Its search is valid."""
    rule = book.rule(wanted.rule_id)
    if sum(map(_is_active, book.mutes)) >= MAX_ACTIVE:
        raise Refusal(409, "too_many_mutes", f"A tenant may have {MAX_ACTIVE} mutes at a time. Tune the rules instead.")
    mute = StoredMute(
        id=str(uuid.uuid4()),
        rule_id=rule.id,
        search=wanted.search or None,
        until=wanted.until,
        created_at=now(),
        created_by=by,
        applies_from=log.tip.size + 2,
    )
    details = {"id": mute.id, "ruleId": rule.id, "until": format_time(mute.until), "wholeRule": not mute.search}
    note = jsontext.encode({"reason": wanted.reason, "search": mute.search}).decode()
    record = await log.record(system_event(MUTE, details, by=by, note=note, resource=("mute", mute.id)))
    dropped = [old.id for old in book.mutes if (old.ended_at or old.until) < now() - timedelta(days=KEPT_DAYS)]
    await write_mutes(log, Change(MUTE, by, record), dict.fromkeys(dropped) | {mute.id: mute})
    query = "DELETE FROM timeline.muted_matches WHERE tenant_id = $1 AND mute_id = ANY($2::text[])"
    await log.conn.execute(query, log.tenant, dropped)
    return mute


async def end_mute(log: LockedLog, mute_id: str, by: str | None) -> None:
    """End a mute early. It does nothing to one that is over."""
    mute = (await locked_rulebook(log)).mute(mute_id)
    if _is_active(mute):
        details = {"id": mute.id, "ruleId": mute.rule_id}
        record = await log.record(system_event(UNMUTE, details, by=by, resource=("mute", mute.id)))
        ended = mute.model_copy(update={"ended_at": now(), "ended_by": by})
        await write_mutes(log, Change(UNMUTE, by, record), {mute.id: ended})


async def match_counts(conn: Connection, tenant: str, mute_ids: Sequence[str]) -> dict[str, int]:
    query = """SELECT id, (SELECT coalesce(max(number), 0) FROM timeline.muted_matches
                           WHERE tenant_id = $1 AND mute_id = id)
               FROM unnest($2::text[]) AS id"""
    return {row[0]: row[1] for row in await conn.fetch(query, tenant, mute_ids)}


async def add_matches(conn: Connection, tenant: str, matches: Mapping[str, Sequence[Pointer]]) -> None:
    """Store the events that each mute held back, in order. The caller holds the lease of the tenant's rules."""
    if not matches:
        return
    counts = await match_counts(conn, tenant, list(matches))
    rows = [
        (number, sequence, time, mute_id)
        for mute_id, events in matches.items()
        for number, (time, sequence) in enumerate(events, counts[mute_id] + 1)
    ]
    query = """INSERT INTO timeline.muted_matches (tenant_id, number, sequence_number, event_time, mute_id)
               SELECT $1, * FROM unnest($2::bigint[], $3::bigint[], $4::bigint[], $5::text[])"""
    await conn.execute(query, tenant, *zip(*rows, strict=True))


async def matches_until(conn: Connection, tenant: str, mute_id: str, last: int, limit: int) -> dict[int, Pointer]:
    """Read a mute's matches by their number, from `last` downwards."""
    query = """SELECT number, event_time, sequence_number FROM timeline.muted_matches
               WHERE tenant_id = $1 AND mute_id = $2 AND number <= $3 ORDER BY number DESC LIMIT $4"""
    return {row[0]: (row[1], row[2]) for row in await conn.fetch(query, tenant, mute_id, last, limit)}


async def _reasons(conn: Connection, tenant: str, mute_ids: Sequence[str]) -> dict[str, str | None]:
    return {
        record.resource_id: jsontext.parse(jsontext.parse(record.identity.encode())["note"].encode())["reason"]
        for record in await LogReader(conn, tenant).read_records(MUTE, about=mute_ids)
        if record.resource_id and record.identity is not None
    }


async def shown_mutes(conn: Connection, tenant: str, book: Rulebook, mutes: Sequence[StoredMute]) -> list[Mute]:
    mute_ids, names = [mute.id for mute in mutes], {rule.id: rule.name for rule in book.rules}
    kinds = {rule.id: rule.rule_kind for rule in book.rules}
    counts, reasons = await match_counts(conn, tenant, mute_ids), await _reasons(conn, tenant, mute_ids)
    return [
        Mute(
            **dict(mute),
            rule_name=names.get(mute.rule_id),
            rule_kind=kinds.get(mute.rule_id),
            reason=reasons.get(mute.id),
            active=_is_active(mute),
            match_count=counts[mute.id],
        )
        for mute in mutes
    ]
