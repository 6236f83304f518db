"""Text from events and files, made safe to show. Nothing that a producer wrote can steer the terminal."""

import json
import re
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager

import click
from pydantic import BaseModel, ValidationError
from rich.cells import cell_len

from timeline_client import Entry
from timeline_contracts import jsontext
from timeline_contracts.answers import PurgedEvent, StoredEvent
from timeline_contracts.validation import first_fault

_BEYOND_ASCII = re.compile(r"[^ -~]")
_HEADINGS = ("SEQ", "TIME (UTC)", "SEVERITY", "MODULE", "ACTION", "OUTCOME", "ACTOR", "RESOURCE", "DESCRIPTION")
_WIDEST_PADDING = 56
_LONGEST_CELL = 200

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, an object on each line.")


def printable(text: str) -> str:
    """Turn control characters, line breaks and changes of direction into visible escapes, such as `\\x1b`."""
    return _BEYOND_ASCII.sub(lambda match: repr(match[0])[1:-1], text)


def json_line(answer: BaseModel) -> str:
    """Write the answer as the server gave it, on one line, with every unprintable character as a JSON escape."""
    text = jsontext.encode(answer.model_dump(exclude_unset=True)).decode()
    return _BEYOND_ASCII.sub(lambda match: match[0] if match[0].isprintable() else json.dumps(match[0])[1:-1], text)


@contextmanager
def faults_as_usage_errors() -> Iterator[None]:
    """Report a model's refusal of the command's arguments as a mistake in the command."""
    try:
        yield
    except ValidationError as error:
        raise click.UsageError(printable(f"{first_fault(error)}.")) from None


def cell(text: str, longest: int = _LONGEST_CELL) -> str:
    return printable(text if len(text) <= longest else text[:longest] + "...")


def aligned(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> Iterator[str]:
    """Lay out printable cells as a table's lines. The columns in `right` end together."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    return (_line(row, widths, right) for row in rows)


def _line(row: Sequence[str], widths: Sequence[int], right: Container[int] = ()) -> str:
    pads = (" " * (width - cell_len(text)) for text, width in zip(row, widths, strict=False))
    return "  ".join(pad + row[at] if at in right else row[at] + pad for at, pad in enumerate(pads)).rstrip()


class EventTable:
    """Formats a line for each entry. It is printed as entries come, so columns widen when they must."""

    def __init__(self) -> None:
        self._widths = [5, 19, 8, 12, 20, 7, 16, 16, 0]
        self._headed = False

    def lines(self, entries: Sequence[Entry]) -> list[str]:
        rows = [[cell(text) for text in _texts(entry)] for entry in entries]
        if rows and not self._headed:
            self._headed = True
            rows.insert(0, list(_HEADINGS))
        for row in rows:
            for column, text in enumerate(row[:-1]):
                self._widths[column] = max(self._widths[column], min(cell_len(text), _WIDEST_PADDING))
        return [_line(row, self._widths) for row in rows]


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
    return [*(text or "-" for text in texts), entry.description or entry.note or "(withheld)" * bool(entry.withheld)]
