"""Listing and counting a tenant's alerts."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from timeline_contracts.anomaly.alerts import AlertStatus, StoredAlert
from timeline_contracts.anomaly.triage import RuleCounts
from timeline_contracts.times import format_time
from timeline_store.database import Connection
from timeline_store.eventing.temporal import Listing

_IN_RANGE = """
    store = 'alerts' AND tenant_id = $1 AND listed_at BETWEEN coalesce($2::text, '-infinity')::timestamptz
                                                          AND coalesce($3::text, 'infinity')::timestamptz
"""
# Version 0.1.0 labelled only whether an alert is acknowledged.
_STATUS = """CASE WHEN 'status:resolved' = ANY(labels) THEN 'resolved'
                  WHEN 'acknowledged:True' = ANY(labels) THEN 'acknowledged' ELSE 'open' END"""
_JSON = r"replace(value, '\u0000', '\u0020')::json"  # PostgreSQL reads no JSON with a NUL, as a rule's name may have.
_TRIGGER = f"({_JSON} ->> 'trigger')::bigint"


def _times(*times: datetime | None) -> list[str | None]:
    return [format_time(time) if time else None for time in times]


async def alert_page(
    conn: Connection, tenant: str, wanted: Listing, statuses: Sequence[str] | None = None, assignee: str | None = None
) -> tuple[list[StoredAlert], bool]:
    """Read one page, and whether more follow. Alerts of the same time are in the order of their events in the log."""
    onward, order = (">", "") if wanted.oldest_first else ("<", "DESC")
    last_trigger = f"""(SELECT {_TRIGGER} FROM timeline.temporal_current
                        WHERE (subject_id, store, tenant_id) = ($6, 'alerts', $1))"""
    query = f"""
        SELECT value FROM timeline.temporal_current WHERE {_IN_RANGE} AND labels @> $4::text[]
           AND ($5::text IS NULL OR listed_at {onward} $5::timestamptz
                OR listed_at = $5::timestamptz AND ({_TRIGGER}, subject_id) {onward} ({last_trigger}, $6))
           AND ($7::text[] IS NULL OR {_STATUS} = ANY($7))
           AND ($8::text IS NULL OR 'assigned:True' = ANY(labels) AND {_JSON} ->> 'assignee' = $8)
        ORDER BY listed_at {order}, {_TRIGGER} {order}, subject_id {order} LIMIT {wanted.limit + 1}
    """
    after_time, after_id = wanted.after or (None, None)
    start, end, after = _times(wanted.start, wanted.end, after_time)
    rows = await conn.fetch(query, tenant, start, end, wanted.labels, after, after_id, statuses, assignee)
    return [StoredAlert.model_validate_json(row[0]) for row in rows[: wanted.limit]], len(rows) > wanted.limit


async def lock_statuses(conn: Connection, tenant: str, alert_ids: Sequence[str]) -> dict[str, AlertStatus]:
    """Lock these alerts, and return the status of each."""
    query = f"""SELECT subject_id, {_STATUS} FROM timeline.temporal_current
                WHERE store = 'alerts' AND tenant_id = $1 AND subject_id = ANY($2::text[])
                ORDER BY subject_id FOR UPDATE"""
    return {row[0]: row[1] for row in await conn.fetch(query, tenant, alert_ids)} if alert_ids else {}


async def later_alerts(conn: Connection, tenant: str, alerts: Sequence[StoredAlert]) -> defaultdict[str, list[str]]:
    """Find, by the id of each of these alerts, those that follow or continue it."""
    wanted = [f"after:{alert.id}" for alert in alerts if alert.rule_id or alert.catching_up]
    query = f"""SELECT {_label("after")}, subject_id FROM timeline.temporal_current
                WHERE store = 'alerts' AND tenant_id = $1 AND labels @> '{{later:True}}' AND labels && $2::text[]
                ORDER BY listed_at, subject_id"""
    found = defaultdict(list)
    for earlier, later in await conn.fetch(query, tenant, wanted) if wanted else ():
        found[earlier].append(later)
    return found


def _label(name: str) -> str:
    return f"substring(array_to_string(labels, ' ') FROM '(?:^| ){name}:([^ ]+)')"


async def counts_by_rule(
    conn: Connection, tenant: str, start: datetime | None, end: datetime | None
) -> list[RuleCounts]:
    """Count the alerts that were detected between these times."""
    query = f"""
        SELECT rule_id, max(rule_kind) AS rule_kind, max(last) AS last_detected_at, sum(number) AS alerts,
               sum(number) FILTER (WHERE status = 'open') AS open,
               sum(number) FILTER (WHERE status = 'acknowledged') AS acknowledged,
               sum(number) FILTER (WHERE status = 'resolved') AS resolved,
               sum(number) FILTER (WHERE verdict = 'true_positive') AS true_positives,
               sum(number) FILTER (WHERE verdict = 'false_positive') AS false_positives,
               sum(number) FILTER (WHERE verdict = 'benign') AS benign
        FROM (SELECT {_label("rule_id")} AS rule_id, {_label("rule_kind")} AS rule_kind, {_STATUS} AS status,
                     {_label("verdict")} AS verdict, count(*) AS number, max(listed_at) AS last
              FROM timeline.temporal_current WHERE {_IN_RANGE} GROUP BY labels) alike
        GROUP BY rule_id, CASE WHEN rule_id IS NULL THEN rule_kind END
    """
    rows = await conn.fetch(query, tenant, *_times(start, end))
    return [RuleCounts(**{"rule_id": None} | {name: value for name, value in row.items() if value}) for row in rows]
