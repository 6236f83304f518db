"""Opaque paging cursors: the sort key of the last item."""

import base64
from datetime import datetime
from typing import Annotated, Any, TypeVar, cast

import msgspec

from timeline_contracts.errors import Refusal

T = TypeVar("T")

# The parts of a key, held to what PostgreSQL can take.
KeyTime = Annotated[datetime, msgspec.Meta(tz=True)]
KeyText = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*$")]
KeyNumber = Annotated[int, msgspec.Meta(ge=0, lt=2**62)]


def make_cursor(*key: Any) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(key)).rstrip(b"=").decode()


def read_cursor(cursor: str, shape: type[T]) -> T:
    try:
        key: Any = msgspec.json.decode(base64.urlsafe_b64decode(cursor + "=="), type=shape)
        if any(isinstance(part, datetime) and part.utcoffset() for part in key):
            raise ValueError("every time that we give is in UTC")
        return cast(T, key)
    except (ValueError, msgspec.DecodeError, RecursionError):
        raise Refusal(400, "invalid_cursor", "The cursor is not one that this route gave.") from None
