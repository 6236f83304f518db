"""Query parameters that many routes share."""

from typing import Any

from pydantic import Field

from timeline_contracts.wire import Text, Time, Wire
from timeline_query.cursors import KeyText, KeyTime, read_cursor


class AsOf(Wire):
    as_of: Time | None = None
    """As it was at this time."""


class Paging(Wire):
    limit: int = Field(50, ge=1, le=1000)
    cursor: Text | None = None

    @property
    def after(self) -> tuple[Any, str] | None:
        return read_cursor(self.cursor, tuple[KeyTime, KeyText]) if self.cursor else None
