"""Install PostgreSQL and NATS where `timeline up` would not find them, and Redis and Chromium for the tests."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import click

from timeline_cli.local.programs import find_nats, find_postgres
from timeline_runtime.settings import StartupError

_SERVERS = (
    ("TIMELINE_DATABASE_URL", find_postgres, "postgresql", "postgresql@17"),
    ("TIMELINE_NATS_URL", find_nats, "nats-server", "nats-server"),
)


def _install(debian: str, homebrew: str) -> None:
    if subprocess.call([Path(__file__).with_name("install-package"), debian, homebrew]):
        sys.exit(1)


@click.command()
@click.option("--unless-given", is_flag=True, help="Leave out Redis, Chromium, and a server whose URL is set.")
def main(unless_given: bool) -> None:
    for setting, find, debian, homebrew in _SERVERS:
        if unless_given and os.environ.get(setting):
            continue
        try:
            find()
        except StartupError:
            _install(debian, homebrew)
            find()  # The system's package may be too old.
    if not unless_given and not shutil.which("redis-server"):
        _install("redis-server", "redis")
    if not unless_given and not shutil.which("chromium"):
        _install("chromium", "chromium")


if __name__ == "__main__":
    try:
        main()
    except StartupError as error:
        sys.exit(str(error))
