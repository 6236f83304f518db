"""The sessions that `timeline login` has opened: one private file for each server."""

from pathlib import Path
from urllib.parse import quote

import click

from timeline_cli.private_files import replace_private


def _file(address: str) -> Path:
    return Path(click.get_app_dir("timeline"), "logins", quote(address, safe=""))


def saved_login(address: str) -> str | None:
    """Return the token for exactly this address, so that it is never sent to another."""
    try:
        return _file(address).read_text("utf-8").strip()
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None


def save_login(address: str, token: str) -> None:
    path = _file(address)
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        replace_private(path, token)
    except OSError as error:
        raise click.ClickException(f"Cannot write {path}: {error.strerror}.") from None


def forget_login(address: str) -> None:
    _file(address).unlink(missing_ok=True)
