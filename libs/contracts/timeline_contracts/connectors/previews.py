"""A look at the beginning of a log, before anything of it is stored."""

from typing import Any, Literal

from timeline_contracts.wire import Wire

Need = Literal["year", "timezone", "timeFormat", "map"]


class Needs(Wire):
    """What must still be said about a log, so that it is read rightly."""

    needs: list[Need] = []
    """The options to give. `timezone` is among them when times name no zone, and so would be read as UTC."""
    columns: list[str] = []
    """With `map`: the names in the table's header."""


class LogPreview(Needs):
    events: list[dict[str, Any]]
    """The first few events, as they would be stored."""
    problems: list[str]
    """Why records or files at its beginning would not be stored."""
