"""Text from events and files, made safe to show. Nothing that a producer wrote can steer the terminal."""

import json
import re
from collections.abc import Sequence

from pydantic import BaseModel
from rich.cells import cell_len

from timeline_client import Entry
from timeline_contracts import jsontext
from timeline_contracts.answers import PurgedEvent, StoredEvent

_BEYOND_ASCII = re.compile(r"[^ -~]")
_HEADINGS = ("SEQ", "TIME (UTC)", "SEVERITY", "MODULE", "ACTION", "OUTCOME", "ACTOR", "RESOURCE", "DESCRIPTION")
_WIDEST_PADDING = 56
_LONGEST_CELL = 200


def printable(text: str) -> str:
    """Control characters, line breaks and changes of direction become visible escapes, such as `\\x1b`."""
    return _BEYOND_ASCII.sub(lambda match: repr(match[0])[1:-1], text)


def json_line(answer: BaseModel) -> str:
    """The answer as the server gave it, on one line, with every unprintable character as a JSON escape."""
    text = jsontext.encode(answer.model_dump(exclude_unset=True)).decode()
    return _BEYOND_ASCII.sub(lambda match: match[0] if match[0].isprintable() else json.dumps(match[0])[1:-1], text)


class EventTable:
    """A line for each entry. It is printed as entries come, so columns widen when they must."""

    def __init__(self) -> None:
        self._widths = [5, 19, 8, 12, 20, 7, 16, 16, 0]
        self._headed = False

    def lines(self, entries: Sequence[Entry]) -> list[str]:
        rows = [[_cell(text) for text in _texts(entry)] for entry in entries]
        if rows and not self._headed:
            self._headed = True
            rows.insert(0, list(_HEADINGS))
        for row in rows:
            for column, cell in enumerate(row[:-1]):
                self._widths[column] = max(self._widths[column], min(cell_len(cell), _WIDEST_PADDING))
        return [self._line(row) for row in rows]

    def _line(self, row: list[str]) -> str:
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, self._widths, strict=False))
        return "  ".join(cells).rstrip()


def _cell(text: str) -> str:
    return printable(text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "...")


def _who(actor_id: str | None, name: str | None) -> str | None:
    return f"{actor_id} ({name})" if actor_id and name and name not in actor_id else actor_id or name


def _texts(entry: Entry) -> list[str]:
    if isinstance(entry, PurgedEvent):
        return [str(entry.sequence), f"Purged; entry {entry.removed_by} records that."]
    if not isinstance(entry, StoredEvent):
        return [str(entry.sequence), f"DAMAGED: {entry.detail}"]
    actor, resource = entry.actor, entry.resource
    texts = (
        str(entry.sequence),
        str(entry.timestamp)[:19].replace("T", " "),
        entry.severity,
        entry.module,
        entry.action,
        entry.outcome,
        _who(actor.id, actor.name or actor.email) or actor.ip_address if actor else None,
        resource.id or resource.name or resource.type if resource else None,
    )
    return [*(text or "-" for text in texts), entry.description or entry.note or ""]
