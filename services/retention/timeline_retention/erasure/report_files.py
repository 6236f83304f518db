"""The two forms of an access report: lines of JSON for a program, and a page for the person to read."""

import re
from html import escape
from typing import Any

from timeline_contracts import jsontext
from timeline_contracts.governance import ReportFormat

_TITLES = {
    "entries": "Events in the audit log",
    "timelineEvents": "Events in the timeline",
    "messages": "Messages that are not stored as events yet",
    "baselines": "Your usual activity, as the alert rules remember it",
    "destinations": "Other systems that were sent your data",
    "exports": "Stored files with a copy",
    "alertMessages": "Messages about alerts, with a copy",
}
_WHY = {
    "own": "This is your own.",
    "named": "It names you.",
    "about": "It is about you.",
    "id": "It has your id.",
    "same_id": "It has your id.",
    "name_part": "It has your user name, or something like your name.",
    "damaged": "It has been changed since it was stored, so it is not shown.",
}
_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Access report</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem; overflow-wrap: anywhere }
article { border-top: 1px solid #ccc; padding: .5rem 0; break-inside: avoid }
article > p { margin: 0 0 .25rem; font-weight: 600 }
dl { display: grid; grid-template-columns: fit-content(35%) minmax(0, 1fr); gap: 0 1rem; margin: 0 }
dt { color: #555 } dt, dd { margin: 0; overflow-wrap: anywhere; white-space: pre-wrap }
</style>
"""
# These prove an event to a verifier, and tell a reader nothing.
_FOR_PROGRAMS = {"contentHash", "previousHash", "payloadDigest", "tenantId", "tHlc"}


class _Lines:
    def opening(self, facts: dict[str, Any]) -> bytes:
        return jsontext.encode(facts) + b"\n"

    def line(self, place: str, line: dict[str, Any]) -> bytes:
        return jsontext.encode({"place": place, **line}) + b"\n"

    def ending(self) -> bytes:
        return b""


class _Page:
    """A page without scripts or links. Each item is on one line, as in every stored file."""

    def __init__(self) -> None:
        self._place = ""

    def opening(self, facts: dict[str, Any]) -> bytes:
        who, tenant, time = (escape(facts[name]) for name in ("actorId", "tenantId", "createdAt"))
        gaps = [gap["detail"] for gap in facts["leftOut"] + facts["notSearched"]]
        return (
            f"{_HEAD}<h1>What is held about {who}</h1>\n"
            f"<p>This report was made from the audit log of {tenant} on {time[:10]}. Its times are in UTC.</p>\n"
            f"<h2>What it leaves out</h2><ul>{''.join(f'<li>{escape(gap)}</li>' for gap in gaps)}</ul>\n"
        ).encode()

    def line(self, place: str, line: dict[str, Any]) -> bytes:
        heading = "" if place == self._place else f"<h2>{escape(_TITLES.get(place) or _in_words(place))}</h2>\n"
        self._place = place
        why = " ".join(_WHY[reason] for reason in line["why"] if reason in _WHY)
        item = {_in_words(name): value for name, value in line["item"].items() if name not in _FOR_PROGRAMS}
        rows = "".join(f"<dt>{escape(name)}</dt><dd>{escape(text)}</dd>" for name, text in _rows(item))
        return (heading + f"<article><p>{why}</p><dl>{rows}</dl></article>".replace("\n", "&#10;") + "\n").encode()

    def ending(self) -> bytes:
        return b"</html>\n" if self._place else b"<h2>Nothing was found</h2></html>\n"


def _in_words(name: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", name).capitalize()


def _rows(value: Any, path: str = "") -> list[tuple[str, str]]:
    """Flatten a JSON value into its plain values, each after the names that lead to it."""
    if isinstance(value, dict):
        return [row for name, item in value.items() for row in _rows(item, f"{path} / {name}" if path else name)]
    if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        return [row for number, item in enumerate(value, 1) for row in _rows(item, f"{path} / {number}")]
    if value is None or value == []:
        return []
    items = value if isinstance(value, list) else [value]
    return [(path, ", ".join(item if isinstance(item, str) else jsontext.encode(item).decode() for item in items))]


ReportFile = _Lines | _Page


def report_file(form: ReportFormat) -> ReportFile:
    return _Page() if form == "html" else _Lines()
