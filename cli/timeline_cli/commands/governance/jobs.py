"""`timeline jobs` lists and cancels the jobs that have not ended."""

import click

from timeline_cli.connection import connected
from timeline_cli.terminal import json_line, json_option, printable
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.jobs import JobView


@click.group("jobs")
def command() -> None:
    """See and stop erasures, exports and other jobs."""


@command.command("list")
@json_option
@connected(scopes.ADMIN)
async def list_command(client: Client, as_json: bool) -> None:
    """List the jobs that have not ended, and why any keeps failing."""
    jobs = await client.jobs()
    for job in jobs:
        _show(job, as_json)
    if not jobs:
        click.echo("Every job has ended.", err=True)


@command.command("cancel")
@click.argument("job_id")
@json_option
@connected(scopes.ADMIN)
async def cancel_command(client: Client, job_id: str, as_json: bool) -> None:
    """Stop a job. One that has ended stays as it is."""
    _show(await client.cancel_job(job_id), as_json)


def _show(job: JobView, as_json: bool) -> None:
    state = f"keeps failing: {job.failing.detail}" if job.failing else job.status
    click.echo(json_line(job) if as_json else printable(f"{job.id}  {job.kind}  {state}"))
