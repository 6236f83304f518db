"""A sender's declaration that its events are old records, which an entry keeps as `provenance.history`."""

from typing import Self

from pydantic import Field, model_validator

from timeline_contracts.wire import Wire

IMPORT_NAME = r"^[A-Za-z0-9][A-Za-z0-9._:-]{0,63}$"
"""The name of an import is hashed into headers, where no erasure reaches, so it cannot be an address or a path."""
UNNAMED = "true"
"""The `provenance.history` of events whose import has no name."""


class HistoryQuery(Wire):
    """The parameters with which every route that stores audit events is told that they are history."""

    history: bool = False
    """These are old records. An alert about those that are over an hour old is not sent to destinations."""
    import_name: str | None = Field(None, alias="import", pattern=IMPORT_NAME)
    """A name that all batches of one import share, so that what is withheld is announced once. Needs `history`."""

    @model_validator(mode="after")
    def _name_needs_history(self) -> Self:
        if self.import_name and not self.history:
            raise ValueError("import names an import of old records, so it needs history=true")
        return self

    @property
    def declared(self) -> str | None:
        """The value of `provenance.history`, or None for live events."""
        return (self.import_name or UNNAMED) if self.history else None
