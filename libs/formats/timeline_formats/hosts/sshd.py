"""OpenSSH's logins. It writes several lines about one attempt, or none but the connection's end, and each counts once.

A wrong password is one failure. Wrong keys are not, since a client offers each of its keys in turn: a connection that
named a user and ends without a login is one failure, unless one of its own was already counted.
"""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from timeline_contracts.errors import Refusal
from timeline_formats.hosts.findings import Earlier, Finding, Recent
from timeline_formats.hosts.syslog import SyslogLine
from timeline_formats.skips import Skip
from timeline_formats.sources.members import present

SAME_ATTEMPT = timedelta(seconds=2)
"""How far apart the two lines about one wrong answer to PAM may be."""
_LONGEST_CONNECTION = timedelta(minutes=10)  # Without a login. LoginGraceTime is two minutes by default.

# Whoever fails chooses the user's name, and may put " from …" into it: the last source is the true one.
_USER = r"(?P<invalid>(?:invalid|illegal) user )?(?P<user>.*)"
_PEER = r"(?P<address>\S+) port (?P<port>\d{1,5})"
_ADDRESS = r"(?P<address>\S+?)(?: port (?P<port>\d{1,5}))?"
# Where a reason follows, the client may choose that too. But a name holds no colon, so the first source is true.
_WHO = r"(?:authenticating|(?P<invalid>invalid)) user (?P<user>[^:]*)"
_PREAUTH = r"(?: \[preauth\])?"

_FAILED = re.compile(
    rf"Failed (?P<method>password|keyboard-interactive\S*) for {_USER} from {_PEER}(?: ssh2)?{_PREAUTH}"
)
_ACCEPTED = re.compile(rf"Accepted (?P<method>\S+) for (?P<user>.*?) from {_PEER}(?: ssh2)?(?:: (?P<key>.*))?")
_BEGINS_AS_LOGIN = re.compile(r"(?:Failed (?:password|keyboard-interactive\S*)|Accepted \S+) for ")
_PAM_ERROR = re.compile(rf"(?:error: )?PAM: .{{1,100}}? for {_USER} from (?P<address>\S+)")
_GIVES_UP = re.compile(
    rf"(?:error: )?maximum authentication attempts exceeded for {_USER} from {_PEER}(?: ssh2)?{_PREAUTH}"
)
# Before OpenSSH 7.5, and at a timeout, the line that ends a connection has no user. These lines tell whose it was.
_NAMES_USER = (
    re.compile(rf"(?P<invalid>Invalid|Illegal) user (?P<user>.*) from {_ADDRESS}"),
    re.compile(r"User (?P<user>\S+) from (?P<address>\S+) not allowed because .*"),
    re.compile(rf"Failed (?:publickey|hostbased|none) for (?P<invalid>invalid user )?(?P<user>[^:]*) from {_PEER} .*"),
)
_CLOSED = r"(?:Connection (?:closed|reset) by|Disconnected from)"
_ENDS = (
    re.compile(rf"{_CLOSED} {_WHO} {_PEER}{_PREAUTH}"),
    re.compile(rf"(?:Disconnecting|(?:fatal: )?\w+: Connection from) {_WHO} {_PEER}: .*"),
    re.compile(rf"{_CLOSED} {_ADDRESS} \[preauth\]"),
    re.compile(r"(?:Received disconnect from (?P<address>\S+): \d+|Disconnecting): .*\[preauth\]"),
    re.compile(r"fatal: (?:Read from socket|Write) failed: .*\[preauth\]"),
    re.compile(rf"(?:fatal: )?Timeout before authentication for {_ADDRESS}"),
)
# From OpenSSH 9.8 on, the listener reports this of its child.
_TIMED_OUT = re.compile(r"Timeout before authentication for connection from (?P<address>\S+) to \S+ pid = (\d{1,18})")

_NO_LOGIN = Skip("sshd line that is no login attempt")
COUNTED = Skip("further line about something that is counted once")


@dataclass
class _Connection:
    seen: datetime
    parts: dict[str, str] = field(default_factory=dict)
    """The user, address and port, as far as its lines have told them."""
    is_counted: bool = False
    pam_error_at: datetime | None = None


class Named(NamedTuple):
    """A connection that has named its user, and has neither failed nor ended yet."""

    seen: datetime
    parts: dict[str, str]


