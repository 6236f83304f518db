"""Erasure in messages that are not stored yet. They are redacted, not deleted, so no acknowledged event is lost."""

from collections.abc import Iterable
from typing import Any

from timeline_chain.views import REDACTED
from timeline_contracts import jsontext, subjects
from timeline_contracts.batches import parsed, split_batch
from timeline_contracts.errors import Refusal
from timeline_contracts.governance import Hold
from timeline_contracts.limits import Limits
from timeline_retention.ledger import Ledger
from timeline_retention.person import Marks, Person
from timeline_runtime.context import Context

_PAGE = 50
_IDENTITY = {"name": "name", "email": "email", "ipaddress": "ipAddress", "useragent": "userAgent"}
# What becomes a header stays, as it does in the log: the event must still be the same event.
_HEADER = {"id", "type", "module", "action", "timestamp", "correlationid", "parenteventid", "tags", "eventid"}
_TIMELINE_HEADER = {
    *("eventid", "id", "idempotencykey", "correlationid", "service", "kind", "thlc", "tswall", "tenantid"),
    *("eventtype", "source", "occurredat", "specversion", "type", "time", "epoch", "sequence"),
}
_TABLES = (
    ("parked_messages", "subject", "NULL"),
    ("dead_letters", "subject", "detail"),
    ("waiting_dispositions", "''", "NULL"),
)


def _folded(key: str) -> str:
    return key.replace("_", "").lower()


def _redacted(value: Any, marks: Marks, header_levels: int = 0) -> Any:
    if isinstance(value, dict):
        return {
            REDACTED if marks.in_json(key) and not header_levels else key: item
            if header_levels and _folded(key) in _HEADER
            else _redacted(item, marks, int(header_levels == 2 and _folded(key) in ("actor", "resource")))
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_redacted(item, marks) for item in value]
    return REDACTED if marks.in_json(value) else value


def _event(event: Any, person: Person) -> Any:
    fields = {_folded(key): value for key, value in event.items()} if isinstance(event, dict) else {}
    actor = fields.get("actor")
    about = {_folded(key): value for key, value in actor.items()} if isinstance(actor, dict) else {"id": actor}
    if str(about.get("id")) != person.actor_id:
        return _redacted(event, person.telling, 2)
    person.learn({name: about[key] for key, name in _IDENTITY.items() if key in about and about[key] != REDACTED})
    clean = _redacted(event, person.own, 2)
    return clean if isinstance(actor, dict) else clean | {key: actor for key in event if _folded(key) == "actor"}


def _timeline_event(event: Any, person: Person) -> Any:
    """As in the timeline itself, the person's own event loses all its content."""
    if not isinstance(event, dict):
        return _redacted(event, person.telling)
    actor = next((value for key, value in event.items() if _folded(key) == "actor"), None)
    header = {key: value for key, value in event.items() if _folded(key) in _TIMELINE_HEADER}
    if str(actor.get("id") if isinstance(actor, dict) else actor) == person.actor_id:
        return header | {"actor": _redacted(person.actor_id, person.telling)}
    return header | _redacted({key: value for key, value in event.items() if key not in header}, person.telling)


def redacted_body(body: bytes, person: Person, limits: Limits, *, causal: bool = False) -> bytes:
    try:
        events = [jsontext.well_formed(parsed(item)) for item in split_batch(body, limits)]
        clean = [(_timeline_event if causal else _event)(event, person) for event in events]
        return body if clean == events else jsontext.encode(clean if len(clean) > 1 else clean[0])
    except (Refusal, RecursionError):
        text = body.decode(errors="replace")
        theirs = person.telling.in_json(text) or (Marks([person.actor_id]).in_json(text) and person.own.in_json(text))
        return REDACTED.encode() if theirs else body


def _may_be_held(body: bytes, holds: Iterable[Hold]) -> bool:
    """A message may be unreadable, so a hold covers it if each id that the hold names occurs anywhere in it."""
    text = body.decode(errors="replace")
    named = [(hold.actor_id, hold.resource_id, hold.correlation_id) for hold in holds if hold.ranges is None]
    return any(all(one in text or Marks([one]).in_json(text) for one in ids if one) for ids in named)


async def redact_waiting(ctx: Context, ledger: Ledger, person: Person, *, dry_run: bool) -> tuple[int, int]:
    """Returns how many messages are redacted, and how many a hold keeps."""
    tenant, changed, held = ledger.tenant, 0, 0
    for table, subject, detail in _TABLES:
        page = f"""SELECT position, body, {subject}, {detail} FROM timeline.{table}
                   WHERE tenant_id = $1 AND position > $2 ORDER BY position LIMIT {_PAGE}"""
        position = 0
        while True:
            async with ctx.db.reading() as conn:
                rows = await conn.fetch(page, tenant, position)
            if not rows:
                break
            for position, body, sent_to, why in rows:
                clean = redacted_body(body, person, ctx.settings, causal=sent_to != subjects.audit_ingest(tenant))
                if clean == body:
                    continue
                async with ledger.locked() as log:
                    if _may_be_held(body, ledger.holds.values()):
                        held += 1
                        continue
                    changed += 1
                    also = f", detail = '{REDACTED}'" if why and "'" in why else ""  # It quotes a value.
                    update = f"UPDATE timeline.{table} SET body = $3 {also} WHERE tenant_id = $1 AND position = $2"
                    if not dry_run:
                        await log.conn.execute(update, tenant, position, clean)
    return changed, held
