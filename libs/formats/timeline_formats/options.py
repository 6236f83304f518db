"""The options of an import as a user writes them, on the command line or in a URL. A fault is a `ValueError`."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from ipaddress import ip_network
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from timeline_formats.sources.columns import FIELDS, field_named
from timeline_formats.sources.kubernetes import Networks


def read_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"{name!r} is not an IANA time zone, such as Europe/Berlin or UTC.") from None


def read_time_format(pattern: str) -> str:
    """Without these, `strptime` would put every event in 1900, or on the first of January."""
    if not all(re.search(f"%[{letters}]", pattern) for letters in ("YyG", "mbBjV", "dju")):
        raise ValueError("It needs a year, a month and a day, as in '%d/%m/%Y %H:%M:%S'.")
    if "%Z" in pattern or ("%I" in pattern) != ("%p" in pattern):
        raise ValueError("%I and %p go together, and a zone is %z or --timezone.")
    try:
        datetime.strptime(f"{datetime.now(UTC):{pattern}}", pattern)  # noqa: DTZ007
    except re.error:
        raise ValueError("It has the same % code twice.") from None
    return pattern


def read_networks(text: str) -> Networks:
    try:
        return tuple(ip_network(word, strict=False) for word in text.replace(",", " ").split())
    except ValueError:
        raise ValueError(
            "Write addresses or networks with commas between them, such as 10.0.0.5,10.1.0.0/24."
        ) from None


def read_columns(lists: Iterable[str]) -> dict[str, str]:
    """Each text is `FIELD=COLUMN`, or several with commas between them."""
    columns = {}
    for pair in (part for text in lists for part in re.split(r",(?=[\w. ]+=)", text)):
        name, _, column = pair.partition("=")
        if not (field := field_named(name)) or not column.strip():
            raise ValueError(f"{pair!r} is not FIELD=COLUMN, with one of {', '.join(FIELDS)}.")
        if field in columns:
            raise ValueError(f"{field} is given twice.")
        columns[field] = column.strip()
    return columns
