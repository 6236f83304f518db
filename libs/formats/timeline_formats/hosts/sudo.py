"""The commands that sudo and sudo-rs run or refuse."""

import hashlib
import re
from datetime import timedelta

from timeline_contracts.redaction.values import redact_text
from timeline_formats.hosts.findings import Earlier, Finding, Recent
from timeline_formats.hosts.syslog import SyslogLine
from timeline_formats.skips import Skip
from timeline_formats.sources.members import present

_SETTING = re.compile(r"[A-Z]+=")
_DENIED = re.compile(r"NOT in sudoers|NOT authorized|not allowed")
_EXIT = re.compile(r"(?: ; SIGNAL=\w{1,16})?(?: ; EXIT=\d{1,3})?$")
_LONGEST_COMMAND = timedelta(days=30)

_NO_COMMAND = Skip("sudo line that is no command")
_EXITED = Skip("end of a sudo command that is counted at its start")


def _correlation_id(*parts: str) -> str:
    return "sudo:" + hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:24]


class Commands:
    """Reads lines such as `ada : command not allowed ; TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/bin/ls`.

    With `log_exit_status` the line comes again with ` ; EXIT=0`. A user can end a command in those words too, so such
    a line is passed over only if the command's start was seen.
    """

    def __init__(self) -> None:
        self._started: Recent[str, None] = Recent()

    def read(self, line: SyslogLine) -> Finding | Skip:
        user, _, rest = line.text.partition(" : ")
        before, found, command = f" ; {rest.lstrip()}".partition(" ; COMMAND=")
        if not found or rest.startswith("(command continued)"):
            return _NO_COMMAND
        parts = [part.strip() for part in before.split(" ; ")[1:]]
        complaint = parts.pop(0) if parts and not _SETTING.match(parts[0]) else None
        settings = dict(part.partition("=")[::2] for part in parts)

        started = _EXIT.sub("", command, count=1)
        session = line.host, user, settings.get("TTY", ""), settings.get("USER", "")
        # Guesses at a password could be tested against the first. Releases stored it, so it is still looked for.
        exact_id, correlation_id = _correlation_id(*session, started), _correlation_id(*session, redact_text(started))
        is_exit = started != command
        if is_exit and exact_id in self._started:
            return _EXITED
        if not is_exit:
            self._started.remember(exact_id, None)
        event = {
            "module": "sudo",
            "action": "sudo",
            "outcome": "success" if not complaint else "denied" if _DENIED.search(complaint) else "failure",
            "actor": present(id=user),
            "description": command,
            "details": present(
                command=command,
                runAs=settings.get("USER"),
                directory=settings.get("PWD"),
                tty=settings.get("TTY"),
                reason=complaint,
            ),
        }
        if is_exit:
            return Finding(event, Earlier(tuple(dict.fromkeys((correlation_id, exact_id))), _LONGEST_COMMAND))
        return Finding(event | {"correlationId": correlation_id})