class Logins:
    """Follows the connections of any number of hosts, whose lines it must be given in order.

    Where a log comes in pieces, `earlier` has what was `waiting` after those before, by process.
    """

    def __init__(self, earlier: Mapping[str, Named] | None = None) -> None:
        self._open: Recent[tuple[str, int | str | None, str | None], _Connection] = Recent()
        self._earlier = earlier
        self.met: set[str] = set()
        """With `earlier`: the processes that have had a line, each of which may continue an earlier piece."""

    def waiting(self) -> dict[str, Named]:
        return {
            _process(host, pid): Named(connection.seen, connection.parts)
            for (host, pid, _), connection in self._open.items()
            if isinstance(pid, int) and not connection.is_counted
        }

    def read(self, line: SyslogLine, time: datetime) -> Finding | Skip:
        text = line.text
        if timed_out := _TIMED_OUT.fullmatch(text):
            line = line._replace(pid=int(timed_out[2]))
        patterns = _FAILED, _ACCEPTED, _PAM_ERROR, _GIVES_UP, *_NAMES_USER, *_ENDS
        if not (match := timed_out or next(filter(None, (pattern.fullmatch(text) for pattern in patterns)), None)):
            if _BEGINS_AS_LOGIN.match(text):
                raise Refusal(400, "invalid_line", "The login does not end in `from ADDRESS port N ssh2`.")
            return _NO_LOGIN
        parts = {name: value for name, value in match.groupdict().items() if value is not None}
        # Some syslog templates leave out the process id.
        key = line.host, line.pid or parts.get("address"), None if line.pid else parts.get("port")
        known = self._open.pop(key, None) or self._open.pop((*key[:2], None), None)
        known = known or self._continued(line)
        if known and not _is_same_connection(known, parts, time):
            known = None
        if match.re is _ACCEPTED:
            return Finding(_login("success", parts, text))

        connection = known or _Connection(time)
        connection.seen = time
        connection.parts |= {name: value[:256] for name, value in parts.items() if name != "method"}
        has_ended = bool(timed_out) or match.re in _ENDS
        if not has_ended:
            self._open.remember(key, connection)
        if match.re in _NAMES_USER:
            return COUNTED
        if "user" not in connection.parts:
            return _NO_LOGIN
        was_counted, connection.is_counted = connection.is_counted, True
        of_process, of_connection = _correlation_ids(line, connection.parts)
        if match.re is _PAM_ERROR:
            connection.pam_error_at = time
            event = _login("failure", parts | {"method": "keyboard-interactive/pam"}, text, of_process)
            return Finding(event, provisional=True)
        if match.re is _FAILED:
            event = _login("failure", parts, text, of_connection)
            error_at, connection.pam_error_at = connection.pam_error_at, None
            if parts["method"] == "password":
                return Finding(event)
            unless = None if known else Earlier((of_process,), SAME_ATTEMPT)
            return Finding(event, unless, replaces=error_at is not None and time - error_at <= SAME_ATTEMPT)
        if was_counted:
            return COUNTED
        # No line follows a connection's end, so nothing need find that event again.
        event = _login("failure", connection.parts, text, None if has_ended else of_connection)
        return Finding(event, Earlier((of_process, of_connection), _LONGEST_CONNECTION))

    def _continued(self, line: SyslogLine) -> _Connection | None:
        """Give the connection of an earlier piece to the first line of its process."""
        if self._earlier is None or not line.pid or (process := _process(line.host, line.pid)) in self.met:
            return None
        self.met.add(process)
        named = self._earlier.get(process)
        return _Connection(named.seen, dict(named.parts)) if named else None


def _is_same_connection(known: _Connection, parts: dict[str, str], time: datetime) -> bool:
    """Process ids are used again."""
    ports = {side["port"] for side in (known.parts, parts) if "port" in side}
    return len(ports) < 2 and abs(time - known.seen) <= _LONGEST_CONNECTION


def _process(host: str, pid: int | str) -> str:
    return f"sshd:{host[:128]}:{pid}"


def _correlation_ids(line: SyslogLine, parts: dict[str, str]) -> tuple[str, str]:
    """That of PAM's errors, whose lines have no port, and that of the connection's other failures."""
    process = line.pid or hashlib.sha256(parts["address"].encode(errors="replace")).hexdigest()[:4]
    of_process = _process(line.host, process)
    return of_process, f"{of_process}:{parts.get('port', '')}"


def _login(outcome: str, parts: dict[str, str], text: str, correlation_id: str | None = None) -> dict[str, Any]:
    details = present(
        method=parts.get("method"),
        port=int(parts["port"]) if "port" in parts else None,
        invalidUser=True if "invalid" in parts else None,
        key=parts.get("key"),
    )
    return present(
        module="sshd",
        action="login",
        outcome=outcome,
        actor=present(id=parts["user"] if parts["user"].strip() else None, ipAddress=parts["address"]),
        description=text,
        correlationId=correlation_id,
        details=details,
    )
