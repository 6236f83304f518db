"""`timeline tail`."""

from contextlib import aclosing, suppress

import click

from timeline_cli.connection import connected, run_call
from timeline_cli.terminal import EventTable, json_line, printable
from timeline_client import Client, Refusal
from timeline_contracts import scopes


@click.command("tail")
@click.option("--lines", "-n", type=click.IntRange(0), default=10, show_default=True, help="Begin so many back.")
@click.option("--after", metavar="EPOCH.SEQ", help="Begin after this cursor instead; 1.0 is the start of a new log.")
@click.option("--json", "as_json", is_flag=True, help="One whole entry on each line.")
@connected(scopes.READ, scopes.ACCESS_LOG)
def command(client: Client, lines: int, after: str | None, as_json: bool) -> None:
    """Show entries as they are stored, until Ctrl-C. It reconnects, and misses none."""
    with suppress(KeyboardInterrupt):
        run_call(client, _tail(client, lines, after, as_json))


async def _tail(client: Client, lines: int, after: str | None, as_json: bool) -> None:
    table = EventTable()
    # Outside the stream, which would wait for a wrong address for ever.
    epoch, _, size = str((await client.feed("head")).cursor).partition(".")
    cursor = after or f"{epoch}.{max(0, int(size) - lines)}"
    try:
        async with aclosing(client.follow(cursor, on_outage=_say_outage)) as entries:
            async for place, entry in entries:
                click.echo(json_line(entry) if as_json else "\n".join(table.lines([entry])))
                cursor = place
    except Refusal as refusal:
        if refusal.status == 401:
            refusal.detail += f" Go on with a new token and --after {cursor}."
        raise


def _say_outage(refusal: Refusal) -> None:
    click.echo(printable(f"{refusal.detail} Reconnecting."), err=True)
