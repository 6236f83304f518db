"""`timeline verify`."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO

import click

from timeline_chain.keys import VerifierKey
from timeline_cli.connection import connected
from timeline_cli.terminal import json_line, printable
from timeline_cli.verification import verdicts
from timeline_cli.verification.archive import check_archive
from timeline_cli.verification.offline import verify_file
from timeline_client import Broken, Client
from timeline_contracts import scopes
from timeline_contracts.answers import Verification


def _keys(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str]:
    texts = [Path(key).read_text("utf-8-sig", "replace") if os.path.isfile(key) else key for key in given]
    try:
        return [str(VerifierKey.parse(key)) for text in texts for key in text.split() or [""]]
    except ValueError as error:
        raise click.BadParameter(f"no such file, and {error}.") from None


@click.command("verify")
@click.option("--from", "first", type=click.IntRange(1), metavar="SEQ", help="The first entry to check.")
@click.option("--to", "last", type=click.IntRange(1), metavar="SEQ", help="The last entry to check.")
@click.option(
    "--checkpoint",
    type=click.File(encoding="utf-8-sig", errors="replace"),
    help="Also prove that the log extends this saved checkpoint.",
)
@click.option("--archive", metavar="s3://BUCKET/PREFIX", help="Also prove that it extends this archive's checkpoints.")
@click.option("--since", type=click.DateTime(["%Y-%m-%d"]), help="Of those, only the ones written from this date on.")
@click.option("--bundle", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="Check this, offline.")
@click.option("--key", "keys", multiple=True, callback=_keys, help="A verifier key to trust, or its file. Repeats.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@connected(scopes.READ, lazily=True)
def command(
    connect: Callable[[], Client],
    first: int | None,
    last: int | None,
    checkpoint: IO[str] | None,
    archive: str | None,
    since: datetime | None,
    bundle: Path | None,
    keys: list[str],
    as_json: bool,
) -> None:
    """Have the server check the log against its signed checkpoint, or check a bundle without any server.

    Exits with 0 if it verifies, 3 if it is broken, and 1 if it could not be checked.
    """
    if bundle and (not keys or first or last or checkpoint or archive):
        raise click.UsageError("--bundle needs --key, from a source other than the bundle, and no other check.")
    if keys and not (bundle or checkpoint or archive):
        raise click.UsageError("--key goes with --bundle, --checkpoint or --archive.")
    if since and not archive:
        raise click.UsageError("--since goes with --archive.")
    tenant = click.get_current_context().params["tenant"]
    against_archive = archive and partial(check_archive, archive, tenant, f"{since:%F}" if since else "")
    try:
        saved = checkpoint.read().strip() + "\n" if checkpoint else None
        if bundle:
            result, lines = verify_file(bundle, keys)
        else:
            result, lines = asyncio.run(_ask(connect(), first, last, saved, against_archive or None, keys))
    except Broken as broken:
        result = verdicts.failure(broken)
        lines = list(verdicts.describe_verification(result))
    for line in [json_line(result)] if as_json else map(printable, lines):
        click.echo(line)
    if not result.verified:
        raise SystemExit(verdicts.BROKEN)
    if not (bundle or result.checked):
        raise click.ClickException("Nothing was verified. Is the tenant's name right?")


async def _ask(
    client: Client,
    first: int | None,
    last: int | None,
    saved: str | None,
    against_archive: Callable[[Client, list[str]], Awaitable[str]] | None,
    keys: list[str],
) -> tuple[Verification, list[str]]:
    proved, whose = [], "your keys" if keys else "the server's keys (--key gives your own)"
    async with client:
        if saved:
            old, new = await client.prove_extends(saved, keys or await client.keys())
            proved.append(f"Proved here, with {whose}: today's {new.size:,} entries start with the saved {old.size:,}.")
        if against_archive:
            proved.append(f"Proved here, with {whose}: {await against_archive(client, keys or await client.keys())}")
        result = await client.verify(first, last)
    if proved and not result.verified:
        proved.append("That compares only signed checkpoints, and does not outweigh the break above.")
    return result, [*verdicts.describe_verification(result, first, last), *proved]
