"""`timeline import --dry-run`: a stand-in for the server that checks events as it does, and stores none."""

from collections.abc import Sequence
from typing import Any

from timeline_contracts import jsontext
from timeline_contracts.answers import BatchReceipt, Rejection
from timeline_contracts.errors import Refusal
from timeline_contracts.events import read_event
from timeline_contracts.limits import Limits
from timeline_contracts.times import now
from timeline_formats.readers.previews import as_stored
from timeline_formats.sources.members import as_text

SHOWN_EVENTS = 10


class DryRun:
    """It has the default limits, and cannot know which events are stored already."""

    def __init__(self, tenant: str | None) -> None:
        self._tenant, self._limits = tenant, Limits()
        self.first_events: list[dict[str, Any]] = []

    def send(self, events: Sequence[bytes]) -> BatchReceipt:
        rejected = []
        for index, text in enumerate(events):
            try:
                sent = jsontext.parse(text)
                event = read_event(sent, self._tenant or as_text(sent.get("tenantId")), self._limits, now())
            except Refusal as refusal:
                rejected.append(Rejection(index=index, error_code=refusal.error_code, detail=refusal.detail))
            else:
                if len(self.first_events) < SHOWN_EVENTS:
                    self.first_events.append(as_stored(event))
        return BatchReceipt(accepted=len(events) - len(rejected), duplicates=0, rejected=rejected)
