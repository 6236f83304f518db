"""`timeline trace`."""

from collections.abc import Iterator

import click

from timeline_cli.connection import connected
from timeline_cli.terminal import aligned, cell, json_line, printable
from timeline_client import Client, causal
from timeline_contracts import scopes
from timeline_contracts.causal import CriticalPath, Stage
from timeline_contracts.hlc import Hlc

_BAR = 32
_LONGEST_CELL = 48


@click.command("trace")
@click.argument("correlation_id")
@click.option("--from-hlc", metavar="HLC", help="Leave out what came before.")
@click.option("--to-hlc", metavar="HLC", help="Leave out what came after.")
@click.option("--limit", "-n", type=click.IntRange(1, 10_000), default=100, show_default=True, help="Longest stages.")
@click.option("--json", "as_json", is_flag=True, help="Print every event instead, one on each line.")
@connected(scopes.READ)
async def command(client: Client, correlation_id: str, from_hlc: str, to_hlc: str, limit: int, as_json: bool) -> None:
    """Draw what happened to one correlation across all services, and where the time went."""
    if not correlation_id:
        raise click.BadParameter("it is empty.", param_hint="CORRELATION_ID")
    between = {"fromHlc": from_hlc, "toHlc": to_hlc}
    path = await causal.critical_path(client, correlation_id, limit=limit, **between)
    if as_json:
        async for event in causal.trace(client, correlation_id, **between):
            click.echo(json_line(event))
    else:
        click.echo("\n".join(_drawn(path)))


def _drawn(path: CriticalPath) -> Iterator[str]:
    stages = "1 stage" if path.stage_count == 1 else f"{path.stage_count:,} stages"
    yield f"{printable(path.correlation_id)}: {stages} in {_duration(path.total_duration_ms)}"
    if path.stages:
        rows = [["AT", "SERVICE", "STAGE", "TOOK", "SHARE", ""]]
        for stage in sorted(path.stages, key=lambda stage: Hlc.parse(stage.to_hlc)):
            names = [cell(stage.service, _LONGEST_CELL), cell(stage.stage, _LONGEST_CELL)]
            figures = [_duration(stage.duration_ms), f"{stage.percentage:.1f}%"]
            rows.append([_duration(stage.start_ms), *names, *figures, _bar(stage, path.total_duration_ms)])
        yield from aligned(rows, right=(0, 3, 4))
    if path.stage_count > len(path.stages):
        yield f"These are the {len(path.stages):,} longest: use --limit for more."
    if path.backward_events:
        yield f"Stages that count as zero, because a wall clock was behind an earlier one: {path.backward_events:,}."
    if path.skewed_events:
        yield f"Events left out, because their stamps are far in the future: {path.skewed_events:,}."


def _bar(stage: Stage, total: float) -> str:
    start, end = (round(_BAR * at / (total or 1)) for at in (stage.start_ms, stage.start_ms + stage.duration_ms))
    return f"|{' ' * min(start, _BAR - 1) + ('#' * (end - start) or '.'):{_BAR}}|"


def _duration(milliseconds: float) -> str:
    for unit, size in (("d", 86_400_000), ("h", 3_600_000), ("min", 60_000), ("s", 1000)):
        if milliseconds >= size:
            return f"{milliseconds / size:,.2f} {unit}"
    return f"{milliseconds:g} ms"
