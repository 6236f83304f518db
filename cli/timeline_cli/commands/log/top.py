"""`timeline top`."""

from typing import Any

import click

from timeline_cli.connection import connected
from timeline_cli.filter_options import explaining_refusals, filter_flags, read_filter, show_hints
from timeline_cli.terminal import aligned, cell, json_line
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.search_answers import Group, GroupOrder


@click.command("top")
@click.argument("fields", nargs=-1, required=True, metavar="FIELD...")
@filter_flags
@click.option("--distinct", metavar="FIELD", help="Also count this field's different values in each group.")
@click.option("--interval", metavar="LENGTH", help="Group by time too: 15m, 1h, 1d or 1w.")
@click.option("--rare", "order", flag_value="count", help="The rarest first.")
@click.option("--order", type=click.Choice(["-count", "count", "key"]), help="By default -count: the commonest first.")
@click.option("--limit", "-n", type=click.IntRange(1, 1000), default=10, show_default=True, help="How many groups.")
@click.option("--json", "as_json", is_flag=True, help="The API's answer.")
@connected(scopes.READ, scopes.ACCESS_LOG)
async def command(
    client: Client,
    fields: tuple[str, ...],
    distinct: str | None,
    interval: str | None,
    order: GroupOrder | None,
    limit: int,
    as_json: bool,
    **filters: Any,
) -> None:
    """Count events by up to three fields or paths, such as actor, ip or userIdentity.type."""
    where = read_filter((), **filters)
    with explaining_refusals(where):
        answer = await client.aggregate(
            *fields, where=where, distinct=distinct, interval=interval, order=order or "-count", limit=limit
        )
    if as_json:
        click.echo(json_line(answer))
        return
    counts = ["COUNT", *([f"DISTINCT {cell(distinct)}"] if distinct else [])]
    keys = [*(["PERIOD (UTC)"] if interval else []), *map(cell, fields)]
    if answer.groups:
        rows = [[*counts, "FIRST SEEN (UTC)", "LAST SEEN (UTC)", *keys]]
        rows += [_row(group, bool(interval)) for group in answer.groups]
        click.echo("\n".join(aligned(rows, right=range(len(counts)))))
    else:
        click.echo("No events match.", err=True)
    if (hidden := answer.total_groups - len(answer.groups)) > 0:
        click.echo(f"Not shown: {hidden:,} of the groups, and {answer.other_count:,} of the events.", err=True)
    show_hints(answer.hints)


def _row(group: Group, has_period: bool) -> list[str]:
    counts = [f"{number:,}" for number in (group.count, group.distinct) if number is not None]
    times = [group.first_seen, group.last_seen, *group.key[:has_period]]
    values = ["(none)" if value is None else cell(value) for value in group.key[has_period:]]
    return [*counts, *(str(time)[:19].replace("T", " ") for time in times), *values]
