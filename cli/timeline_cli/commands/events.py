"""`timeline events`."""

import asyncio
from typing import Any

import click
from pydantic import ValidationError

from timeline_cli.connection import connected
from timeline_cli.terminal import EventTable, json_line, printable
from timeline_client import Client, EventFilter
from timeline_contracts import scopes

_PAGE = 1000


def _list_option(singular: str, plural: str, help: str) -> Any:
    return click.option(f"--{singular}", f"--{plural}", plural, multiple=True, metavar="A,B", help=help)


@click.command("events")
@click.argument("terms", nargs=-1)
@_list_option("module", "modules", "`_system` shows Timeline's own records.")
@_list_option("action", "actions", "In any spelling: CreateUser or create_user.")
@_list_option("severity", "severities", "info, warning, error, critical.")
@_list_option("outcome", "outcomes", "success, failure, denied.")
@_list_option("classification", "classifications", "none, personal, sensitive, restricted.")
@_list_option("tag", "tags", "Any of these tags.")
@click.option("--actor", "--actor-id", "actor_id", metavar="ID", help="The actor's id.")
@click.option("--resource-type", metavar="TYPE", help="The resource's type.")
@click.option("--resource", "--resource-id", "resource_id", metavar="ID", help="The resource's id.")
@click.option("--correlation", "--correlation-id", "correlation_id", metavar="ID", help="The correlation id.")
@click.option("--since", "--start-date", "start_date", metavar="TIME", help="RFC 3339 or a date; UTC without a zone.")
@click.option("--until", "--end-date", "end_date", metavar="TIME", help="Included; a date includes that whole day.")
@click.option("--from", "from_sequence", type=int, metavar="SEQ", help="The first sequence number.")
@click.option("--to", "to_sequence", type=int, metavar="SEQ", help="The last sequence number.")
@click.option("--search", "-q", multiple=True, metavar="TERMS", help='Words, "a phrase", field:value and -term.')
@click.option("--limit", "-n", type=click.IntRange(1), default=50, show_default=True, help="How many to show.")
@click.option("--all", "everything", is_flag=True, help="Show every match.")
@click.option("--count", is_flag=True, help="Print only the number of matches.")
@click.option("--json", "as_json", is_flag=True, help="One whole event on each line.")
@connected(scopes.READ)
def command(client: Client, limit: int, everything: bool, count: bool, as_json: bool, **filters: Any) -> None:
    """List events, newest first. All filters, and all search TERMS, must match."""
    where = _filter(**filters)
    asyncio.run(_count(client, where) if count else _show(client, where, None if everything else limit, as_json))


def _filter(terms: tuple[str, ...], search: tuple[str, ...], **options: Any) -> EventFilter:
    given = {name: ",".join(one) if isinstance(one, tuple) else one for name, one in options.items() if one != ()}
    if terms or search:
        given["search"] = " ".join((*terms, *search))
    try:
        return EventFilter.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        params = click.get_current_context().command.params
        named = "".join(f"{param.opts[0]}: " for param in params if (param.name,) == fault["loc"][:1])
        raise click.ClickException(printable(f"{named}{fault['msg'].removeprefix('Value error, ')}.")) from None


async def _count(client: Client, where: EventFilter) -> None:
    async with client:
        click.echo((await client.events(where, limit=1)).total_count)


async def _show(client: Client, where: EventFilter, limit: int | None, as_json: bool) -> None:
    table, shown, cursor, more = EventTable(), 0, None, True
    async with client:
        while more and shown != limit:
            size = min(limit - shown, _PAGE) if limit else _PAGE
            page = await client.events(where, limit=size, cursor=cursor, count=False)
            for line in map(json_line, page.items) if as_json else table.lines(page.items):
                click.echo(line)
            shown, cursor, more = shown + len(page.items), page.cursor, page.has_more
    if more:
        click.echo(f"More events match than these {shown:,}: use --limit, --all or --count.", err=True)
    elif not shown and not as_json:
        click.echo("No events match.", err=True)
