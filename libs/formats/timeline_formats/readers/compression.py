"""gzip, bzip2, xz and Zstandard, expanded so that nothing comes out before its checksum has been checked.

A compressed file is a row of *members*, each with a checksum at its end. An entry in the chain cannot be taken back,
so a member is read to its end before any of it is given out. The libraries' own file objects will not do for that:
they do not say where a member ends, and those of bzip2 and xz take a damaged second member for the end of the file.
"""

import bz2
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO, NamedTuple, Protocol

from timeline_contracts.limits import MIB

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SUFFIX = r"\.(?:gz|bz2|xz|zst)"
"""A pattern for how the name of a compressed file ends."""
_READ_BYTES, _PIECE_BYTES = 16 * 1024, 256 * 1024
_HELD_BYTES = 4 * MIB  # A member up to this size waits in memory for its checksum. A larger one is expanded twice.
_XZ_MEMORY = 128 * MIB  # `xz -9` needs 65 MiB. Zstandard has the same bound by default.
_FAULTS = (zlib.error, lzma.LZMAError, zstd.ZstdError, OSError)  # bzip2 raises the last.


class Corrupt(Exception):
    """A member cannot be expanded, or fails its checksum."""


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class _Gunzip:
    """zlib's decompressor, with the interface of the other three."""

    def __init__(self) -> None:
        self._zlib = zlib.decompressobj(wbits=31)
        self.eof, self.needs_input, self.unused_data = False, True, b""

    def decompress(self, data: bytes, max_length: int) -> bytes:
        piece = self._zlib.decompress(self._zlib.unconsumed_tail + data, max_length)
        self.eof, self.unused_data = self._zlib.eof, self._zlib.unused_data
        self.needs_input = len(piece) < max_length
        return piece


class Codec(NamedTuple):
    magic: re.Pattern[bytes]
    decompressor: Callable[[], _Decompressor]
    open: Callable[[BinaryIO], Any]
    """Gives the library's file object, which can seek, but checks a member only after giving it out."""


_CODECS = (
    Codec(re.compile(rb"\x1f\x8b"), _Gunzip, gzip.open),
    Codec(re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"), bz2.BZ2Decompressor, bz2.open),
    Codec(re.compile(rb"\xfd7zXZ\0"), partial(lzma.LZMADecompressor, memlimit=_XZ_MEMORY), lzma.open),
    # pzstd begins with a frame that is to be skipped.
    Codec(re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"), zstd.ZstdDecompressor, zstd.open),
)


def codec_of(head: bytes) -> Codec | None:
    """Tell the compression by a file's first ten bytes. None means that it has none."""
    return next((codec for codec in _CODECS if codec.magic.match(head)), None)


def expanded(file: BinaryIO, codec: Codec, check_size: Callable[[int], None] = lambda size: None) -> Iterator[bytes]:
    """Yield what a seekable file expands to, from where it stands. A damaged member gives nothing but `Corrupt`.

    A member that is only cut short has no checksum to fail, so it gives what it has before `EOFError` is raised.
    `check_size` hears how far the member that is being checked has grown, and may raise.
    """
    while _find_member(file):
        start, size = file.tell(), 0
        held: list[bytes] | None = []
        try:
            for piece in _member(file, codec):
                check_size(size := size + len(piece))
                if held is not None and size <= _HELD_BYTES:
                    held.append(piece)
                else:
                    held = None
        except EOFError:
            held = None
        if held is None:
            file.seek(start)
        yield from _member(file, codec) if held is None else held


def _find_member(file: BinaryIO) -> bool:
    """Pass the NULs that may pad a member. False means that the file has ended."""
    while data := file.read(_READ_BYTES):
        if rest := data.lstrip(b"\0"):
            file.seek(-len(rest), io.SEEK_CUR)
            return True
    return False


def _member(file: BinaryIO, codec: Codec) -> Iterator[bytes]:
    """Expand the member that begins here, and leave the file at its end."""
    decompressor = codec.decompressor()
    while not decompressor.eof:
        data = b""
        if decompressor.needs_input and not (data := file.read(_READ_BYTES)):
            raise EOFError("its compressed data ends too early")
        try:
            piece = decompressor.decompress(data, _PIECE_BYTES)
        except _FAULTS as error:
            raise Corrupt(f"what no checksum vouches for is not read ({error})") from None
        if piece:
            yield piece
    file.seek(-len(decompressor.unused_data), io.SEEK_CUR)
