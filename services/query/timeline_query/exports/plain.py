"""Exports as NDJSON, JSON and CSV."""

import codecs
import csv
import io
from collections.abc import Iterable, Sequence
from typing import Any

from timeline_contracts import jsontext
from timeline_contracts.jobs import ExportIntegrity
from timeline_formats import table
from timeline_query.exports.integrity import IntegrityCheck
from timeline_query.exports.snapshot import Snapshot
from timeline_runtime.work.jobs import JobFile
from timeline_search.tree import Predicate


def _csv(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode()


def _encoded(views: list[dict[str, Any]], kind: str, *, is_first: bool) -> bytes:
    if kind == "csv":
        return _csv(map(table.to_row, views))
    if kind == "json":
        return b"".join(b",\n%b" % jsontext.encode(view) for view in views)[1 if is_first else 0 :]
    return b"".join(jsontext.encode(view) + b"\n" for view in views)


def _warning(found: ExportIntegrity) -> list[dict[str, Any]]:
    """Put a break in the form of a damaged entry, which every reader of these files already knows."""
    return [] if found.verified else [{"damaged": True, "sequence": found.broken_at or 0, "detail": found.warning}]


async def write_plain(
    file: JobFile, snapshot: Snapshot, predicate: Predicate, kind: str, integrity: IntegrityCheck
) -> int:
    """Write the events that match in the format `kind`, and return how many there were.

    If the log is broken, a warning stands in the file at the point where that became known, usually first.
    """
    # Without the byte-order mark, Excel reads UTF-8 as another encoding.
    await file.write({"csv": codecs.BOM_UTF8 + _csv([table.COLUMNS]), "json": b"["}.get(kind, b""), 0)
    await integrity.begin()
    count, warning = 0, _warning(integrity.result)
    if warning:
        await file.write(_encoded(warning, kind, is_first=True), 0)
    async for page, progress in snapshot.matching(predicate):
        views = [view for stored in page if not (view := stored.view()).get("purged")]
        await integrity.check([view["sequence"] for view in views])
        new_warning = [] if warning else _warning(integrity.result)
        await file.write(_encoded(new_warning + views, kind, is_first=not (count or warning)), progress)
        count, warning = count + len(views), warning or new_warning
    if kind == "json":
        await file.write(b"\n]\n", 1)
    return count
