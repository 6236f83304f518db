"""Events as the rows of a spreadsheet."""

import re
from typing import Any

from timeline_contracts import jsontext

COLUMNS = (
    *("sequence", "id", "timestamp", "module", "action", "severity", "outcome", "actor.id", "actor.type"),
    *("actor.name", "actor.email", "actor.ipAddress", "actor.userAgent", "resource.type", "resource.id"),
    *("resource.name", "description", "details", "diff", "correlationId", "parentEventId", "tags"),
    *("dataClassification", "receivedAt", "submittedBy", "contentHash", "erased", "note"),
)

# Text that already starts with apostrophes gets one more, so that reading it back is exact.
_FORMULA = re.compile(r"'*(?:[\t\r\n]|[\s\x00-\x1f]*[=+\-@＝＋－＠])")


def guarded(text: str) -> str:
    """The text with an apostrophe before it, if a spreadsheet would take it for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def to_row(view: dict[str, Any]) -> list[str]:
    """`view` is an event as the API shows it. Of a damaged entry, the description says what is wrong."""
    view = {"description": view.get("detail")} | view
    cells = []
    for column in COLUMNS:
        outer, _, inner = column.partition(".")
        value = view.get(outer, {}).get(inner) if inner else view.get(outer)
        cells.append(guarded(value) if isinstance(value, str) else jsontext.encode(value).decode() if value else "")
    return cells
