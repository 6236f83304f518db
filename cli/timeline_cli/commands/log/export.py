"""`timeline export`."""

import asyncio
import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any, get_args

import click

from timeline_cli.connection import connected
from timeline_cli.filter_options import filter_options, read_filter, show_hints
from timeline_cli.job_progress import completed, job_progress, save_file
from timeline_cli.output import OUTPUT, open_output
from timeline_cli.terminal import printable
from timeline_cli.verification.verdicts import BROKEN
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.jobs import Export, ExportFormat

_FORMATS = get_args(ExportFormat)


@click.command("export")
@filter_options
@click.option("--format", "kind", type=click.Choice(_FORMATS, False), help="Default: by FILE's ending, else bundle.")
@click.option("--output", "-o", type=OUTPUT, metavar="FILE", help="Compressed if it ends in .gz; - is stdout.")
@click.option("--json", "as_json", is_flag=True, help="Print {exportId, file, events, bytes, sha256, checkpoint}.")
@connected(scopes.READ, scopes.EXPORT, scopes.ACCESS_LOG)
async def command(client: Client, kind: Any, output: str | None, as_json: bool, **filters: Any) -> None:
    """Export the events that match, as of one checkpoint. Check a bundle with `timeline verify --bundle`.

    If the log is broken, it writes the file all the same, and exits with 3.
    """
    ending = Path((output or "").removesuffix(".gz")).suffix[1:].lower().replace("jsonl", "ndjson")
    kind = kind or (ending if ending in _FORMATS else "bundle")
    where = read_filter(**filters)
    with ExitStack() as files:
        file = files.enter_context(open_output(output)) if output else None  # A bad path fails before the work.
        if where.search:
            show_hints((await client.events(where, limit=1, count=False)).hints)
        job = await _follow(client, await client.start_export(kind, where))
        output = output or f"timeline-{job.id}.{kind}"
        file = file or files.enter_context(open_output(output))
        await save_file(job, client.download(job.id), file, "Export again.")
    result = job.result or {}
    summary = f"Wrote {result['events']:,} entries to {output} ({result['bytes']:,} bytes)."
    click.echo(json.dumps({"exportId": job.id, "file": output, **result}) if as_json else summary, err=output == "-")
    if warning := result.get("integrity", {}).get("warning"):
        click.echo(printable(f"Warning: {warning}"), err=True)
        raise SystemExit(BROKEN)


async def _follow(client: Client, job: Export) -> Export:
    """Wait for the export. Ctrl-C cancels it on the server too."""
    with job_progress("Exporting") as show:
        try:
            return await completed(job, client.export, show, "export")
        except asyncio.CancelledError:
            show(await client.cancel_export(job.id))
            raise
