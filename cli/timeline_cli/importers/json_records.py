"""The records of a JSON or NDJSON stream of any length, one at a time.

Only their boundaries are found here; each is then parsed alone, as ingest would. A streaming parser would stop for
good at the first fault, and ijson's fast backend also turns half a surrogate pair into `?`.
"""

import json
import re
from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple

from timeline_contracts import jsontext
from timeline_contracts.errors import Refusal
from timeline_contracts.limits import MIB
from timeline_formats.records import format_of

MAX_RECORD_BYTES = 16 * MIB
_CHUNK = 64 * 1024
_GLANCE = 4096

_BLANK = re.compile(r"(?:[ \t\r\n]|\xef\xbb\xbf)*+")  # A byte-order mark also where files were joined.
_BLANK_OR_COMMA = re.compile(r"(?:[ \t\r\n,]|\xef\xbb\xbf)*+")
_ARRAY = re.compile(r"\[\s*+(?:[\]{]|\Z)")
_WRAPPER = re.compile(
    r'\{\s*(?:"(?:cursor|hasMore|totalCount|kind|apiVersion|metadata)"\s*:\s*(?:"[^"]*"|\w+|\{[^{}]*\})\s*,\s*)*'
    r'"(?:Records|items)"\s*:\s*\[',
    re.IGNORECASE,
)
_LINE_END = re.compile(r"[\r\n]")
_OPENS_A_BLOCK = re.compile(r"\{[ \t]*[\r\n]")
_NEXT_LINE_OPENS = re.compile(r"[^\r\n]*[\r\n]\s*\{")
_TOKEN = re.compile(r'"(?:[^"\\\r\n]++|\\.?)*+"?|[\[\]{},]')
_WHOLE_TEXT = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_measure = json.JSONDecoder(parse_int=str, parse_float=str).raw_decode


class Record(NamedTuple):
    line: int
    value: Any
    """Parsed, or the `Refusal` that says why it cannot be."""


def json_records(read: Callable[[int], bytes]) -> Iterator[Record]:
    """Values one after another, and the elements of an array, of `{"Records": […]}` or of `{"items": […]}`."""
    text = _Cursor(read)
    while ahead := text.skip_blanks():
        wrapper = _WRAPPER.match(ahead)
        if wrapper and not _is_a_record(text):
            text.advance(wrapper.end())
            if (yield from _elements(text)):
                while _skip_balanced(text) == ",":
                    text.advance(1)
                text.advance(1)
        elif _ARRAY.match(ahead) or (text.at_start and ahead[0] == "["):
            text.advance(1)
            yield from _elements(text)
        else:
            yield _record(text, in_array=False)


