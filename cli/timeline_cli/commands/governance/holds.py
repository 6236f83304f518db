"""`timeline holds` lists, places and releases legal holds."""

from typing import Any

import click

from timeline_cli.connection import connected
from timeline_cli.terminal import faults_as_usage_errors, json_line, json_option, printable
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.governance import Coverage, HoldScope, HoldView


@click.group("holds")
def command() -> None:
    """Keep events from purge and erasure."""


@command.command("list")
@json_option
@connected(scopes.ADMIN)
async def list_command(client: Client, as_json: bool) -> None:
    """List the holds in force, with how many events each covers."""
    holds = await client.holds()
    for hold in holds:
        _show(hold, as_json)
    if not holds:
        click.echo("No hold is in force.", err=True)


@command.command("place")
@click.option("--reason", help="Why the events must be kept. Needed unless --dry-run.")
@click.option("--actor", "actor_id", metavar="ID")
@click.option("--resource", "resource_id", metavar="ID")
@click.option("--correlation", "correlation_id", metavar="ID")
@click.option("--since", "start_date", metavar="TIME", help="RFC 3339 or a date; UTC without a zone.")
@click.option("--until", "end_date", metavar="TIME", help="Included; a date includes that whole day.")
@click.option("--dry-run", is_flag=True, help="Only count the events that it would cover.")
@json_option
@connected(scopes.ADMIN)
async def place_command(client: Client, reason: str | None, dry_run: bool, as_json: bool, **conditions: Any) -> None:
    """Hold the past and future events that meet all the conditions. With none, hold everything."""
    with faults_as_usage_errors():
        scope = HoldScope(**conditions)
    if dry_run:
        covers = await client.preview_hold(scope)
        click.echo(json_line(covers) if as_json else f"It would cover {_in_words(covers)}")
    elif reason:
        _show(await client.place_hold(scope, reason), as_json)
    else:
        raise click.UsageError("Say why with --reason.")


@command.command("release")
@click.argument("hold_id")
@connected(scopes.ADMIN)
async def release_command(client: Client, hold_id: str) -> None:
    """Release a hold. What it kept from an erasure is erased next."""
    await client.release_hold(hold_id)
    click.echo(printable(f"Released {hold_id}."))


def _in_words(covers: Coverage) -> str:
    if not (covers.events or covers.timeline_events):
        return "no stored event. Check the ids: only future events can match."
    more = "" if covers.exact else "at least "
    return f"{more}{covers.events:,} audit and {covers.timeline_events:,} timeline events."


def _show(hold: HoldView, as_json: bool) -> None:
    conditions = hold.model_dump(mode="json", include=set(HoldScope.model_fields), exclude_none=True)
    scope = " ".join(f"{name}={value}" for name, value in conditions.items()) or "everything"
    lines = [f"{hold.id}  {scope}", f"    {hold.reason}"]
    if hold.covers:
        lines.append(f"    It covers {_in_words(hold.covers)}")
    click.echo(json_line(hold) if as_json else "\n".join(map(printable, lines)))
