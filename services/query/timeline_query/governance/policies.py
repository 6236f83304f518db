"""The routes that show, preview and set how long a tenant keeps each class of event."""

from datetime import datetime, timedelta
from typing import Literal

from aiohttp import web

from timeline_contracts.answers import Page
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.governance import (
    STANDARD_DAYS,
    TIMELINE_CLASS,
    Days,
    EffectivePolicy,
    PolicyRequest,
    PurgePreview,
)
from timeline_contracts.names import CLASSIFICATIONS
from timeline_contracts.scopes import TO_ADMINISTER, TO_READ
from timeline_contracts.times import now
from timeline_contracts.wire import Wire
from timeline_query.parameters import AsOf
from timeline_runtime.http.etags import refuse_if_stale, tagged, tagged_response
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.restoring.restores import Restores
from timeline_runtime.settings import Settings
from timeline_runtime.writing.writer import Writer
from timeline_store.database import Connection, Database
from timeline_store.eventing.positions import EVERYONE, RETENTION, seconds_since_move
from timeline_store.expiry import Expiry
from timeline_store.governance.previews import count_expired
from timeline_store.governance.state import HOLDS, POLICIES, effective, set_policy

routes = Routes("/api/v1/audit/retention-policies")


class PreviewQuery(Wire):
    days: Days | None = None
    """Without it, the platform's default is previewed."""
    count_from: Literal["received", "event"] | None = None
    """As in a policy. It needs `days`."""


async def _effective(
    call: Call, settings: Settings, conn: Connection, as_of: datetime | None = None
) -> dict[str, EffectivePolicy]:
    return effective(settings.retention_days, await POLICIES.all(conn, call.tenant, as_of))


def _page(policies: dict[str, EffectivePolicy]) -> Page[EffectivePolicy]:
    return Page[EffectivePolicy](items=list(map(tagged, policies.values())), cursor=None, has_more=False)


def _classification(name: str) -> str:
    name, accepted = name.lower(), (*CLASSIFICATIONS, TIMELINE_CLASS)
    if name not in accepted:
        raise Refusal(400, "invalid_classification", f"{quoted(name)} is none of {', '.join(accepted)}.")
    return name


async def _set(call: Call, writer: Writer, settings: Settings, name: str, wanted: PolicyRequest | None) -> web.Response:
    name = _classification(name)
    async with writer.locked(call.tenant) as log:
        refuse_if_stale(call, (await _effective(call, settings, log.conn))[name])
        await set_policy(log, name, wanted, call.caller.subject)
        return tagged_response((await _effective(call, settings, log.conn))[name])


@routes.add("GET", "", TO_READ + TO_ADMINISTER, {200: Page[EffectivePolicy]})
async def list_policies(call: Call, db: Database, settings: Settings, query: AsOf) -> Page[EffectivePolicy]:
    """The policy in force for each classification. With `asOf`, a default is still today's setting."""
    async with db.reading() as conn:
        return _page(await _effective(call, settings, conn, query.as_of))


@routes.add("GET", "/{classification}/preview", TO_ADMINISTER, {200: PurgePreview})
async def preview_policy(
    call: Call, db: Database, settings: Settings, classification: str, query: PreviewQuery
) -> PurgePreview:
    """Count what the next cycle would purge under a policy, without setting it."""
    name = _classification(classification)
    if query.count_from and not query.days:
        raise Refusal(400, "invalid_parameter", "countFrom needs days: a default always counts from receipt.")
    days = query.days or effective(settings.retention_days, [])[name].days
    count_from = query.count_from or "received"
    async with db.reading() as conn:
        current, holds = (await _effective(call, settings, conn))[name], await HOLDS.all(conn, call.tenant)
        since_last_cycle = await seconds_since_move(conn, RETENTION, EVERYONE)
    seconds_left = 0 if since_last_cycle is None else settings.retention_interval_seconds - since_last_cycle
    next_cycle = now() + timedelta(seconds=max(seconds_left, 0))

    def cutoff(kept_days: int | None) -> datetime | None:
        return next_cycle - timedelta(days=kept_days) if kept_days else None

    expiries = Expiry(count_from, cutoff(days)), Expiry(current.count_from, cutoff(current.days))
    counts = await count_expired(db, call.tenant, name, *expiries, holds)
    return PurgePreview(
        classification=name,
        days=days,
        count_from=count_from,
        next_cycle_at=next_cycle,
        cutoff=cutoff(days),
        events=counts.purged,
        held=counts.held,
        events_under_current_policy=counts.purged_anyway,
    )


@routes.add("POST", "/standard", TO_ADMINISTER, {200: Page[EffectivePolicy]})
async def set_standard_policies(call: Call, writer: Writer, settings: Settings) -> Page[EffectivePolicy]:
    """Set the four usual periods at once, counted from receipt. They replace the tenant's own for those classes."""
    async with writer.locked(call.tenant) as log:
        for name, days in STANDARD_DAYS.items():
            await set_policy(log, name, PolicyRequest(days=days), call.caller.subject)
        return _page(await _effective(call, settings, log.conn))


@routes.add("PUT", "/{classification}", TO_ADMINISTER, {200: EffectivePolicy})
async def put_policy(
    call: Call, writer: Writer, restores: Restores, settings: Settings, classification: str, body: PolicyRequest
) -> web.Response:
    """Set the tenant's own policy. The classification `timeline` stands for causal timeline events."""
    answer = await _set(call, writer, settings, classification, body)
    await restores.keep(call.tenant)  # So that a longer period outlives a restore from the moment of this answer.
    return answer


@routes.add("DELETE", "/{classification}", TO_ADMINISTER, {200: EffectivePolicy})
async def reset_policy(call: Call, writer: Writer, settings: Settings, classification: str) -> web.Response:
    """Go back to the operator's default, or without one to keeping events for ever."""
    return await _set(call, writer, settings, classification, None)
