"""`timeline import`."""

import asyncio
import json
from dataclasses import asdict
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import click
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

from timeline_cli.connection import connected
from timeline_cli.importers.importer import Importer, Tally
from timeline_cli.importers.reading import Options
from timeline_cli.importers.sources import Source, find_sources
from timeline_cli.terminal import printable
from timeline_client import Client, Refusal
from timeline_contracts import scopes


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name!r} is not an IANA time zone, such as Europe/Berlin or UTC.") from None


@click.command("import")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, allow_dash=True))
@click.option("--year", type=click.IntRange(1970, 9998), metavar="YYYY", help="The year of an auth.log's first line.")
@click.option("--timezone", "zone", type=_zone, metavar="ZONE", help="Of an auth.log's times. Default: UTC.")
@click.option("--json", "as_json", is_flag=True, help="Print {accepted, duplicates, rejected, skipped}.")
@connected(scopes.INGEST)
def command(client: Client, paths: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Store the events in files, folders, .gz files, or standard input (-).

    It reads Timeline's own JSON and NDJSON, AWS CloudTrail and auth.log. Importing again repeats nothing.
    Exits with 1 if anything was rejected; the rest is stored all the same.
    """
    tally = _run(client, list(find_sources(paths)), Options(**options))
    click.echo(json.dumps(asdict(tally)) if as_json else f"{_in_words(tally)}.")
    if tally.rejected:
        raise SystemExit(1)


def _run(client: Client, sources: list[Source], options: Options) -> Tally:
    console = Console(stderr=True)
    columns = BarColumn(), DownloadColumn(), TimeRemainingColumn(), TextColumn("{task.description}")
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    sizes = [source.size for source in sources if source.named or source.size]
    task = progress.add_task("", total=None if None in sizes else sum(filter(None, sizes)))
    with progress, asyncio.Runner() as runner:
        importer = Importer(
            send=lambda events: runner.run(client.ingest_encoded(events, all_have_ids=True)),
            say=lambda text: console.out(printable(text), highlight=False),
            options=options,
        )

        def took(size: int) -> None:
            progress.update(task, advance=size, description=_in_words(importer.tally))

        try:
            for source in sources:
                importer.read(source, took)
            importer.finish()
        except Refusal as refusal:
            if importer.tally.accepted:
                refusal.detail += f" Stopped after {_in_words(importer.tally)}; importing again repeats nothing."
            raise
        finally:
            runner.run(client.close())
    return importer.tally


def _in_words(tally: Tally) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in asdict(tally).items())
