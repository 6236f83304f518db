"""`timeline triage`."""

import shlex
from typing import Any, get_args

import click

from timeline_cli.commands.log.alerts import show_alert
from timeline_cli.connection import connected
from timeline_cli.terminal import faults_as_usage_errors, printable
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.anomaly.alerts import AlertStatus, AlertVerdict
from timeline_contracts.anomaly.triage import TriageValues

_NONE = "none"


@click.command("triage")
@click.argument("ids", metavar="ALERT...", nargs=-1, required=True)
@click.option("--status", type=click.Choice(get_args(AlertStatus), False))
@click.option("--assignee", metavar="WHO", help="`none` clears it.")
@click.option("--verdict", type=click.Choice([*get_args(AlertVerdict), _NONE], False))
@click.option("--note", metavar="TEXT", help="Add this note.")
@click.option(
    "--expect",
    multiple=True,
    metavar="FIELD=VALUE",
    help="Change nothing if that would overwrite another value of status, assignee or verdict. Repeats.",
)
@click.option("--json", "as_json", is_flag=True, help="One whole alert on each line.")
@connected(scopes.TRIAGE)
async def command(
    client: Client, ids: tuple[str, ...], expect: tuple[str, ...], as_json: bool, **options: str | None
) -> None:
    """Set the status, assignee or verdict of alerts, or add a note. Either all of them change, or none."""
    given = {name: value for name, value in options.items() if value is not None}
    if not given:
        raise click.UsageError("Give at least one of --status, --assignee, --verdict and --note.")
    change: dict[str, Any] = {name: value if name == "note" else _or_none(value) for name, value in given.items()}
    if expect:
        change["expected"] = dict.fromkeys(ids, _expected(expect))
    with faults_as_usage_errors():
        changed = await client.triage(list(ids), **change)
    for alert in changed.items:
        show_alert(alert, as_json)
        if change.get("verdict") == "benign" and alert.mute_search:
            mute = ["timeline", "mutes", "add", str(alert.rule_id), "--search", alert.mute_search, "--until", "7d"]
            click.echo(printable(f"To mute more of the same: {shlex.join(mute)}"), err=True)
    for old in changed.replaced:
        click.echo(printable(f"The {old.field} of {old.id} was {old.value} before."), err=True)


def _or_none(value: str) -> str | None:
    return None if value == _NONE else value


def _expected(terms: tuple[str, ...]) -> dict[str, str | None]:
    pairs = [term.partition("=") for term in terms]
    if not all(name in TriageValues.model_fields and value for name, _, value in pairs):
        raise click.UsageError("Write --expect as status=open, assignee=WHO or verdict=none.")
    return {name: _or_none(value) for name, _, value in pairs}