class _Cursor:
    """A place in the stream. Its text is Latin-1, so that a character is a byte and nothing is decoded yet."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read, self._buffer, self._at = read, "", 0
        self.line = 1
        self.at_start = True
        self.indent: int | None = 0
        """How far into its line the cursor is, if only blanks are before it."""

    def peek(self, size: int) -> str:
        """The next `size` bytes; fewer only at the end."""
        while (missing := self._at + size - len(self._buffer)) > 0 and (more := self._read(max(missing, _CHUNK))):
            self._buffer, self._at = self._buffer[self._at :] + more.decode("latin-1"), 0
        return self._buffer[self._at : self._at + size]

    def advance(self, size: int) -> str:
        passed = self.peek(size)
        self._at += len(passed)
        self.line += passed.count("\n")
        self.at_start = self.at_start and bool(_BLANK.fullmatch(passed))
        _, line_break, last = passed.rpartition("\n")
        before = 0 if line_break else self.indent
        self.indent = None if before is None or last.strip(" \t") else before + len(last)
        return passed

    def skip_blanks(self) -> str:
        """Pass blanks and commas, and give a glance at what follows."""
        while (blank := _BLANK_OR_COMMA.match(ahead := self.peek(_GLANCE))) and blank.end():
            self.advance(blank.end())
        return ahead

    def skip_to(self, pattern: re.Pattern[str]) -> None:
        """Stop before the next match, which must be short, or at the end."""
        while ahead := self.peek(2 * _GLANCE):
            if found := pattern.search(ahead):
                self.advance(found.start())
                return
            self.advance(_GLANCE)


def _elements(text: _Cursor) -> Generator[Record, None, bool]:
    """Up to and including the closing bracket. Gives whether there was one."""
    while ahead := text.skip_blanks():
        if ahead[0] == "]":
            text.advance(1)
            return True
        yield _record(text, in_array=True)
    yield Record(text.line, _invalid("the file ends inside its list of records: it is cut short, or a bracket is lost"))
    return False


def _record(text: _Cursor, in_array: bool) -> Record:
    line = text.line
    try:
        size = _size(text, MAX_RECORD_BYTES)
    except Refusal as refusal:
        _skip_broken(text, in_array)
        return Record(line, refusal)
    data = text.advance(size).encode("latin-1")
    if not in_array and not data.startswith((b"{", b"[")):
        text.skip_to(_LINE_END)  # A line of prose that begins with a number is one fault.
    try:
        return Record(line, jsontext.parse(data))
    except Refusal as refusal:
        return Record(line, refusal)


def _size(text: _Cursor, limit: int) -> int:
    """The length of the JSON value at the cursor."""
    window = _GLANCE
    while True:
        ahead = text.peek(window)
        try:
            return _measure(ahead)[1]
        except RecursionError:
            raise Refusal(400, "event_too_deep", "The record nests too deeply.") from None
        except json.JSONDecodeError as error:
            # No token spans lines, so a fault with a line break after it is not the window's doing.
            if len(ahead) < window or _LINE_END.search(ahead, error.pos):
                place = f"line {text.line + error.lineno - 1}" if error.lineno > 1 else f"byte {error.pos + 1} of it"
                raise _invalid(f"{error.msg.removesuffix(' at')} at {place}") from None
            if window >= limit:
                detail = f"The record is not valid JSON, or is over {limit:,} bytes."
                raise Refusal(413, "event_too_large", detail) from None
        window = min(window * 4, limit)


def _is_a_record(text: _Cursor) -> bool:
    """Whether what looks like a list's wrapper is an event that happens to begin with `items`."""
    try:
        return format_of(jsontext.parse(text.peek(_size(text, MIB)).encode("latin-1"))) is not None
    except Refusal:
        return False


def _skip_broken(text: _Cursor, in_array: bool) -> None:
    """Go to where the next record starts. Its own brackets may be wrong, so the layout is asked first."""
    ahead, indent = text.peek(_GLANCE), text.indent
    if _OPENS_A_BLOCK.match(ahead) and indent is not None:
        text.skip_to(re.compile(rf"[\r\n][ \t]{{0,{indent}}}[{{\]]"))
    elif not in_array or (indent is not None and _NEXT_LINE_OPENS.match(ahead)):
        text.skip_to(_LINE_END)
    elif _skip_balanced(text) == "}":
        text.advance(1)


def _skip_balanced(text: _Cursor) -> str:
    """Stop before the first comma or closing bracket that belongs to what is around, and give it."""
    depth, inside_text = 0, ""
    while chunk := text.peek(_CHUNK):
        ahead, passed = inside_text + chunk, len(chunk)
        offset, inside_text = len(inside_text), ""
        for token in _TOKEN.finditer(ahead):
            mark = token[0]
            if mark[0] == '"':
                if token.end() == len(ahead) and not _WHOLE_TEXT.fullmatch(mark):
                    # It goes on in the next chunk, perhaps in the middle of an escape.
                    inside_text = '"' + "\\" * ((len(mark) - len(mark.rstrip("\\"))) % 2)
            elif mark in "[{":
                depth += 1
            elif depth == 0:
                text.advance(token.start() - offset)
                return mark
            elif mark != ",":
                depth -= 1
        text.advance(passed)
    return ""


def _invalid(why: str) -> Refusal:
    return Refusal(400, "invalid_json", f"Not valid JSON: {why}.")
