"""`timeline redaction`."""

import click

from timeline_cli.connection import connected
from timeline_cli.terminal import json_line
from timeline_client import Client
from timeline_contracts import scopes


@click.command("redaction")
@click.option("--keep", multiple=True, metavar="PATH", help="Never redact this path, such as details.token.")
@click.option("--also", multiple=True, metavar="PATH", help="Always redact this path, such as details.card.number.")
@click.option("--remove", multiple=True, metavar="PATH", help="Take this path off its list.")
@click.option("--json", "as_json", is_flag=True)
@connected(scopes.ADMIN)
async def command(
    client: Client, keep: tuple[str, ...], also: tuple[str, ...], remove: tuple[str, ...], as_json: bool
) -> None:
    """Show or change the paths that are never, and always, redacted. Each option may be repeated."""
    if both := set(keep) & set(also):
        raise click.UsageError(f"{min(both)} is given to both --keep and --also.")
    answer = await client.redaction()
    if unknown := [path for path in remove if path not in answer.keep + answer.also]:
        raise click.ClickException(f"{unknown[0]} is on neither list.")
    if named := {*keep, *also, *remove}:
        kept, added = ([path for path in paths if path not in named] for paths in (answer.keep, answer.also))
        answer = await client.set_redaction(keep=[*kept, *keep], also=[*added, *also], etag=answer.etag)
    if as_json:
        click.echo(json_line(answer))
        return
    click.echo(f"Never redacted: {', '.join(answer.keep) or 'nothing'}")
    click.echo(f"Always redacted, besides secrets: {', '.join(answer.also) or 'nothing'}")
