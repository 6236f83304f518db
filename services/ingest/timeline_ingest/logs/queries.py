"""The parameters of the routes that take a log."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.history import HistoryQuery
from timeline_contracts.redaction.events import Redaction
from timeline_contracts.wire import Wire
from timeline_formats.options import read_columns, read_networks, read_time_format, read_zone
from timeline_formats.readers.reading import Options
from timeline_formats.readers.streams import FORMAT_NAMES
from timeline_runtime.settings import Settings

_Text = Annotated[str, Field(min_length=1, max_length=2000)]


def _checked_by(read: Callable[[str], object]) -> AfterValidator:
    def check(text: str) -> str:
        try:
            read(text)
        except ValueError as error:
            raise ValueError(str(error).removesuffix(".")) from None
        return text

    return AfterValidator(check)


class ReadingQuery(Wire):
    """The options of `timeline import`."""

    id: Literal["source", "content"] = "source"
    """`content` makes every id from the record, for a source whose own are not unique."""
    year: int | None = Field(None, ge=1970, le=9998)
    """The year of the first line of a log whose times have none."""
    timezone: Annotated[_Text, _checked_by(read_zone)] | None = None
    """The IANA zone of times that name none. Default: UTC."""
    time_format: Annotated[_Text, _checked_by(read_time_format)] | None = None
    """A `strptime` pattern."""
    map: Annotated[_Text, _checked_by(lambda text: read_columns([text]))] | None = None
    """For CSV: `FIELD=COLUMN`, with commas between several."""
    module: _Text | None = None
    """The module of CSV rows that name none."""
    trusted_proxies: Annotated[_Text, _checked_by(read_networks)] | None = None
    """The proxies in front of a Kubernetes API server, with commas. Default: `TIMELINE_KUBERNETES_PROXIES`."""

    def options(self, format_name: str, settings: Settings, redaction: Redaction) -> Options:
        if format_name not in (accepted := [*FORMAT_NAMES, "auto"]):
            raise Refusal(404, "unknown_format", f"There is no format {quoted(format_name)}.", accepted=accepted)
        return Options(
            format=None if format_name == "auto" else format_name,
            content_ids=self.id == "content",
            year=self.year,
            zone=read_zone(self.timezone) if self.timezone else None,
            time_format=self.time_format,
            columns=read_columns([self.map] if self.map else []),
            module=self.module,
            trusted_proxies=read_networks(self.trusted_proxies or "") or tuple(settings.kubernetes_proxies),
            redaction=redaction,
        )


class LogQuery(ReadingQuery, HistoryQuery):
    position: _Text | None = None
    """Where the body begins in its log, such as a byte offset. It tells equal lines of two requests apart."""
    timeout: str | None = None
    """How long a Kubernetes API server waits, which it adds to every request."""


class UploadQuery(ReadingQuery):
    name: _Text | None = None
    """The file's name, for the system record."""
    live: bool = False
    """These are no old records, so their alerts are sent to destinations."""
