"""The files behind the paths that a user names."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from timeline_contracts.errors import Refusal

_HEAD = 64 * 1024
_LOG_NAME = re.compile(r"[^.].*\.(json|ndjson|jsonl|csv|tsv)(\.gz)?", re.IGNORECASE)
_ROTATED = re.compile(r"(.+)\.([0-9]{1,3})(\.gz)?")


class PassedOver(Exception):
    """The file is no log, and nothing says that it should be."""


class Source(NamedTuple):
    path: Path | None
    """None is standard input."""
    named: bool
    """Whether the user named it, rather than a folder that holds it."""

    @property
    def name(self) -> str:
        return str(self.path or "standard input")

    @property
    def expected(self) -> bool:
        """Whether it is a fault if this is no log."""
        return self.named or bool(self.path and _LOG_NAME.fullmatch(self.path.name))

    @property
    def size(self) -> int | None:
        return self.path.stat().st_size if self.path and os.path.isfile(self.path) else None


def find_sources(paths: Iterable[str]) -> Iterator[Source]:
    """In the order given; a folder's files by name, which for dated files is by time; `log.2` before `log.1`."""
    for path in paths:
        if path == "-":
            yield Source(None, named=True)
        elif os.path.isdir(path):
            yield from _walk(Path(path))
        else:
            yield Source(Path(path), named=True)


def _walk(folder: Path) -> Iterator[Source]:
    try:
        children = sorted(folder.iterdir(), key=_oldest_first)
    except OSError:
        yield Source(folder, named=True)  # Opening it fails too, and is reported in its turn.
        return
    for child in children:
        if os.path.isdir(child) and not child.is_symlink() and not child.name.startswith("."):
            yield from _walk(child)
        else:
            yield Source(child, named=False)


def _oldest_first(path: Path) -> tuple[str, int]:
    rotated = _ROTATED.fullmatch(path.name)
    return (rotated[1], -int(rotated[2])) if rotated else (path.name, 1)


@contextmanager
def opened(source: Source, took: Callable[[int], None]) -> Iterator["Content"]:
    if source.path and not source.expected and not os.path.isfile(source.path):
        raise PassedOver("a hidden or linked folder, or not a plain file")
    try:
        with ExitStack() as stack:
            file = stack.enter_context(source.path.open("rb")) if source.path else sys.stdin.buffer
            raw = io.BufferedReader(_Counted(file, took), _HEAD)
            content = Content(stack.enter_context(gzip.open(raw)) if raw.peek(2).startswith(b"\x1f\x8b") else raw)
            yield content
            if content.fault:
                raise content.fault
    except OSError as error:
        raise Refusal(400, "unreadable_file", f"The file cannot be read: {error.strerror or error}.") from None


class _Counted(io.RawIOBase):
    def __init__(self, file: BinaryIO, took: Callable[[int], None]) -> None:
        self._file, self._took = file, took

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._took(len(data))
        return len(data)


class Content(io.RawIOBase):
    """A file's bytes, which end at a `fault` in its compression, so that the records before that are not lost."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream, self._unread = stream, b""
        self.fault: Refusal | None = None
        self.head = self._unread = self.take(_HEAD)

    def take(self, size: int) -> bytes:
        """Fewer only at the end."""
        data, self._unread = bytearray(self._unread[:size]), self._unread[size:]
        try:
            while len(data) < size and not self.fault and (more := self._stream.read1(size - len(data))):
                data += more
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            self.fault = Refusal(400, "unreadable_file", f"The file is damaged or cut short: {error}.")
        return bytes(data)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        """Raises the fault in place of the end, so that half a line is not taken for a whole one."""
        data = self.take(len(buffer))
        if self.fault and not data:
            raise self.fault
        buffer[: len(data)] = data
        return len(data)
