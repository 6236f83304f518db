"""The times of syslog lines. The traditional ones have neither a year nor a zone, so their order must tell."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

from timeline_contracts.errors import Refusal
from timeline_contracts.times import parse_time

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_JITTER = timedelta(minutes=1)  # How far out of order the lines of several programs may be.
_MONTH_OF_A_LINE = re.compile(
    rf"^(?:(?:\d+ )?<\d+>|\ufeff)?({'|'.join(MONTHS)}) +\d\d? \d\d:", re.IGNORECASE | re.MULTILINE | re.ASCII
)


class Moment(NamedTuple):
    time: datetime
    supplied_year: int | None
    """The year, if the line has none."""
    ambiguous: bool
    """It is in the hour that comes twice, and nothing shows that it is not the first time."""
    is_local: bool
    """The line names no zone."""


class Calendar:
    """Reads the times of one file. It must see that of every line, in order. `year` is the year of the first."""

    def __init__(self, year: int | None, zone: tzinfo) -> None:
        self._year, self._zone = year, zone
        self._month: int | None = None
        self._latest: datetime | None = None

    def read(self, stamp: str, read_at: datetime | None = None) -> Moment:
        """`Mar  7 13:06:56`, ISO 8601, or journalctl's `Fri 2025-03-07 13:06:56 UTC` and `1741352816.000000`.

        Without a year for the file, a time that has none is of the last such month before `read_at`.
        """
        year = None
        try:
            if stamp.replace(".", "").isdigit():
                written = parse_time(stamp)
            elif stamp.count(" ") == 3 and stamp[8:9] == "-":
                written = self._in_named_zone(*stamp.split()[1:])
            elif not stamp[0].isalpha():
                written = datetime.fromisoformat(stamp.upper())
            else:
                name, day, clock = stamp.split()
                month = MONTHS.index(name.lower()) + 1
                year = _year_before(read_at, month) if read_at and not self._year else self._year_of(month, stamp)
                written = datetime.fromisoformat(f"{year:04}-{month:02}-{day:0>2}T{clock}")
            time, ambiguous = (written.astimezone(UTC), False) if written.tzinfo else self._in_zone(written, stamp)
        except (ValueError, OverflowError):
            detail = f"There is no {stamp} in {year}: check --year." if year else f"{stamp} is not a time."
            raise Refusal(400, "invalid_timestamp", detail) from None
        self._latest = time
        return Moment(time, year, ambiguous, is_local=written.tzinfo is None)

    def _in_named_zone(self, day: str, clock: str, name: str) -> datetime:
        """An abbreviation such as CST stands for several zones, so it must be that of the zone which was given."""
        if name in ("UTC", "GMT") or name[0] in "+-":
            return datetime.fromisoformat(f"{day}T{clock}{name if name[0] in '+-' else 'Z'}")
        for fold in 0, 1:
            if (
                time := datetime.fromisoformat(f"{day}T{clock}").replace(tzinfo=self._zone, fold=fold)
            ).tzname() == name:
                return time
        raise Refusal(
            400, "invalid_timestamp", f"The time is in {name[:16]}: name that zone with --timezone.", needs=["timezone"]
        )

    def _year_of(self, month: int, stamp: str) -> int:
        if self._year is None:
            detail = f"{stamp} has no year: give that of the file's first line with --year, and --timezone unless UTC."
            raise Refusal(400, "year_required", detail, needs=["year", "timezone"])
        self._year += _years_between(self._month or month, month)
        self._month = month
        return self._year

    def _in_zone(self, written: datetime, stamp: str) -> tuple[datetime, bool]:
        first, second = (written.replace(tzinfo=self._zone, fold=fold).astimezone(UTC) for fold in (0, 1))
        if first > second:
            detail = f"The clocks of {self._zone} skipped {stamp} in {written.year}: check --timezone and --year."
            raise Refusal(400, "invalid_timestamp", detail)
        if self._latest and first < self._latest - _JITTER:
            return second, False
        return first, first != second


def first_year(chunks: Iterable[bytes], modified: datetime) -> int | None:
    """The year of a file's first line, counted back from when its last was written. None if its times need none."""
    month, turns = None, 0
    for chunk in chunks:
        for name in _MONTH_OF_A_LINE.findall(chunk.decode(errors="replace")):
            previous, month = month, MONTHS.index(name.lower()) + 1
            turns += _years_between(previous or month, month)
        if not month:
            break
    return _year_before(modified, month) - turns if month else None


def _years_between(month: int, next_month: int) -> int:
    if next_month - month == 11:  # A line of December, written just after one of January.
        return -1
    return int(next_month - month < -6)


def _year_before(read_at: datetime, month: int) -> int:
    latest = read_at + timedelta(days=1)  # The host's clock may be in any zone.
    return latest.year - (month > latest.month)
