"""`timeline destinations`."""

from typing import Any, get_args

import click

from timeline_cli.commands.connectors import options
from timeline_cli.commands.connectors.managing import Role, which_argument
from timeline_cli.connection import connected, run_call
from timeline_cli.terminal import json_option, printable
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.anomaly.rules import Severity
from timeline_contracts.connectors.destinations import KINDS, Destination, DestinationRequest, Sends, new_signing_key


@click.group("destinations")
def command() -> None:
    """Send alerts to people, and events to a SIEM or an archive."""


@command.command("add", epilog=options.fields_by_kind(KINDS))
@click.argument("kind", type=click.Choice(list(KINDS), False), metavar="KIND")
@click.option("--name", help="Default: the kind.")
@options.config_options
@click.option("--sends", type=click.Choice(get_args(Sends), False), help="What a webhook gets.")
@click.option("--from", "start", type=click.Choice(["now", "start"], False), default="now", show_default=True)
@click.option("--search", help="Send only the events that match.")
@click.option("--min-severity", type=click.Choice(get_args(Severity), False), help="Send nothing less severe.")
@click.option("--system-records", is_flag=True, help="Also send the log's own records.")
@click.option("--historical", is_flag=True, help="Also send alerts about an imported past.")
@click.option("--no-test", is_flag=True, help="Do not send a test message.")
@json_option
@connected(scopes.ADMIN)
def add(client: Client, kind: str, name: str | None, no_test: bool, as_json: bool, **fields: Any) -> None:
    """Add a destination, and send it a test. A webhook without a signingKey gets a new one, which is shown once."""
    secret, new_key = fields["secret"], None
    if kind == "webhook" and "signingKey" not in secret:
        new_key = secret["signingKey"] = new_signing_key()
    request = options.checked(DestinationRequest, fields | {"kind": kind, "name": name or kind})
    options.ask_for_secret(KINDS[kind], request.config, secret)
    request.secret = secret

    async def work() -> None:
        destination = await client.add_destination(request)
        _role.show(destination, as_json)
        if new_key:
            click.echo(f"The receiver checks signatures with this key, which is shown only now: {new_key}", err=True)
        if not (no_test or destination.external_id):
            result = await client.test_destination(destination.id)
            advice = "" if result.ok else " The destination is added all the same: mend it with `change`."
            click.echo(printable(f"Test: {result.detail}{advice}"), err=True)

    run_call(client, work())


@command.command("test")
@which_argument
@json_option
@connected(scopes.ADMIN)
async def test(client: Client, which: str, as_json: bool) -> None:
    """Send a test message. Exits with 1 unless the receiver took it."""
    options.report_test(await client.test_destination((await _role.chosen(client, which)).id), as_json)


@command.command("change")
@which_argument
@options.config_options
@json_option
@connected(scopes.ADMIN)
async def change(client: Client, which: str, config: dict[str, Any], secret: dict[str, Any], as_json: bool) -> None:
    """Change fields of the config or the secret, and keep the rest. `FIELD=` with no value removes one."""
    old = await _role.chosen(client, which)
    fields = {name: value for name, value in (old.config | config).items() if value != ""}
    new = options.checked(
        DestinationRequest, {"name": old.name, "kind": old.kind, "sends": old.sends, "config": fields}
    )
    changed = await client.change_destination(old, config=new.config, secret=options.with_nulls(secret) or None)
    _role.show(changed, as_json)


@command.command("resend")
@which_argument
@click.option(
    "--from", "start", type=click.IntRange(1, 2**53 - 1), required=True, metavar="SEQ", help="The first to send."
)
@json_option
@connected(scopes.ADMIN)
async def resend(client: Client, which: str, start: int, as_json: bool) -> None:
    """Send everything again from a sequence on."""
    _role.show(await client.resend((await _role.chosen(client, which)).id, start), as_json)


def _summary(destination: Destination) -> str:
    status = destination.status
    progress = f"through {status.delivered_through:,}, {status.behind:,} behind"
    progress += f", {status.skipped:,} passed over" if status.skipped else ""
    progress += f", {status.withheld:,} historical withheld" if status.withheld else ""
    return f"{destination.kind} {destination.sends}  {status.state}  {progress}"


_role = Role(
    "destination", Client.destinations, Client.change_destination, Client.remove_destination, _summary, lambda _: ()
)
_role.add_commands(
    command,
    list_help="Show each destination's state, how far behind it is, and its last error.",
    pause_help="Stop sending. Nothing is lost that the log still holds when it is resumed.",
    resume_help="Go on sending, at once.",
    remove_help="Remove a destination and its secret.",
)
