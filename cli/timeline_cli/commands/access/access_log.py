"""`timeline access-log`."""

import click

from timeline_cli.connection import connected
from timeline_cli.terminal import json_line
from timeline_client import Client
from timeline_contracts import scopes


@click.command("access-log")
@click.argument("state", type=click.Choice(["on", "off"], False), required=False)
@click.option("--json", "as_json", is_flag=True)
@connected(scopes.ADMIN)
async def command(client: Client, state: str | None, as_json: bool) -> None:
    """Say or set whether reads are recorded. `timeline events module:timeline.access` shows them."""
    answer = await (client.set_access_log(state == "on") if state else client.access_log())
    click.echo(json_line(answer) if as_json else f"The access log is {'on' if answer.enabled else 'off'}.")
