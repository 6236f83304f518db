"""How other commands find the running local stack. Client commands import this, so it loads no server library."""

import fcntl
import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import click

from timeline_cli.private_files import replace_private

_RUNNING = "running.json"


def data_folder() -> Path:
    if chosen := os.environ.get("TIMELINE_DATA_DIR"):
        return Path(chosen).expanduser().resolve()
    if os.geteuid() == 0:  # PostgreSQL then runs as another user, who cannot enter root's home.
        return Path("/var/lib/timeline").resolve()
    usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    return Path(os.environ.get("XDG_DATA_HOME") or usual, "timeline").expanduser().resolve()


def given_environment() -> dict[str, str]:
    """Return the TIMELINE_* variables, with each secret that is given as a file read from there."""
    given = {name: value for name, value in os.environ.items() if name.startswith("TIMELINE_") and value}
    if any(name.endswith("_FILE") for name in given):
        from timeline_runtime.settings import StartupError, secrets_from_files

        try:
            given |= {f"TIMELINE_{name.upper()}": value for name, value in secrets_from_files(given).items()}
        except StartupError as error:
            raise click.ClickException(str(error)) from None
    return given


@contextmanager
def published(folder: Path, environment: Mapping[str, str]) -> Iterator[None]:
    """Offer these settings to other commands. They count only while the file is locked, so a crash withdraws them."""
    path = folder / _RUNNING
    replace_private(path, json.dumps(dict(environment)))
    with path.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def local_environment() -> dict[str, str]:
    """Return the running local stack's TIMELINE_* settings, and its TIMELINE_URL."""
    folder = data_folder()
    try:
        with (folder / _RUNNING).open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return dict(json.load(file))
    except FileNotFoundError:
        pass
    except OSError as error:
        raise click.ClickException(f"Cannot read the local stack's settings in {folder}: {error.strerror}.") from None
    raise click.ClickException(
        f"No local stack is running in {folder} (TIMELINE_DATA_DIR). Start one with `timeline up`."
    )


def operator_environment() -> dict[str, str]:
    """Return the environment's settings if it names a database, else the running local stack's."""
    given = given_environment()
    if "TIMELINE_DATABASE_URL" in given:
        return given
    try:
        return local_environment()
    except click.ClickException as error:
        raise click.ClickException(f"TIMELINE_DATABASE_URL is not set. {error.message}") from None
