"""`timeline dead-letters` lists, shows, mends, retries and discards what was refused."""

import asyncio
import base64
import sys
from collections.abc import Sequence
from typing import BinaryIO

import click

from timeline_cli.connection import connected, every_item, run_call
from timeline_cli.terminal import cell, json_line, json_option, printable
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.answers import DeadLetter
from timeline_contracts.dead_letters import Retried
from timeline_contracts.errors import Refusal

_PAGE = 1000
_AT_ONCE = 16
"""Each retry waits about a second for ingest, so several wait together."""


@click.group("dead-letters")
def command() -> None:
    """Mend, retry or discard the messages that could not be stored."""


@command.command("list")
@json_option
@connected(scopes.ADMIN)
async def list_command(client: Client, as_json: bool) -> None:
    """List all dead letters, newest first, with why each was refused."""
    any_found = False
    async for letter in every_item(client.dead_letters, limit=_PAGE):
        click.echo(json_line(letter) if as_json else _line(letter))
        any_found = True
    if not any_found:
        click.echo("There are no dead letters.", err=True)


@command.command("show")
@click.argument("letter_id", metavar="ID")
@json_option
@connected(scopes.ADMIN)
async def show_command(client: Client, letter_id: str, as_json: bool) -> None:
    """Print a letter's body, and on stderr why it was refused. Redirect it to a file to mend it."""
    letter = await client.dead_letter(letter_id)
    if as_json:
        return click.echo(json_line(letter))
    click.echo(printable(f"{letter.subject}  {letter.received_at}  {letter.error_code}: {letter.detail}"), err=True)
    if sys.stdout.isatty():
        click.echo("\n".join(map(printable, letter.body.split("\n"))))
    else:
        click.echo(base64.b64decode(letter.body_base64), nl=False)


@command.command("retry")
@click.argument("letter_ids", metavar="[ID]...", nargs=-1)
@click.option("--body", "mended", type=click.File("rb"), help="A file with the mended message, or - for stdin.")
@click.option("--all", "every", is_flag=True, help="Retry every dead letter, such as after raising a limit.")
@json_option
@connected(scopes.ADMIN)
def retry_command(
    client: Client, letter_ids: Sequence[str], mended: BinaryIO | None, every: bool, as_json: bool
) -> None:
    """Hand letters back to ingest, and wait for the outcome. Exits with 1 unless all were accepted."""
    if every == bool(letter_ids):
        raise click.UsageError("Give the ids of dead letters, or --all.")
    if mended and len(letter_ids) != 1:
        raise click.UsageError("--body mends one letter, so give one id.")
    body = _text_of(mended) if mended else None

    async def retry(letter_id: str, turns: asyncio.Semaphore) -> bool:
        try:
            async with turns:
                outcome = await client.retry_dead_letter(letter_id, body=body)
        except Refusal as refusal:  # A letter that cannot be retried must not stop the others.
            click.echo(printable(f"{letter_id}  {refusal.detail}"), err=True)
            return False
        click.echo(json_line(outcome) if as_json else _in_words(outcome))
        return outcome.status == "accepted"

    async def work() -> list[bool]:
        letters = every_item(client.dead_letters, limit=_PAGE)
        wanted = dict.fromkeys(letter_ids or [letter.id async for letter in letters][::-1])
        turns = asyncio.Semaphore(_AT_ONCE)
        return await asyncio.gather(*(retry(letter_id, turns) for letter_id in wanted))

    if not all(run_call(client, work())):
        raise SystemExit(1)


@command.command("discard")
@click.argument("letter_ids", metavar="ID...", nargs=-1, required=True)
@connected(scopes.ADMIN)
async def discard_command(client: Client, letter_ids: Sequence[str]) -> None:
    """Delete letters for good. The log records that you did."""
    for letter_id in letter_ids:
        await client.delete_dead_letter(letter_id)
        click.echo(printable(f"Discarded {letter_id}."))


def _text_of(file: BinaryIO) -> str:
    try:
        text = file.read().decode()
    except UnicodeDecodeError:
        raise click.BadParameter("the file is not UTF-8.", param_hint="--body") from None
    if not text.strip():
        raise click.BadParameter("the file is empty. To delete a letter, discard it.", param_hint="--body")
    return text


def _line(letter: DeadLetter) -> str:
    return f"{letter.id}  {letter.received_at[:19].replace('T', ' ')}  {cell(f'{letter.error_code}: {letter.detail}')}"


def _in_words(outcome: Retried) -> str:
    if outcome.status == "queued":
        return f"{outcome.id}  Queued: ingest has not come to it yet. If it is refused again, it returns to the list."
    lines = [printable(f"{letter.id}  Refused again: {letter.detail}") for letter in outcome.refused]
    return "\n".join(lines) or f"{outcome.id}  Accepted."
