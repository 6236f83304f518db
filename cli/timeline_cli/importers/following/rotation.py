"""The files of a rotated log, and how one is known again after it has been renamed, copied or compressed.

Neither a name nor an inode survives all of those, so a file is known by its first lines.
"""

import errno
import os
import re
import stat
import time
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from timeline_cli.importers.files import find_sources
from timeline_formats.readers.archives import oldest_first
from timeline_formats.readers.compression import SUFFIX, codec_of, expanded

QUIET_SECONDS = 3  # More than lies between two lines about one login attempt.
_HEAD_BYTES, _CHUNK_BYTES = 16 * 1024, 256 * 1024
# auth.log.1, auth.log-20260307 and auth.1.log, as logrotate has them, and Kubernetes' audit-2026-03-07T13-06-56.000.log
_ROTATED = re.compile(r"(?:\.\d{1,3}|[-._](?:\d{8,10}|\d{4}-\d\d-\d\d)(?:[T_.-]\d+)*)(\.log)?$")


class LogFile(NamedTuple):
    path: Path
    is_current: bool
    """It has the log's own name, with no mark of a rotation."""
    modified: float
    version: str
    """It changes when the file does, and not when it is renamed."""

    @property
    def is_quiet(self) -> bool:
        return abs(time.time() - self.modified) > QUIET_SECONDS


def log_of(path: Path) -> Path:
    """The path that the file had before it was rotated."""
    return path.with_name(_ROTATED.sub(r"\1", re.sub(f"{SUFFIX}$", "", path.name)) or path.name)


def find_logs(paths: Iterable[Path]) -> dict[Path, list[LogFile]]:
    """The files of each log, oldest first. A path that names a file stands for its rotated files too."""
    found: set[Path] = set()
    for path in paths:
        if os.path.isdir(path):
            found.update(source.path for source in find_sources([str(path)]) if source.path)
            continue
        found.add(path)
        with suppress(OSError):
            found.update(beside for beside in path.parent.iterdir() if log_of(beside) == path)
    logs = defaultdict(list)
    for path in sorted(found):
        with suppress(FileNotFoundError):
            logs[log_of(path)].append(_described(path))
    for files in logs.values():
        files.sort(key=lambda file: (file.is_current, file.modified, oldest_first(file.path.name)))
    return {log: files for log, files in logs.items() if files}


def _described(path: Path) -> LogFile:
    try:
        status = path.stat()
    except FileNotFoundError:
        raise
    except OSError:
        return LogFile(path, log_of(path) == path, 0, str(path))  # Opening it fails too, and is reported in its turn.
    return LogFile(path, log_of(path) == path, status.st_mtime, _version(status))


def _version(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"


class Rotating(Exception):
    """The file has been moved or truncated under the reader, who should look at the log afresh."""


class Text:
    """What an open file holds, out of any compression. Raises `Corrupt` if that fails its checksum."""

    def __init__(self, file: BinaryIO) -> None:
        codec = codec_of(file.read(_HEAD_BYTES))
        file.seek(0)
        if codec:
            with suppress(EOFError):  # What is cut short is reported where it ends.
                for _ in expanded(file, codec):
                    pass
            file.seek(0)
        self.is_compressed = codec is not None
        self._file: BinaryIO = codec.open(file) if codec else file
        self._start = self._pass_hole()
        self._head = self._read(0, _HEAD_BYTES)

    @property
    def is_binary(self) -> bool:
        return b"\0" in self._head[:512]

    def fingerprint(self, is_quiet: bool) -> bytes:
        """A checksum for each of the first lines. Two files are the same if one's fingerprint begins the other's."""
        *lines, unfinished = self._head.split(b"\n")
        if not any(lines) and unfinished and (is_quiet or len(self._head) == _HEAD_BYTES):
            lines = [unfinished]
        return b"".join(zlib.crc32(line).to_bytes(4) for line in lines if line)

    def chunks(self, offset: int) -> Iterator[bytes]:
        """The bytes from there to where the file ends for now."""
        while chunk := self._read(offset, _CHUNK_BYTES):
            if not self.is_compressed and self._read(0, len(self._head)) != self._head:
                raise Rotating
            offset += len(chunk)
            yield chunk

    def _read(self, offset: int, size: int) -> bytes:
        self._file.seek(self._start + offset)
        return self._file.read(size)

    def _pass_hole(self) -> int:
        """A program that does not append writes on at its old place after a truncation, behind a run of NULs."""
        start = 0
        if not self.is_compressed:
            with suppress(OSError):
                start = self._file.seek(0, os.SEEK_DATA)
        while (block := self._file.read(_HEAD_BYTES)) and not block.strip(b"\0"):
            start += len(block)
        return start + len(block) - len(block.lstrip(b"\0"))


@contextmanager
def opened(file: LogFile) -> Iterator[Text]:
    try:
        descriptor = os.open(file.path, os.O_RDONLY | os.O_NONBLOCK)  # A named pipe would wait for its writer.
    except FileNotFoundError:
        raise Rotating from None
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "it is a hidden or linked folder, or not a plain file")
        inode, size, _ = file.version.split()
        if status.st_ino != int(inode) or status.st_size < int(size):
            raise Rotating
        with open(descriptor, "rb", buffering=0, closefd=False) as raw:
            yield Text(raw)
    finally:
        os.close(descriptor)
