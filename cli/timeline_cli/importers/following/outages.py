"""Sending that outlasts the server's outages."""

import time
from collections.abc import Callable
from typing import TypeVar

from timeline_contracts.errors import Refusal

_RETRY_SECONDS = 2
_Sent = TypeVar("_Sent")
_Answer = TypeVar("_Answer")


def send_until_answered(
    send: Callable[[_Sent], _Answer],
    say: Callable[[str], None],
    is_stopping: Callable[[], bool],
    request: _Sent,
) -> _Answer:
    """Raises a `Refusal` that waiting cannot mend, such as that of a token, and any other once told to stop."""
    has_failed = False
    while True:
        try:
            answer = send(request)
        except Refusal as refusal:
            if is_stopping() or (refusal.status < 500 and refusal.status not in (408, 429)):
                raise
            if not has_failed:
                say(f"{refusal.detail} Trying again until the server takes the events.")
            has_failed = True
            time.sleep(_RETRY_SECONDS)
        else:
            if has_failed:
                say("The server takes events again.")
            return answer
