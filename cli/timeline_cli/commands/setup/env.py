"""`timeline env`."""

import json
import shlex

import click

from timeline_cli.local_state import local_environment


@click.command("env")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def command(as_json: bool) -> None:
    """Print the running local stack's settings, secrets included.

    After `eval "$(timeline env)"`, any `timeline serve` runs beside it.
    """
    environment = dict(sorted(local_environment().items()))
    exports = (f"export {name}={shlex.quote(value)}" for name, value in environment.items())
    click.echo(json.dumps(environment, indent=2) if as_json else "\n".join(exports))
