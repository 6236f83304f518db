"""`timeline migrate`."""

import os

import click

from timeline_cli.local_state import operator_environment


@click.command("migrate")
def command() -> None:
    """Bring the database's schema up to date, and create missing streams.

    It needs only TIMELINE_DATABASE_URL and TIMELINE_NATS_URL, and is safe to repeat.
    """
    from timeline_cli.operator.environment import read_settings
    from timeline_cli.operator.event_loop import run_on_loop
    from timeline_cli.operator.migration import migrate_servers

    # Nothing is signed here, so the job that migrates need not be given the key.
    migrated = run_on_loop(
        migrate_servers(read_settings(operator_environment() | {"TIMELINE_SIGNING_KEY_FILE": os.devnull}))
    )
    for name in migrated.migrations:
        click.echo(f"Applied {name}")
    for name in migrated.streams:
        click.echo(f"Created the stream {name}")
    click.echo("The schema and the streams are up to date.")
