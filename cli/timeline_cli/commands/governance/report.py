"""`timeline report` writes a person's access report to a file."""

import json
from typing import Any, get_args

import click

from timeline_cli.connection import connected
from timeline_cli.job_progress import completed, job_progress, save_file
from timeline_cli.output import OUTPUT, open_output
from timeline_cli.terminal import printable
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.governance import ReportFormat


@click.command("report")
@click.argument("actor_id")
@click.option("--term", "terms", multiple=True, help="Another word or phrase that identifies the person. Repeats.")
@click.option("--output", "-o", type=OUTPUT, metavar="FILE", required=True, help="- is stdout.")
@click.option(
    "--format",
    "form",
    type=click.Choice(get_args(ReportFormat)),
    help="html is a page that the person can read. By default it is html if FILE ends so, and otherwise ndjson.",
)
@click.option("--json", "as_json", is_flag=True, help="Print {exportId, file, places, leftOut, notSearched, sha256}.")
@connected(scopes.ADMIN)
async def command(
    client: Client, actor_id: str, terms: tuple[str, ...], output: str, form: ReportFormat | None, as_json: bool
) -> None:
    """Export all that is held about a person. What is other people's or privileged is left out."""
    form = form or ("html" if output.lower().endswith((".html", ".htm")) else "ndjson")
    with open_output(output) as file:
        job = await client.start_report(actor_id, terms, format=form)
        with job_progress("Searching") as show:
            job = await completed(job, client.report, show, "report")
        await save_file(job, client.download_report(job.id), file, "Ask again.")
    result: dict[str, Any] = {"exportId": job.id, **(job.result or {})}
    places = ", ".join(f"{place} {count:,}" for place, count in result["places"].items())
    summary = printable(f"Wrote the report to {output}: {places or 'nothing was found'}.")
    click.echo(json.dumps({"file": output, **result}) if as_json else summary, err=output == "-")
    if left_out := result.get("leftOut"):
        others, holds = left_out.get("others", 0), left_out.get("privileged", 0)
        click.echo(f"Left out: other people's items {others:,}, legal holds {holds:,}.", err=True)
    for gap in result["notSearched"]:
        click.echo(printable(f"Not searched: {gap['detail']}"), err=True)
