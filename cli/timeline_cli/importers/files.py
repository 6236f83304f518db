"""Which kind of file a source is, and its events."""

import io
import re
from collections.abc import Callable, Iterator

from timeline_cli.importers.auth_lines import AuthLines, is_auth_log
from timeline_cli.importers.json_records import MAX_RECORD_BYTES, json_records
from timeline_cli.importers.reading import Options, Read, attempt
from timeline_cli.importers.sources import Content, PassedOver, Source, opened
from timeline_contracts.errors import Refusal
from timeline_formats.records import to_event

_BEGINS_AS_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_HOLDS_JSON = re.compile(r"(?:^|\r)\ufeff?[ \t]*[\[{](?!\0)", re.MULTILINE)


class Files:
    """For one import."""

    def __init__(self, options: Options, say: Callable[[str], None]) -> None:
        self._options = options
        self._auth_lines = AuthLines(options, say)

    def read(self, source: Source, took: Callable[[int], None]) -> Iterator[Read]:
        """`took` hears of the bytes read. Raises `PassedOver`, or a `Refusal` if the file or its rest is unreadable."""
        with opened(source, took) as content:
            head = content.head.decode("utf-8-sig", "replace")
            if _BEGINS_AS_JSON.match(head):
                yield from self._json(content)
            elif is_auth_log(head):
                yield from self._auth_lines.read(_lines(content, "backslashreplace"))
            elif not source.expected:
                raise PassedOver("not a log in a known format, in UTF-8")
            elif _HOLDS_JSON.search(head) or not head.strip():
                yield from self._json(content)
            else:
                raise Refusal(400, "unknown_format", "The file is not JSON, NDJSON or an auth.log, in UTF-8.")

    def _json(self, content: Content) -> Iterator[Read]:
        for number, (line, value) in enumerate(json_records(content.take), 1):
            yield Read(f"record {number} (line {line})", attempt(to_event, value))


def _lines(content: Content, errors: str) -> Iterator[str]:
    """With their endings."""
    with io.TextIOWrapper(io.BufferedReader(content), "utf-8-sig", errors, newline="") as text:
        while line := text.readline(MAX_RECORD_BYTES):
            if len(line) == MAX_RECORD_BYTES:
                raise Refusal(413, "event_too_large", f"A line is over {MAX_RECORD_BYTES:,} characters.")
            yield line
