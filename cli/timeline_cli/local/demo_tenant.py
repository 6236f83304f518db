"""Filling the tenant `demo`, once."""

import json
from datetime import datetime
from itertools import islice
from pathlib import Path

import click

from timeline_cli.demo import demo_events
from timeline_cli.local.files import kept, replace_private
from timeline_contracts.errors import Refusal
from timeline_contracts.times import now
from timeline_ingest.storing import Arrival, store
from timeline_runtime.context import Context
from timeline_runtime.settings import StartupError

DEMO_TENANT = "demo"
_BATCH = 1000


async def fill_demo_tenant(ctx: Context, folder: Path) -> None:
    """The fortnight's end is kept before the first event is stored, so a run that was cut short repeats the same."""
    done = folder / "demo.done"
    if done.exists():
        return
    click.echo(f"Filling the tenant {DEMO_TENANT} with a fortnight of activity", err=True)
    events = demo_events(datetime.fromisoformat(kept(folder / "demo.end", lambda: now().isoformat())))
    try:
        while batch := [Arrival(json.dumps(event).encode(), now()) for event in islice(events, _BATCH)]:
            for result in await store(ctx, DEMO_TENANT, batch, "timeline-demo"):
                if isinstance(result, Refusal):
                    raise result
    except Refusal as refusal:
        raise StartupError(f"Cannot fill the tenant {DEMO_TENANT}; start without --demo. {refusal.detail}") from None
    replace_private(done, "")
