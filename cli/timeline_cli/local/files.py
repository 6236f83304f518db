"""Files that only their owner can read, and that a crash leaves whole or absent."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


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
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def create_private(path: Path, text: str) -> None:
    """Raises `FileExistsError` rather than overwrite."""
    with _staged(path, text) as staged:
        path.hardlink_to(staged)


def replace_private(path: Path, text: str) -> None:
    with _staged(path, text) as staged:
        staged.replace(path)


def kept(path: Path, make: Callable[[], str]) -> str:
    """The file's line, which is made the first time."""
    if not path.exists():
        create_private(path, make() + "\n")
    return path.read_text(encoding="utf-8").strip()
