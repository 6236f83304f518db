"""`timeline policies` shows and changes how long a tenant keeps each class of event."""

from typing import Any

import click

from timeline_cli.connection import connected, run_call
from timeline_cli.terminal import json_line, json_option
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.governance import STANDARD_DAYS, TIMELINE_CLASS, EffectivePolicy, PurgePreview
from timeline_contracts.names import CLASSIFICATIONS

_CLASS = click.argument("classification", type=click.Choice([*CLASSIFICATIONS, TIMELINE_CLASS], False))
_DRY_RUN = click.option("--dry-run", is_flag=True, help="Only count what the next cycle would purge.")
_YES = click.option("--yes", is_flag=True, help="Do not ask, though more events will be purged.")


@click.group("policies")
def command() -> None:
    """Set how long events are kept."""


@command.command("list")
@json_option
@connected(scopes.READ)
def list_command(client: Client, as_json: bool) -> None:
    """List the policy in force for each class."""
    for policy in run_call(client, client.retention_policies()):
        _show(policy, as_json)


@command.command("set")
@_CLASS
@click.argument("days", type=click.IntRange(1, 36_500))
@click.option("--count-from", type=click.Choice(["received", "event"], False), default="received", show_default=True)
@_DRY_RUN
@_YES
@json_option
@connected(scopes.ADMIN)
def set_command(client: Client, dry_run: bool, yes: bool, as_json: bool, **policy: Any) -> None:
    """Keep a class of events for so many days. It asks first if the next cycle would purge more."""
    if _agreed([run_call(client, client.preview_retention_policy(**policy))], dry_run, yes, as_json):
        _show(run_call(client, client.set_retention_policy(**policy)), as_json)


@command.command("standard")
@_DRY_RUN
@_YES
@json_option
@connected(scopes.ADMIN)
def standard_command(client: Client, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Set the four usual periods, of one to seven years. It asks first if the next cycle would purge more."""
    previews = [run_call(client, client.preview_retention_policy(*policy)) for policy in STANDARD_DAYS.items()]
    if _agreed(previews, dry_run, yes, as_json):
        for policy in run_call(client, client.set_standard_retention_policies()):
            _show(policy, as_json)


@command.command("reset")
@_CLASS
@_DRY_RUN
@_YES
@json_option
@connected(scopes.ADMIN)
def reset_command(client: Client, classification: str, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Go back to the operator's default, if there is one. It asks first if the next cycle would purge more."""
    if _agreed([run_call(client, client.preview_retention_policy(classification))], dry_run, yes, as_json):
        _show(run_call(client, client.reset_retention_policy(classification)), as_json)


def _agreed(previews: list[PurgePreview], dry_run: bool, yes: bool, as_json: bool) -> bool:
    """Show what the policies would purge together, and say whether to go on."""
    events = sum(preview.events for preview in previews)
    anyway = sum(preview.events_under_current_policy for preview in previews)
    words = (
        f"The next cycle would purge {events:,} events, against {anyway:,} under the policy in force. "
        f"Holds keep {sum(preview.held for preview in previews):,} more."
    )
    click.echo("\n".join(map(json_line, previews)) if dry_run and as_json else words, err=not dry_run)
    if not (dry_run or yes) and events > anyway:
        click.confirm("A purge cannot be undone. Go on?", abort=True, err=True)
    return not dry_run


def _show(policy: EffectivePolicy, as_json: bool) -> None:
    start = "receipt" if policy.count_from == "received" else "the event's time"
    kept = f"{policy.days:,} days from {start}" if policy.days else "for ever"
    click.echo(json_line(policy) if as_json else f"{policy.classification:11} {kept} ({policy.source})")
