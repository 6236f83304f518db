"""`timeline mutes`."""

import re
from datetime import datetime, timedelta

import click

from timeline_cli.connection import connected, every_item
from timeline_cli.terminal import faults_as_usage_errors, json_line, printable
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.anomaly.mutes import Mute
from timeline_contracts.answers import StoredEvent
from timeline_contracts.times import now
from timeline_detection.wording import counted

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


@click.group("mutes")
def command() -> None:
    """Mute a rule for a time, and see what that held back."""


def _show(mute: Mute, as_json: bool) -> None:
    end = f"{'until' if mute.active else 'ended'} {mute.ended_at or mute.until:%F %T}"
    title = f"{mute.id}  {end}  {mute.match_count:,} muted  {mute.rule_name or mute.rule_id}"
    about = (mute.search or "The whole rule") + (f": {mute.reason}" if mute.reason else "")
    click.echo(json_line(mute) if as_json else f"{printable(title)}\n    {printable(about)}")


def _end(until: str) -> datetime | str:
    span = re.fullmatch(r"([0-9]{1,5}) ?([mhdw])", until.strip().lower())
    return now() + timedelta(**{_UNITS[span[2]]: int(span[1])}) if span else until


@command.command()
@click.argument("rule_id", metavar="RULE")
@click.option("--until", required=True, metavar="TIME", help="A time, a date, or a span from now such as 8h or 7d.")
@click.option("--search", metavar="SEARCH", help="Mute only the events that match. Default: the whole rule.")
@click.option("--reason", metavar="TEXT")
@click.option("--json", "as_json", is_flag=True, help="Print the mute as JSON.")
@connected(scopes.TRIAGE)
async def add(client: Client, rule_id: str, until: str, search: str | None, reason: str | None, as_json: bool) -> None:
    """Mute the rule with this id, which `timeline alerts --by-rule` shows."""
    with faults_as_usage_errors():
        _show(await client.mute(rule_id, _end(until), search=search, reason=reason), as_json)


@command.command()
@click.argument("rule_id", metavar="RULE")
@click.option("--search", metavar="SEARCH", help="As for `add`. Default: the whole rule.")
@click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
@connected(scopes.READ)
async def preview(client: Client, rule_id: str, search: str | None, as_json: bool) -> None:
    """Show what a mute would have held back, of the events behind the rule's latest alerts."""
    found = await client.preview_mute(rule_id, search)
    lines = [
        f"It matches {found.matched_events:,} of the {counted(found.examined_events, 'event')} named by the rule's "
        f"last {counted(found.examined_alerts, 'alert')}. They are in {found.matched_alerts:,} of those alerts."
    ]
    for label, values in ("Who", found.actors), ("From", found.addresses), ("What", found.actions):
        lines += [f"{label}: {', '.join(values)}"] if values else []
    click.echo(json_line(found) if as_json else "\n".join(map(printable, lines)))


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="One whole mute on each line.")
@connected(scopes.READ)
async def list_mutes(client: Client, as_json: bool) -> None:
    """List the mutes, newest first, with how many matches each held back."""
    for mute in await client.mutes():
        _show(mute, as_json)


@command.command()
@click.argument("mute_id", metavar="MUTE")
@connected(scopes.TRIAGE)
async def end(client: Client, mute_id: str) -> None:
    """End a mute now."""
    await client.end_mute(mute_id)


@command.command()
@click.argument("mute_id", metavar="MUTE")
@click.option("--json", "as_json", is_flag=True, help="One whole event on each line.")
@connected(scopes.READ)
async def matches(client: Client, mute_id: str, as_json: bool) -> None:
    """List the events that a mute held back, the last one stored first."""
    async for event in every_item(client.muted_matches, mute_id=mute_id, limit=100):
        if as_json or not isinstance(event, StoredEvent):
            click.echo(json_line(event))
        else:
            actor = (event.actor and event.actor.id) or "-"
            click.echo(printable(f"{event.timestamp}  {event.module} {event.action}  {actor}  {event.id}"))
