"""`timeline alerts`."""

from collections.abc import Container
from typing import Any, get_args

import click

from timeline_cli.connection import connected
from timeline_cli.terminal import json_line, printable
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.anomaly.alerts import Alert, AlertVerdict, OwnKind
from timeline_contracts.anomaly.params import KINDS
from timeline_contracts.anomaly.rules import Severity


@click.command("alerts")
@click.option("--severity", type=click.Choice(get_args(Severity), False))
@click.option("--kind", "rule_kind", type=click.Choice([*KINDS, *get_args(OwnKind)], False))
@click.option("--since", "start_date", metavar="TIME", help="RFC 3339 or a date; UTC without a zone.")
@click.option("--until", "end_date", metavar="TIME", help="Included; a date includes that whole day.")
@click.option("--open", "only_open", is_flag=True, help="Leave out those that are acknowledged.")
@click.option("--status", metavar="LIST", help="Of open, acknowledged and resolved, with commas between.")
@click.option("--assignee", metavar="WHO")
@click.option("--verdict", type=click.Choice(get_args(AlertVerdict), False))
@click.option("--rule", "rule_id", metavar="ID")
@click.option("--actor", "actor_id", metavar="ID", help="Those of any rule that cite an event of this actor.")
@click.option("--address", metavar="IP", help="Those of any rule that cite an event from this address.")
@click.option("--shared/--not-shared", default=None, help="With those two: only, or none of, those also about others.")
@click.option("--historical/--live", default=None, help="Only, or none of, those about an imported past.")
@click.option("--limit", "-n", type=click.IntRange(1), default=50, show_default=True, help="How many to show.")
@click.option("--all", "everything", is_flag=True, help="Show every match.")
@click.option("--by-rule", is_flag=True, help="Count each rule's alerts and false positives instead.")
@click.option("--acknowledge", "ids", multiple=True, metavar="ID", help="Acknowledge this alert instead. Repeats.")
@click.option("--json", "as_json", is_flag=True, help="One whole alert on each line.")
@connected(scopes.READ, scopes.WRITE)
async def command(
    client: Client,
    only_open: bool,
    limit: int,
    everything: bool,
    by_rule: bool,
    ids: tuple[str, ...],
    as_json: bool,
    **filters: Any,
) -> None:
    """List alerts, newest first, or acknowledge some. `timeline triage` changes them in other ways."""
    filters["acknowledged"] = False if only_open else None
    if ids:
        for alert_id in ids:
            show_alert(await client.acknowledge(alert_id), as_json)
    elif by_rule:
        await _count(client, {name: value for name, value in filters.items() if value is not None}, as_json)
    else:
        await _list(client, filters, None if everything else limit, as_json)


def show_alert(alert: Alert, as_json: bool, muted_rules: Container[str | None] = ()) -> None:
    marks = (
        "historical" if alert.historical else None,
        alert.status if alert.acknowledged else None,
        f"{alert.events_since_acknowledged:,} more since" if alert.events_since_acknowledged else None,
        f"follows {alert.follows}" if alert.follows else None,
        f"about {len(alert.actors):,} actors" if len(alert.actors) > 1 else None,
        "its rule is muted" if alert.rule_id in muted_rules else None,
        alert.verdict and alert.verdict.replace("_", " "),
        alert.assignee and f"assigned to {alert.assignee}",
    )
    flags = "".join(f" ({mark})" for mark in marks if mark)
    title = f"{alert.detected_at:%F %T}  {alert.severity:8}  {alert.rule_name or alert.rule_kind}{flags}  {alert.id}"
    notes = [f"{note.created_at:%F %T}  {note.author or '-'}: {note.text or '(erased)'}" for note in alert.notes]
    click.echo(json_line(alert) if as_json else "\n    ".join(map(printable, [title, alert.description, *notes])))


async def _count(client: Client, filters: dict[str, Any], as_json: bool) -> None:
    if filters.keys() - {"start_date", "end_date"}:
        raise click.UsageError("--by-rule takes no filter but --since and --until.")
    rules = (await client.alert_summary(**filters)).rules
    if not as_json:
        click.echo(f"{'Alerts':>7} {'Open':>7} {'True':>7} {'False':>7} {'Benign':>7} {'Muted':>7}  Rule")
    for rule in rules:
        counts = rule.alerts, rule.open, rule.true_positives, rule.false_positives, rule.benign, rule.muted_matches
        name = f"{rule.rule_name or rule.rule_kind}  {rule.rule_id or ''}".rstrip()
        click.echo(json_line(rule) if as_json else f"{' '.join(f'{count:7,}' for count in counts)}  {printable(name)}")


async def _list(client: Client, filters: dict[str, Any], limit: int | None, as_json: bool) -> None:
    shown, cursor, more = 0, None, True
    has_events = bool((await client.events(limit=1, count=False)).items)
    newest = has_events and int((await client.checkpoint()).splitlines()[1])
    muted_rules = {mute.rule_id for mute in await client.mutes() if mute.active}
    while more and shown != limit:
        page = await client.alerts(**filters, limit=min(limit - shown, 200) if limit else 200, cursor=cursor)
        for alert in page.items:
            show_alert(alert, as_json, muted_rules)
        shown, cursor, more = shown + len(page.items), page.cursor, page.has_more
    if more:
        click.echo(f"More alerts match than these {shown:,}: use --limit or --all.", err=True)
    elif not shown and not as_json:
        click.echo("No alerts match.", err=True)
    if newest and page.evaluated_through < newest:
        click.echo(f"The rules have judged only {page.evaluated_through:,} of {newest:,} entries so far.", err=True)
