"""`timeline viewer-token`."""

import click

from timeline_cli.connection import connected
from timeline_cli.terminal import json_line
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.access import MAX_VIEWER_SECONDS
from timeline_contracts.filters import EventFilter


@click.command("viewer-token")
@click.argument("subject")
@click.argument("search")
@click.option("--seconds", type=click.IntRange(1, MAX_VIEWER_SECONDS), default=900, show_default=True)
@click.option("--no-export", is_flag=True, help="The viewer may only read.")
@click.option("--json", "as_json", is_flag=True, help="The token with its expiry.")
@connected(scopes.DELEGATE)
async def command(client: Client, subject: str, search: str, seconds: int, no_export: bool, as_json: bool) -> None:
    """Print a token with which SUBJECT reads only what SEARCH matches, such as `details.customer="acme"`."""
    if not search:
        raise click.BadParameter("an empty one would show every event.", param_hint="SEARCH")
    answer = await client.viewer_token(
        subject, EventFilter(search=search), expires_in_seconds=seconds, export=not no_export
    )
    click.echo(json_line(answer) if as_json else answer.token)
