"""The `timeline` command."""

from importlib import import_module

import click

# Each is the object `command` in that module of `timeline_cli.commands`.
COMMANDS = {
    "up": "up",
    "env": "env",
    "token": "token",
    "import": "importing",
    "adopt": "adopt",
    "events": "events",
    "tail": "tail",
    "alerts": "alerts",
    "trace": "trace",
    "export": "export",
    "verify": "verify",
    "chain": "chain",
    "retention": "retention",
    "projection": "projection",
    "status": "status",
    "doctor": "doctor",
    "serve": "serve",
    "migrate": "migrate",
    "keygen": "keygen",
    "secrets": "secrets",
    "nats-user": "nats_user",
}


class _LazyGroup(click.Group):
    """A client command starts without loading the servers' libraries."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"timeline_cli.commands.{COMMANDS[cmd_name]}").command
        return command


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="timeline-audit")
def main() -> None:
    """A tamper-evident audit log."""
