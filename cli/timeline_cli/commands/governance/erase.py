"""`timeline erase` previews the erasure of a person, asks, erases, and says what is left. Or it erases one event."""

from collections.abc import Iterator
from typing import Any

import click

from timeline_cli.connection import connected, run_call
from timeline_cli.job_progress import job_progress
from timeline_cli.terminal import json_line, printable
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.governance import Erasure

_INCOMPLETE = 3


@click.command("erase")
@click.argument("actor_id", required=False)
@click.option("--term", "terms", multiple=True, help="Another word or phrase that identifies the person. Repeats.")
@click.option("--include-about", is_flag=True, help="Also erase the content of the events that are about them.")
@click.option("--resource-type", "resource_types", multiple=True, help="Another type that means a person. Repeats.")
@click.option(
    "--entire", is_flag=True, help="Also purge the events whose header names them, such as by an e-mail as id."
)
@click.option("--event", "event_id", metavar="ID", help="Erase the content of this one event instead of a person.")
@click.option("--reason", help="With --event: why. It goes into the log, and is asked for if it is missing.")
@click.option("--dry-run", is_flag=True, help="Show what would go, and change nothing.")
@click.option("--yes", is_flag=True, help="Erase without a preview and a question.")
@click.option("--json", "as_json", is_flag=True, help="Print the answer as JSON.")
@connected(scopes.ADMIN)
def command(
    client: Client, event_id: str | None, reason: str | None, dry_run: bool, yes: bool, as_json: bool, **order: Any
) -> None:
    """Erase a person's data or one event's content, for good.

    Exits with 3 if something is held, remains or could not be looked for.
    """
    if event_id is not None:
        if dry_run or any(order.values()):
            raise click.UsageError("--event goes only with --reason, --yes and --json.")
        answer = _erase_event(client, event_id, reason, yes)
    elif order["actor_id"] is None or reason is not None:
        raise click.UsageError("Give an ACTOR_ID, or --event ID with its --reason.")
    else:
        if not (dry_run or yes):
            preview = _erase_person(client, order, dry_run=True)
            click.echo("\n".join(map(printable, _in_words(preview))), err=True)
            click.confirm("Erase for good?", abort=True, err=True)
        answer = _erase_person(client, order, dry_run=dry_run)
    gone = "the event's content is gone" if event_id else "a check afterwards found nothing of the person"
    click.echo(json_line(answer) if as_json else "\n".join(map(printable, _in_words(answer, gone))))
    if not (dry_run or answer.complete):
        raise SystemExit(_INCOMPLETE)


def _erase_person(client: Client, order: dict[str, Any], *, dry_run: bool) -> Erasure:
    with job_progress("Searching" if dry_run else "Erasing") as show:
        return run_call(client, client.erase(**order, dry_run=dry_run, on_progress=show))


def _erase_event(client: Client, event_id: str, reason: str | None, yes: bool) -> Erasure:
    if yes and not reason:
        raise click.UsageError("--event needs a --reason.")
    reason = reason or click.prompt("Why is it erased", err=True)
    if not yes:
        click.confirm(
            printable(f"Erase the description, details and diff of {event_id} for good?"), abort=True, err=True
        )
    return run_call(client, client.erase_event(event_id, reason))


def _counts(entries: int, timeline_events: int, messages: int) -> str:
    return f"entries {entries:,}, timeline events {timeline_events:,}, waiting messages {messages:,}"


def _in_words(answer: Erasure, if_complete: str = "") -> Iterator[str]:
    elsewhere = "".join(f", {place} {count:,}" for place, count in answer.elsewhere.items())
    gone = _counts(answer.erased, answer.timeline_events, answer.messages)
    yield f"{'Would erase' if answer.dry_run else 'Erased'}: {gone}{elsewhere}."
    if answer.purged:
        yield f"Entries that go entirely, because their header names the person: {answer.purged:,}."
    for entry in answer.entries:
        if besides := [field for field in entry.loses if field not in entry.matches]:
            yield f"  Entry {entry.sequence} also loses: {', '.join(besides)}."
    held = answer.held, answer.timeline_events_held, answer.messages_held
    if any(held):
        yield f"Kept until their holds end: {_counts(*held)}."
    for left in answer.remaining:
        where = ", ".join(map(str, left.sequences or left.ids))
        yield f"Stays: {left.field} in {left.count:,}{f' ({where})' if where else ''}. {left.detail}"
    if damaged := [*map(str, answer.damaged), *answer.timeline_events_damaged]:
        yield f"Left as evidence, because they fail verification: {', '.join(damaged)}."
    for copy in answer.destinations:
        got = "got" if copy.certain else "may have got"
        yield f"Not reached: the {copy.kind} destination {copy.id} {got} their {copy.sends}. Erase them there."
    for gap in answer.not_searched:
        yield f"Not searched: {gap.detail}"
    if not answer.dry_run:
        verdict = f"complete: {if_complete}" if answer.complete else "NOT complete"
        yield f"The erasure {answer.job_id} is {verdict}."
