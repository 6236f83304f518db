"""The files behind the paths that a user names."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from timeline_cli.importers.json_records import Record, json_records
from timeline_contracts.errors import Refusal

_HEAD = 64 * 1024
_JSON_NAME = re.compile(r"[^.].*\.(json|ndjson|jsonl)(\.gz)?", re.IGNORECASE)
_BEGINS_AS_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"')
_HOLDS_JSON = re.compile(rb"(?:^|\r)(?:\xef\xbb\xbf)?[ \t]*[\[{](?!\0)", re.MULTILINE)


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
    def size(self) -> int | None:
        return self.path.stat().st_size if self.path and os.path.isfile(self.path) else None


def find_sources(paths: Iterable[str]) -> Iterator[Source]:
    """In the order given; a folder's files by name, which for dated files is by time."""
    for path in paths:
        if path == "-":
            yield Source(None, named=True)
        elif os.path.isdir(path):
            yield from _walk(Path(path))
        else:
            yield Source(Path(path), named=True)


def _walk(folder: Path) -> Iterator[Source]:
    try:
        children = sorted(folder.iterdir())
    except OSError:
        yield Source(folder, named=True)  # Opening it fails too, and is reported in its turn.
        return
    for child in children:
        if os.path.isdir(child) and not child.is_symlink() and not child.name.startswith("."):
            yield from _walk(child)
        else:
            yield Source(child, named=False)


def read_records(source: Source, took: Callable[[int], None]) -> Iterator[Record]:
    """`took` hears of the bytes read. Raises `PassedOver`, or a `Refusal` if the file or its rest is unreadable."""
    expected = source.named or bool(source.path and _JSON_NAME.fullmatch(source.path.name))
    if source.path and not expected and not os.path.isfile(source.path):
        raise PassedOver("a hidden or linked folder, or not a plain file")
    try:
        with ExitStack() as stack:
            file = stack.enter_context(source.path.open("rb")) if source.path else sys.stdin.buffer
            raw = io.BufferedReader(_Counted(file, took), _HEAD)
            content = _Content(stack.enter_context(gzip.open(raw)) if raw.peek(2).startswith(b"\x1f\x8b") else raw)
            if not expected and not _BEGINS_AS_JSON.match(content.head):
                raise PassedOver("not JSON in UTF-8")
            if content.head.removeprefix(b"\xef\xbb\xbf").strip() and not _HOLDS_JSON.search(content.head):
                raise Refusal(400, "unknown_format", "The file is not JSON or NDJSON in UTF-8.")
            yield from json_records(content.read)
            if content.fault:
                raise Refusal(400, "unreadable_file", f"The file is damaged or cut short: {content.fault}.")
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


class _Content:
    """A file's bytes, which end at a `fault` in its compression, so that the records before that are not lost."""

    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream, self._unread = stream, b""
        self.fault: Exception | None = None
        self.head = self._unread = self.read(_HEAD)

    def read(self, size: int) -> bytes:
        data, self._unread = bytearray(self._unread), b""
        try:
            while len(data) < size and not self.fault and (more := self._stream.read1(size - len(data))):
                data += more
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            self.fault = error
        return bytes(data)
