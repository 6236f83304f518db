"""Alerts as a place of personal data. They only point to events, but an access report tells of those about a person."""

from collections.abc import AsyncIterator
from typing import Any

from timeline_contracts.anomaly.alerts import StoredAlert
from timeline_retention.erasure.places.declared import FoundRows, StoreFields
from timeline_retention.erasure.search import Search
from timeline_store.anomaly.alerts import ALERTS
from timeline_store.anomaly.triage import notes_of
from timeline_store.eventing.temporal import Listing

_PAGE = 500
_REPORTED = {"id", "rule_name", "severity", "detected_at", "status", "verdict", "resolved_at"}


class Alerts(StoreFields):
    async def report(self, search: Search, found: FoundRows) -> AsyncIterator[dict[str, Any]]:
        async for line in super().report(search, found):
            yield line
        theirs, listing, has_more = search.own_entries | search.entries_about, Listing(_PAGE, oldest_first=True), True
        while has_more:
            async with search.db.reading() as conn:
                page, has_more = await ALERTS.page(conn, search.tenant, listing)
                about = [alert for alert in page if not theirs.isdisjoint(_sequences(alert))]
                notes = await notes_of(conn, search.tenant, [alert.id for alert in about])
            for alert in about:
                # A note on an alert that has other people's events too may be about them.
                is_only_theirs, written = _sequences(alert) <= theirs, [note for note in notes[alert.id] if note.text]
                shown = [note for note in written if is_only_theirs or search.person.is_mentioned_in(note.text)]
                search.left_out["others"] += len(written) - len(shown)
                item = alert.model_dump(mode="json", include=_REPORTED) | {
                    "sequences": sorted(_sequences(alert) & theirs),
                    "notes": [note.model_dump(mode="json", include={"text", "created_at"}) for note in shown],
                }
                yield {"why": ["about"], "item": item}
            if page:
                listing = listing._replace(after=(page[-1].detected_at, page[-1].id))


def _sequences(alert: StoredAlert) -> set[int]:
    events = {sequence for _, sequence in alert.events} | {subject.sequence for subject in alert.folded}
    return (events | {alert.trigger}) - {0}
