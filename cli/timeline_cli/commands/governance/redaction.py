"""`timeline redaction`."""

import asyncio

import click

from timeline_cli.connection import connected
from timeline_cli.terminal import json_line
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.redaction.settings import RedactionSettings


@click.command("redaction")
@click.option("--keep", multiple=True, metavar="PATH", help="Never redact this path, such as details.token.")
@click.option("--also", multiple=True, metavar="PATH", help="Always redact this path, such as details.card.number.")
@click.option("--remove", multiple=True, metavar="PATH", help="Take this path off its list.")
@click.option("--json", "as_json", is_flag=True)
@connected(scopes.ADMIN)
def command(
    client: Client, keep: tuple[str, ...], also: tuple[str, ...], remove: tuple[str, ...], as_json: bool
) -> None:
    """Show or change the paths that are never, and always, redacted. Each option may be repeated."""
    if both := set(keep) & set(also):
        raise click.UsageError(f"{min(both)} is given to both --keep and --also.")

    async def work() -> RedactionSettings:
        async with client:
            current = await client.redaction()
            if unknown := [path for path in remove if path not in current.keep + current.also]:
                raise click.ClickException(f"{unknown[0]} is on neither list.")
            if not (named := {*keep, *also, *remove}):
                return current
            kept, added = ([path for path in paths if path not in named] for paths in (current.keep, current.also))
            return await client.set_redaction(keep=[*kept, *keep], also=[*added, *also], etag=current.etag)

    answer = asyncio.run(work())
    if as_json:
        click.echo(json_line(answer))
        return
    click.echo(f"Never redacted: {', '.join(answer.keep) or 'nothing'}")
    click.echo(f"Always redacted, besides secrets: {', '.join(answer.also) or 'nothing'}")
