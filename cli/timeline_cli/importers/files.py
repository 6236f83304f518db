"""Which kind of file a source is, and its events."""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial

from timeline_cli.importers.auth_lines import AuthLines, is_auth_log
from timeline_cli.importers.csv_rows import csv_rows, find_header
from timeline_cli.importers.json_records import MAX_RECORD_BYTES, json_records
from timeline_cli.importers.reading import Options, Read, attempt
from timeline_cli.importers.sources import Content, PassedOver, Source, opened
from timeline_contracts.errors import Refusal
from timeline_formats import native
from timeline_formats.records import FORMATS, to_event

FORMAT_NAMES = (*FORMATS, "csv", "authlog")

_CSV_NAME = re.compile(r"\.[ct]sv(\.gz)?$", re.IGNORECASE)
_BEGINS_AS_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_HOLDS_JSON = re.compile(r"(?:^|\r)\ufeff?[ \t]*[\[{]", re.MULTILINE)


class Files:
    """For one import."""

    def __init__(self, options: Options, say: Callable[[str], None]) -> None:
        self._options = options
        self._auth_lines = AuthLines(options, say)

    def read(self, source: Source, took: Callable[[int], None]) -> Iterator[Read]:
        """`took` hears of the bytes read. Raises `PassedOver`, or a `Refusal` if the file or its rest is unreadable."""
        with opened(source, took) as content:
            head, options = content.head.decode("utf-8-sig", "replace"), self._options
            kind = self._kind(source, head)
            if kind == "json":
                for number, (line, value) in enumerate(json_records(content.take), 1):
                    event = attempt(partial(to_event, format_name=options.format), value)
                    # Another system's record decides its id, so that a later change to the mapping does not.
                    record = event.get("details") if isinstance(event, dict) and not native.recognises(value) else None
                    yield Read(f"record {number} (line {line})", event, record)
            elif kind == "authlog":
                yield from self._auth_lines.read(_lines(content, "backslashreplace"))
            else:
                yield from csv_rows(_lines(content, "surrogateescape"), find_header(head, options), options)

    def _kind(self, source: Source, head: str) -> str:
        stated = "json" if self._options.format in FORMATS else self._options.format
        is_text = head[:64].count("\0") < 8 or is_auth_log(head, 1)
        if not is_text:
            seen = None
        elif _BEGINS_AS_JSON.match(head):
            seen = "json"
        elif is_auth_log(head, 1):
            seen = "authlog"
        elif find_header(head, self._options).fields >= 2 or _CSV_NAME.search(source.name):
            seen = "csv"
        elif is_auth_log(head, 20):
            seen = "authlog"
        elif source.expected and (_HOLDS_JSON.search(head) or not head.strip()):
            seen = "json"
        else:
            seen = "csv" if source.named and (self._options.columns or self._options.module) else None
        if stated and source.named and is_text:
            return stated
        if seen and stated in (None, seen):
            return seen if head.strip() else "json"
        if seen or not source.expected:
            raise PassedOver("not in the --format" if seen else "not a log in a known format, in UTF-8")
        known = "JSON, NDJSON, an auth.log, or CSV with a known header (see --map)" if is_text else "text in UTF-8"
        raise Refusal(400, "unknown_format", f"The file is not {known}.")


def _lines(content: Content, errors: str) -> Iterator[str]:
    """With their endings."""
    with io.TextIOWrapper(io.BufferedReader(content), "utf-8-sig", errors, newline="") as text:
        while line := text.readline(MAX_RECORD_BYTES):
            if len(line) == MAX_RECORD_BYTES:
                raise Refusal(413, "event_too_large", f"A line is over {MAX_RECORD_BYTES:,} characters.")
            yield line
