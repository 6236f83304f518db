"""Reading events for the rules: only the columns that they look at, and without verifying them.

Events of the access log are left out, because whoever may read a tenant's events may read its alerts and baselines.
"""

from collections.abc import Collection
from functools import lru_cache
from typing import Any

import asyncpg

from timeline_contracts.names import ACCESS_MODULE
from timeline_detection.events import Reading, RuleEvent, address_in
from timeline_store.log.entries import members
from timeline_store.log.questions import PAGE_EVENTS
from timeline_store.log.sql.where import Scope
from timeline_store.pages import page_query

_PAGE_BYTES = 2 * 1024 * 1024  # Parsed, a page takes up to twenty times as much.
_ADOPTION = "adopt"


def _micros(column: str) -> str:
    """Return SQL for a time in microseconds. One that was edited out of range is clamped, so the rules go on."""
    within = f"least(greatest({column}, '0001-01-01 00:00+00'), '9999-12-31 23:59:59.999999+00')"
    return f"(extract(epoch FROM {within}) * 1000000)::bigint"


def _query(where: str) -> str:
    """Return SQL for a page. Each link is looked up, or a planner without statistics would scan them per event."""
    rows = f"""
        SELECT e.sequence_number, {_micros("e.timestamp")} AS time, {_micros("c.received_at")} AS received, id, module,
               action, severity, outcome, e.classification, actor_id, actor_type, resource_type, resource_id,
               correlation_id, parent_event_id, tags, submitted_by,
               CASE WHEN $2 THEN e.search_text ELSE '' END AS search_text, identity,
               CASE WHEN module LIKE ANY($3::text[]) THEN content END AS content, provenance
        FROM timeline.unified_audit_events e, LATERAL (
            SELECT received_at FROM timeline.audit_chain
            WHERE tenant_id = $1 AND sequence_number = e.sequence_number LIMIT 1
        ) c WHERE tenant_id = $1 AND e.sequence_number {where} AND module <> '{ACCESS_MODULE}'
    """
    size = "coalesce(octet_length(identity), 0) + coalesce(octet_length(content), 0) + octet_length(search_text)"
    return page_query(rows, order="sequence_number", size=size, max_bytes=_PAGE_BYTES)


def _members(layer: str | None) -> dict[str, Any]:
    """Parse a layer. One that was damaged in the database reads as empty, so the rules go on."""
    try:
        found = members(layer.encode()) if layer else {}
    except (ValueError, ArithmeticError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


@lru_cache(maxsize=1024)
def _history(provenance: str) -> str | None:
    """Return the name of the import that an entry came by. Adopted entries are history, though they name none."""
    facts = _members(provenance)
    name = facts.get("history", _ADOPTION if "source" in facts else None)
    return name if isinstance(name, str) else None


def _rule_event(row: asyncpg.Record) -> RuleEvent:
    identity = _members(row[18])
    source, agent = identity.get("ipAddress"), identity.get("userAgent")
    address = address_in(source if isinstance(source, str) else "")
    rest = identity, _members(row[19]), row[20] and _history(row[20])
    return RuleEvent(*row[:18], *address, agent if isinstance(agent, str) else None, *rest)  # type: ignore[call-arg]


async def _fetch(scope: Scope, reading: Reading, where: str, *arguments: object) -> list[RuleEvent]:
    patterns = [module.replace("*", "%") for module in reading.content_of]
    rows = await scope.conn.fetch(_query(where), scope.tenant, reading.search_text, patterns, *arguments)
    return list(map(_rule_event, rows))


async def event_page(scope: Scope, first: int, last: int, reading: Reading) -> tuple[list[RuleEvent], int]:
    last = min(last, first + PAGE_EVENTS - 1)
    events = await _fetch(scope, reading, "BETWEEN $4 AND $5", first, last)
    return events, events[-1].sequence if events else last


async def events_at(scope: Scope, sequences: Collection[int], reading: Reading) -> dict[int, RuleEvent]:
    found: dict[int, RuleEvent] = {}
    wanted = sorted(set(sequences))
    while asked := wanted[:PAGE_EVENTS]:
        events = await _fetch(scope, reading, "= ANY($4::bigint[])", asked)
        found |= {event.sequence: event for event in events}
        done = events[-1].sequence if events else asked[-1]
        wanted = [sequence for sequence in wanted if sequence > done]
    return found


async def sequences_between(scope: Scope, start: int, end: int, limit: int) -> tuple[int, int, int]:
    time = "'epoch'::timestamptz + ({}::bigint || ' microseconds')::interval"
    query = f"""SELECT coalesce(min(sequence_number), 1), coalesce(max(sequence_number), 0), count(*) FROM (
                    SELECT sequence_number FROM timeline.unified_audit_events
                    WHERE tenant_id = $1 AND timestamp BETWEEN {time.format("$2")} AND {time.format("$3")} LIMIT $4
                ) found"""
    [(first, last, count)] = await scope.conn.fetch(query, scope.tenant, start, end, limit)
    return first, last, count
