"""Filling the tenant `demo`, once."""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import islice
from pathlib import Path
from uuid import UUID

import click

from timeline_cli.demo.administration import ADMIN, administer
from timeline_cli.demo.events import demo_events
from timeline_cli.demo.traces import demo_timeline_events
from timeline_cli.private_files import read_or_create, replace_private
from timeline_cli.tokens import sign_token
from timeline_client import Client
from timeline_contracts import subjects
from timeline_contracts.access import ROLES
from timeline_contracts.errors import Refusal
from timeline_contracts.events import read_event
from timeline_contracts.timeline_intake import read_timeline_event
from timeline_contracts.times import now
from timeline_ingest.operations import Arrival, AuditPipeline
from timeline_runtime.context import Context
from timeline_runtime.settings import StartupError
from timeline_store.causal.append import LockedTimeline
from timeline_store.intake import Message, bury

DEMO_TENANT = "demo"
_BATCH = 1000


async def fill_demo_tenant(ctx: Context, folder: Path, environment: Mapping[str, str]) -> None:
    """The fortnight's end is kept before the first event is stored, so a run that was cut short repeats the same."""
    done = folder / "demo.done"
    if done.exists():
        return
    click.echo(f"Filling the tenant {DEMO_TENANT} with a fortnight of activity", err=True)
    end = datetime.fromisoformat(read_or_create(folder / "demo.end", lambda: now().isoformat()))
    try:
        await _store_audit_events(ctx, end)
        await _store_traces(ctx, end)
        await _store_dead_letter(ctx, end)
        # The rest goes through the API, which takes a token of our own making, and no certificate to trust.
        if ctx.settings.jwt_secret and not ctx.settings.tls_cert_file:
            token = sign_token(environment, DEMO_TENANT, sorted(ROLES["admin"]), ADMIN, hours=1)
            async with Client(environment["TIMELINE_URL"], token) as client:
                await administer(client)
    except Refusal as refusal:
        raise StartupError(f"Cannot fill the tenant {DEMO_TENANT}; start without --demo. {refusal.detail}") from None
    replace_private(done, "")


async def _store_audit_events(ctx: Context, end: datetime) -> None:
    events = demo_events(end)
    pipeline = AuditPipeline(ctx.writer, ctx.settings, ctx.parsers, ctx.meter)
    while batch := [Arrival(json.dumps(event).encode(), now(), history="demo") for event in islice(events, _BATCH)]:
        _raise_refusal(await pipeline.store(DEMO_TENANT, batch, "timeline-demo"))


async def _store_traces(ctx: Context, end: datetime) -> None:
    drafts = [read_timeline_event(event, DEMO_TENANT, ctx.settings, now()) for event in demo_timeline_events(end)]
    async with ctx.db.writing() as conn:
        timeline = await LockedTimeline.lock(conn, DEMO_TENANT)
        _raise_refusal(await timeline.append(drafts, ctx.settings.max_clock_skew_seconds))


async def _store_dead_letter(ctx: Context, end: datetime) -> None:
    """Keep an event whose time cannot be read, as ingest would if it came over NATS."""
    event = {"module": "scheduler", "action": "complete", "timestamp": "last night", "actor": "svc-scheduler"}
    message = Message(UUID(int=1), subjects.audit_ingest(DEMO_TENANT), end, json.dumps(event).encode())
    try:
        read_event(event, DEMO_TENANT, ctx.settings, end)
    except Refusal as refusal:
        async with ctx.db.writing() as conn:
            await bury(conn, DEMO_TENANT, [(message, refusal)])


def _raise_refusal(results: Iterable[object]) -> None:
    for result in results:
        if isinstance(result, Refusal):
            raise result
