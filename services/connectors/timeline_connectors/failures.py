"""Why a connector's try did not succeed, in words for the tenant's admin."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import urlsplit

from timeline_contracts.errors import Refusal
from timeline_contracts.names import REDACTED

_EXCERPT_LENGTH = 160  # Enough of a reply for its reason, and short enough for a status line.
_SHORTEST_SECRET = 6  # Shorter pieces of a secret, such as `api`, are ordinary words and stay in a reply.


class Failure(Exception):
    """The try failed, and the same is tried again later. The message is whole sentences, and holds no secret.

    `reply` is the other side's own words, which `explain` shortens. `retry_after` is how long it asked us to wait.
    """

    def __init__(self, message: str, *, reply: bytes | str = "", retry_after: float | None = None) -> None:
        super().__init__(message)
        self.reply = reply.decode(errors="replace") if isinstance(reply, bytes) else reply
        self.retry_after = retry_after

    def explain(self, secret: Any) -> str:
        """Give the message with a short, plain excerpt of the reply, from which every part of `secret` is removed."""
        text = self.reply
        for part in sorted(_parts(secret), key=len, reverse=True):
            text = text.replace(part, REDACTED)
        text = plain(re.sub(r"<[^<>]{0,500}>", " ", text), _EXCERPT_LENGTH)
        return f"{self} It said: {text}" if text else str(self)


def as_failure(error: Exception) -> Failure:
    """Put any error of a try into words. The text of an unforeseen one may hold a secret, so only its type is given."""
    if isinstance(error, Failure):
        return error
    if isinstance(error, Refusal):
        return Failure(f"Timeline could not do its part. {error.detail}")
    return Failure(f"The worker met an error of its own ({type(error).__name__}). The operator finds it in the log.")


def plain(text: str, most: int) -> str:
    """Put text on one line, without anything unprintable, in at most `most` characters."""
    text = " ".join("".join(letter if letter.isprintable() else " " for letter in text[: 20 * most]).split())
    return text if len(text) <= most else text[: most - 1] + "…"


def _parts(secret: Any) -> Iterator[str]:
    """Yield what a server might echo of a secret: each value, each of its words, and each piece of a URL's path."""
    if isinstance(secret, dict):
        for value in secret.values():
            yield from _parts(value)
    elif isinstance(secret, str) and secret:
        pieces: Iterable[str] = secret.removeprefix("whsec_").split()
        if secret.startswith(("http://", "https://")):
            url = urlsplit(secret)
            pieces = re.split(r"[/&=]", f"{url.path}&{url.query}")
        yield secret
        yield from (piece for piece in pieces if len(piece) >= _SHORTEST_SECRET)
