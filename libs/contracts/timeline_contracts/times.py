"""The times that users write, and the one spelling that the log uses."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from timeline_contracts.errors import quoted

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"-?[0-9]{9,}(\.[0-9]+)?")  # Eight digits are a date: 20261201.
# 20260304150600, 202603041506 and 260304150600, which as epoch milliseconds would be in 2612, 1976 and 1978.
_DATE_IN_DIGITS = re.compile(r"(?:(?:19|20)\d\d|[0-3]\d)(?:0[1-9]|1[0-2])[0-3]\d[0-2]\d[0-5]\d(?:[0-5]\d)?")
_LEAP_SECOND = re.compile(r"(?<=:59):60(\.[0-9]+)?")
# As seconds this is the year 5138, and as milliseconds 1973.
_FIRST_MILLISECONDS = 100_000_000_000


def parse_time(value: object) -> datetime:
    """Read RFC 3339 or epoch seconds or milliseconds, cut to microseconds. No zone means UTC.

    Raises `ValueError` with a message for the user. Spellings such as 03/04/2026 are refused, not guessed.
    """
    try:
        if isinstance(value, str):
            text = value.strip().upper()
            if _NUMBER.fullmatch(text):
                return _from_epoch(Decimal(text))
            if ":60" in text:
                text = _LEAP_SECOND.sub(":59.999999", text)
            time = datetime.fromisoformat(text.removesuffix(" UTC"))
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
            return _from_epoch(Decimal(str(value)))
    except (ValueError, ArithmeticError):
        pass
    raise ValueError(
        f"{quoted(value)} is not a time in the years 1 to 9999: "
        "write RFC 3339 (2026-12-01T09:30:00Z), or epoch seconds or milliseconds"
    )


def is_date_in_digits(text: str) -> bool:
    return len(text) >= 12 and bool(_DATE_IN_DIGITS.fullmatch(text))


def _from_epoch(number: Decimal) -> datetime:
    if number.adjusted() > 15 or is_date_in_digits(str(number)):
        raise ValueError
    scale = 1_000 if abs(number) >= _FIRST_MILLISECONDS else 1_000_000
    return _EPOCH + timedelta(microseconds=int(number * scale))


def format_time(time: datetime) -> str:
    """A UTC time with a four-digit year, six decimals and `Z`. These sort as text."""
    return time.isoformat(timespec="microseconds")[:26] + "Z"


def now() -> datetime:
    return datetime.now(UTC)
