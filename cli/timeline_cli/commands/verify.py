"""`timeline verify`."""

import asyncio
from collections.abc import Iterator

import click

from timeline_cli.connection import connected
from timeline_cli.terminal import json_line, printable
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.answers import Verification

BROKEN = 3  # 1 is "could not check" and 2 a mistake in the command, and neither is an alarm.


@click.command("verify")
@click.option("--from", "first", type=click.IntRange(1), metavar="SEQ", help="The first entry to check.")
@click.option("--to", "last", type=click.IntRange(1), metavar="SEQ", help="The last entry to check.")
@click.option("--json", "as_json", is_flag=True, help="The server's answer.")
@connected(scopes.READ)
def command(client: Client, first: int | None, last: int | None, as_json: bool) -> None:
    """Have the server check the log against its signed checkpoint.

    Exits with 0 if it verifies, 3 if it is broken, and 1 if it could not be checked.
    """
    result = asyncio.run(_verify(client, first, last))
    for line in [json_line(result)] if as_json else map(printable, _in_words(result, first, last)):
        click.echo(line)
    if not result.verified:
        raise SystemExit(BROKEN)


async def _verify(client: Client, first: int | None, last: int | None) -> Verification:
    async with client:
        return await client.verify(first, last)


def _in_words(result: Verification, first: int | None, last: int | None) -> Iterator[str]:
    if not result.verified:
        entry = f" at entry {result.broken_at}" if result.broken_at is not None else ""
        event = f", event {result.broken_event_id}" if result.broken_event_id else ""
        yield f"BROKEN{entry}{event} ({result.reason}). {result.detail or ''}".rstrip()
    elif not result.checked:
        yield "The log has no entries, so there is nothing to verify."
    else:
        entries = "1 entry matches" if result.checked == 1 else f"{result.checked:,} entries match"
        part = f" (only from {first or 1} to {last or 'the end'})" if first or last else ""
        yield f"Verified: {entries} the signed checkpoint{part}."
        if result.purged or result.erased:
            yield f"{result.purged:,} purged and {result.erased:,} erased, each by a recorded removal."
    for gap in result.discontinuities:
        yield f"Discontinuity at entry {gap.sequence}: an operator resumed the log in epoch {gap.epoch}."
        if ranges := ", ".join(f"{start} to {end}" for start, end in gap.unattested):
            yield f"  Entries {ranges} are unattested: no valid checkpoint covered them, and they may have changed."
