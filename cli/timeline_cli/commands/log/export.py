"""`timeline export`."""

import asyncio
import hashlib
import json
from contextlib import ExitStack, aclosing
from pathlib import Path
from typing import Any, get_args

import click
from rich.console import Console
from rich.progress import Progress

from timeline_cli.connection import connected
from timeline_cli.filter_options import filter_options, read_filter, show_hints
from timeline_cli.output import OUTPUT, Output, open_output
from timeline_cli.terminal import printable
from timeline_cli.verification.verdicts import BROKEN
from timeline_client import Client, EventFilter
from timeline_contracts import scopes
from timeline_contracts.jobs import Export, ExportFormat

_FORMATS = get_args(ExportFormat)


@click.command("export")
@filter_options
@click.option("--format", "kind", type=click.Choice(_FORMATS, False), help="Default: by FILE's ending, else bundle.")
@click.option("--output", "-o", type=OUTPUT, metavar="FILE", help="Compressed if it ends in .gz; - is stdout.")
@click.option("--json", "as_json", is_flag=True, help="Print {exportId, file, events, bytes, sha256, checkpoint}.")
@connected(scopes.READ, scopes.EXPORT, scopes.ACCESS_LOG)
def command(client: Client, kind: Any, output: str | None, as_json: bool, **filters: Any) -> None:
    """Export the events that match, as of one checkpoint. Check a bundle with `timeline verify --bundle`.

    If the log is broken, it writes the file all the same, and exits with 3.
    """
    ending = Path((output or "").removesuffix(".gz")).suffix[1:].lower().replace("jsonl", "ndjson")
    kind = kind or (ending if ending in _FORMATS else "bundle")
    job, output = asyncio.run(_export(client, kind, read_filter(**filters), output))
    result = job.result or {}
    summary = f"Wrote {result['events']:,} entries to {output} ({result['bytes']:,} bytes)."
    click.echo(json.dumps({"exportId": job.id, "file": output, **result}) if as_json else summary, err=output == "-")
    if warning := result.get("integrity", {}).get("warning"):
        click.echo(printable(f"Warning: {warning}"), err=True)
        raise SystemExit(BROKEN)


async def _export(client: Client, kind: ExportFormat, where: EventFilter, output: str | None) -> tuple[Export, str]:
    async with client:
        with ExitStack() as files:
            file = files.enter_context(open_output(output)) if output else None  # It fails before the work does.
            if where.search:
                show_hints((await client.events(where, limit=1, count=False)).hints)
            job = await _follow(client, await client.start_export(kind, where))
            output = output or f"timeline-{job.id}.{kind}"
            await _download(client, job, file or files.enter_context(open_output(output)))
        return job, output


async def _follow(client: Client, job: Export) -> Export:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Exporting", total=1)
        try:
            while not job.has_ended:
                await asyncio.sleep(0.2)
                job = await client.export(job.id)
                progress.update(task, completed=job.progress)
        except asyncio.CancelledError:
            await client.cancel_export(job.id)
            raise
    if job.status != "completed":
        raise click.ClickException(printable(f"The export {job.status}. {job.error.detail if job.error else ''}"))
    return job


async def _download(client: Client, job: Export, file: Output) -> None:
    digest = hashlib.sha256()
    async with aclosing(client.download(job.id)) as pieces:
        async for piece in pieces:
            digest.update(piece)
            file.write(piece)
    if digest.hexdigest() != (job.result or {})["sha256"]:
        raise click.ClickException("The download is not the file that the server made. Export again.")
