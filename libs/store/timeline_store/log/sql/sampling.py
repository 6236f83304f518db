"""Bounded samples of the events, from which completion and hints learn which paths and values there are."""

from timeline_contracts.search_answers import FieldValue
from timeline_search import patterns
from timeline_search.fields import Field
from timeline_search.filters import NOT_SYSTEM
from timeline_search.tree import Like, Predicate, Wildcard
from timeline_store.log.sql.where import Scope, Where
from timeline_store.pages import page_query

# The bounds of the samples, which are read while somebody types.
_EVENTS_FOR_VALUES, _ACTIONS, _EVENTS_PER_ACTION = 10_000, 500, 2
_MAX_VALUE = 1000  # Nobody picks a longer value from a list.


async def contents_by_action(scope: Scope, max_bytes: int) -> list[str | None]:
    where = Where(scope, NOT_SYSTEM)
    actions = f"SELECT DISTINCT action FROM timeline.audit_catalog WHERE tenant_id = $1 ORDER BY 1 LIMIT {_ACTIONS}"
    # The tenant's own index on time would be read to its end for each rare action: a range can use only the action's.
    newest = f"""
        SELECT e.content, e.sequence_number FROM ({actions}) sent, LATERAL (
            SELECT * FROM timeline.unified_audit_events e
            WHERE (e.action, e.tenant_id) <= (sent.action, $1) AND (e.action, e.tenant_id) >= (sent.action, $1)
            ORDER BY e.action DESC, e.tenant_id DESC, e.timestamp DESC LIMIT {_EVENTS_PER_ACTION}
        ) e WHERE {where}
    """
    size = "coalesce(octet_length(content), 0)"
    query = page_query(newest, order=f"{size}, sequence_number", size=size, max_bytes=max_bytes)
    return [row["content"] for row in await where.fetch(query)]


async def common_values(scope: Scope, predicate: Predicate, field: Field, prefix: str, limit: int) -> list[FieldValue]:
    where = Where(scope, predicate)
    starts = Like(field, (prefix.replace("\0", "\ufffd"), Wildcard.ANY), words=True)
    pattern = where.bind(patterns.like_pattern(starts) if prefix else "")
    newest = f"SELECT * FROM timeline.unified_audit_events e WHERE {where} ORDER BY timestamp DESC"
    query = f"""
        SELECT value, count(*) FROM ({newest} LIMIT {_EVENTS_FOR_VALUES}) e, LATERAL ({where.values(field)}) own
        WHERE length(value) <= {_MAX_VALUE} AND value ~ {pattern} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {limit}
    """
    return [FieldValue(**row) for row in await where.fetch(query)]
