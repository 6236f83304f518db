"""`timeline events`."""

from typing import Any, get_args

import click

from timeline_cli.connection import connected
from timeline_cli.filter_options import explaining_refusals, filter_options, read_filter, show_hints
from timeline_cli.terminal import EventTable, json_line
from timeline_client import Client, EventFilter
from timeline_contracts import scopes
from timeline_contracts.answers import Hint
from timeline_contracts.search_answers import Sort

_PAGE = 1000


@click.command("events")
@filter_options
@click.option("--limit", "-n", type=click.IntRange(1), default=50, show_default=True, help="How many to show.")
@click.option("--sort", type=click.Choice(get_args(Sort)), help="`time` is oldest first; equal times go by sequence.")
@click.option("--all", "everything", is_flag=True, help="Show every match.")
@click.option("--count", is_flag=True, help="Print only the number of matches.")
@click.option("--json", "as_json", is_flag=True, help="One whole event on each line.")
@connected(scopes.READ, scopes.ACCESS_LOG)
async def command(
    client: Client, limit: int, sort: Sort | None, everything: bool, count: bool, as_json: bool, **filters: Any
) -> None:
    """List events, newest first. All filters, and all search TERMS, must match."""
    where = read_filter(**filters)
    with explaining_refusals(where):
        if count:
            page = await client.events(where, limit=1)
            click.echo(page.total_count)
            show_hints(page.hints)
        else:
            await _show(client, where, sort, None if everything else limit, as_json)


async def _show(client: Client, where: EventFilter, sort: Sort | None, limit: int | None, as_json: bool) -> None:
    table, shown, cursor, more = EventTable(), 0, None, True
    hints: list[Hint] = []
    while more and shown != limit:
        size = min(limit - shown, _PAGE) if limit else _PAGE
        page = await client.events(where, limit=size, cursor=cursor, count=False, sort=sort)
        hints += page.hints
        for line in map(json_line, page.items) if as_json else table.lines(page.items):
            click.echo(line)
        shown, cursor, more = shown + len(page.items), page.cursor, page.has_more
    if more:
        click.echo(f"More events match than these {shown:,}: use --limit, --all or --count.", err=True)
    elif not shown and not as_json:
        click.echo("No events match.", err=True)
    show_hints(hints)
