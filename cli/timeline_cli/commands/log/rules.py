"""`timeline rules`."""

from collections.abc import Iterator
from pathlib import Path

import click

from timeline_cli.connection import connected, run_call
from timeline_cli.terminal import json_line, printable
from timeline_client import Client
from timeline_contracts import scopes
from timeline_contracts.anomaly.rules import RuleRequest, SigmaFile, Unsupported
from timeline_contracts.errors import Refusal
from timeline_detection.sigma.documents import MAX_FILE_CHARACTERS, heading_of, separate_rules
from timeline_detection.wording import counted

_PATH = click.Path(exists=True, path_type=Path)


@click.group("rules")
def command() -> None:
    """Add, list, backtest and remove rules."""


def _sigma_files(paths: tuple[Path, ...]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        inside = (file for file in sorted(path.rglob("*")) if file.suffix.lower() in (".yml", ".yaml"))
        shown = [file for file in inside if not any(part.startswith(".") for part in file.relative_to(path).parts)]
        if not shown:
            raise click.ClickException(f"{path} holds no .yml or .yaml file.")
        yield from shown


def _read(paths: tuple[Path, ...]) -> tuple[dict[str, str], list[Unsupported]]:
    """Return the text of each file by its name, and the files that cannot be read."""
    texts, unreadable = {}, []
    for path in _sigma_files(paths):
        name = click.format_filename(path)
        try:
            with path.open(encoding="utf-8-sig") as file:
                texts[name] = file.read(MAX_FILE_CHARACTERS + 1)
        except (OSError, UnicodeDecodeError) as error:
            why = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
            unreadable.append(Unsupported(file=name, reason=f"The file cannot be read: {why}."))
    return texts, unreadable


def _report(unsupported: list[Unsupported]) -> None:
    for refused in unsupported:
        click.echo(printable(f"{refused.file}: {refused.reason}"), err=True)


@command.command()
@click.argument("paths", nargs=-1, required=True, type=_PATH)
@click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
@connected(scopes.ADMIN)
def add(client: Client, paths: tuple[Path, ...], as_json: bool) -> None:
    """Add or update the Sigma rules in these files and folders.

    The exit code is 1 if a rule is not supported. The others are loaded all the same.
    """
    texts, unreadable = _read(paths)
    result = run_call(client, client.add_sigma_rules(texts))
    result.unsupported += unreadable
    if as_json:
        click.echo(json_line(result))
    else:
        _report(result.unsupported)
        counts = f"{result.added:,} added, {result.updated:,} updated, {result.unchanged:,} unchanged"
        click.echo(f"Rules: {counts}, {len(result.unsupported):,} not supported.")
    if result.unsupported:
        raise SystemExit(1)


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="One whole rule on each line.")
@connected(scopes.ADMIN)
async def list_rules(client: Client, as_json: bool) -> None:
    """List the rules: the defaults, those of the packs, and your own."""
    for rule in await client.rules():
        kind = f"pack {rule.pack}" if rule.pack else rule.rule_kind
        line = f"{rule.id}  {'on' if rule.enabled else 'off':3}  {rule.severity:8}  {kind:23}  {rule.name or ''}"
        line += f"  PAUSED: {rule.paused}" if rule.paused else ""
        click.echo(json_line(rule) if as_json else printable(line.rstrip()))


@command.command("test")
@click.argument("paths", metavar="FILE...", nargs=-1, required=True, type=_PATH)
@click.option("--since", metavar="TIME", default="0001-01-01", help="RFC 3339 or a date. By default the whole log.")
@click.option("--until", metavar="TIME", help="Included; a date includes that whole day.")
@click.option("--json", "as_json", is_flag=True, help="One whole backtest on each line.")
@connected(scopes.ADMIN)
def backtest(client: Client, paths: tuple[Path, ...], since: str, until: str | None, as_json: bool) -> None:
    """Show the alerts that Sigma rules would have raised. No rule or alert is stored."""
    texts, unsupported = _read(paths)
    rules, refused = separate_rules(SigmaFile(file=name, yaml=text) for name, text in texts.items())
    unsupported += refused

    async def run() -> None:
        for rule in rules:
            try:
                found = await client.backtest(RuleRequest(rule_kind="sigma", params={"yaml": rule.yaml}), since, until)
            except Refusal as refusal:
                if refusal.error_code != "invalid_sigma":
                    raise
                unsupported.append(Unsupported(file=rule.file, reason=refusal.detail))
                continue
            if as_json:
                click.echo(json_line(found))
                continue
            totals = f"{counted(found.total_count, 'alert')} on {counted(found.matched_events, 'event')}"
            click.echo(printable(f"{heading_of(rule.yaml).title}: {totals}, of {found.events_read:,} read."))
            if found.unjudged_events:
                click.echo(f"  {counted(found.unjudged_events, 'event')} would take it too much work to judge.")
            for alert in found.items:
                click.echo(printable(f"  {alert.detected_at:%F %T}  {alert.description}"))

    run_call(client, run())
    _report(unsupported)
    if unsupported:
        raise SystemExit(1)


@command.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@connected(scopes.ADMIN)
async def remove(client: Client, ids: tuple[str, ...]) -> None:
    """Remove rules by their ids. Their alerts stay, and a default or a pack's rule does not come back."""
    for rule_id in ids:
        await client.remove_rule(rule_id)
        click.echo(f"Removed the rule {printable(rule_id)}.")
