"""The layouts in which syslog daemons and `journalctl` write a line."""

import re
from typing import NamedTuple

from timeline_formats.hosts.syslog_times import MONTHS

BLANKS = " \t\r\n\0\ufeff"  # A crash leaves NULs before the next line.

_PRIORITY = r"(?:\d{1,7} )?<\d{1,3}>"  # Over TCP, the message's length comes first.
_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d+)?"
# RFC 3164, rsyslog's files, BusyBox and FreeBSD (which add `auth.info`), and journalctl's short forms.
_TIME_AND_HOST = (
    rf"(?:{_PRIORITY})?(?P<stamp>"
    rf"(?:(?:{'|'.join(MONTHS)})\s+\d\d?\s+|\d{{4}}-\d\d-\d\d[T ]){_CLOCK}(?:Z|[+-]\d\d(?::?\d\d)?)?"
    rf"|[a-z]{{3}} \d{{4}}-\d\d-\d\d {_CLOCK} [a-z+\-\d]+|\d{{10}}\.\d{{6}}"
    r")\s+(?:<\w+\.\w+> )?(?P<host>\S+)\s+"
)
_BEGINNING = re.compile(_TIME_AND_HOST, re.IGNORECASE | re.ASCII)
_TRADITIONAL = re.compile(
    rf"{_TIME_AND_HOST}(?:[a-z\d]+\.[a-z]+ )?"
    r"(?:(?:syslogd: )?last message repeated (?P<times>\d{1,18}) times?"
    r"|(?P<program>[^\s:\[]+)(?:\[(?P<pid>\d{1,18})\])?:\s*(?P<text>.*))",
    re.IGNORECASE | re.ASCII,
)
_RFC_5424 = re.compile(
    rf"(?:{_PRIORITY}1|1(?= \d{{4}}-)) (?P<stamp>\S+) (?P<host>\S+) (?P<program>\S+) (?:(?P<pid>\d{{1,18}})|\S+) \S+ "
    r'(?:-|(?:\[(?:[^"\]]++|"(?:[^"\\]++|\\.)*+")*+\])++)(?:[ \ufeff]+(?P<text>.*))?',
    re.ASCII,
)
_MESSAGE_ID = re.compile(r"^\[ID \d+ \w+\.\w+\] ")  # Of Solaris and illumos.


class SyslogLine(NamedTuple):
    stamp: str
    host: str
    program: str
    pid: int | None
    text: str
    repeats_last: int | None
    """For `last message repeated N times`, which has no program and no text of its own."""


def parse_line(line: str) -> SyslogLine | None:
    """The parts of a line without its surrounding blanks, or None if it is in no known layout."""
    if not (match := _TRADITIONAL.fullmatch(line) or _RFC_5424.fullmatch(line)):
        return None
    parts = match.groupdict("")
    pid, times = (int(parts[name]) if parts.get(name) else None for name in ("pid", "times"))
    program = parts["program"].rpartition("/")[2] if parts["program"].startswith("/") else parts["program"]
    return SyslogLine(parts["stamp"], parts["host"], program, pid, _MESSAGE_ID.sub("", parts["text"]), times)


def begins_as_syslog(line: str) -> bool:
    """Whether the line has syslog's time and a host, whatever follows them."""
    found = _BEGINNING.match(line)
    # Any application's log may begin with `2026-03-07 13:06:56` and a word, and syslog daemons write no such time.
    return found is not None and not re.match(r"\d{4}-\d\d-\d\d ", found["stamp"])


def written_line(stamp: str, host: str, program: str, pid: str, message: str) -> str:
    """The line for parts that come apart. Logs hold ids made from it, so its spelling must not change."""
    host, program = (re.sub(r"[\s:\[]", "_", name) or "unknown" for name in (host, program))
    message = message.strip().replace("\n", "#012")
    return f"{stamp} {host} {program}{f'[{pid}]' if pid.isdecimal() else ''}: {message}"
