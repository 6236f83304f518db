"""Files that only their owner can read, and that a crash leaves whole or absent."""

import fcntl
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


def make_folder(path: Path) -> None:
    """Make a private folder, and leave one that exists as it is.

    Root's can be passed through, because PostgreSQL runs as another user.
    """
    for folder in (*reversed(path.parents), path):
        if not folder.is_dir():
            folder.mkdir(0o700, exist_ok=True)
            if os.geteuid() == 0:
                folder.chmod(0o711)


def sync_folder(path: Path) -> None:
    folder = os.open(path, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def open_private(path: Path) -> IO[str]:
    """Open a file for appending, which only its owner can read."""
    return open(path, "a", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600))


def try_lock(file: IO[str]) -> bool:
    """Lock the file if it is free, until every process that has this very descriptor has closed it or died."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def _staged(path: Path, text: str) -> Iterator[Path]:
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file)
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)
    sync_folder(path.parent)


def create_private(path: Path, text: str) -> None:
    """Write a new private file. Raises `FileExistsError` rather than overwrite."""
    with _staged(path, text) as staged:
        path.hardlink_to(staged)


def replace_private(path: Path, text: str) -> None:
    with _staged(path, text) as staged:
        staged.replace(path)


def read_or_create(path: Path, make: Callable[[], str]) -> str:
    """Return the file's one line, which `make` gives the first time."""
    if not path.exists():
        create_private(path, make() + "\n")
    return path.read_text(encoding="utf-8").strip()
