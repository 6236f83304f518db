"""The calls that list and work alerts, and that mute rules."""

from datetime import datetime
from typing import Any

from pydantic.alias_generators import to_camel

from timeline_client.calls.base import Calls, SyncCalls, blocking, filter_query, segment
from timeline_contracts import jsontext
from timeline_contracts.anomaly.alerts import Alert, AlertPage, CitingAlerts
from timeline_contracts.anomaly.mutes import Mute, MutedMatches, MutePreview, MuteRequest
from timeline_contracts.anomaly.triage import AlertChange, AlertSummary, BulkChange, ChangedAlerts
from timeline_contracts.answers import Page
from timeline_contracts.filters import EventFilter

_MUTES = "anomalies/mutes"


def _alert_path(alert_id: str) -> str:
    return f"anomalies/{segment(alert_id)}"


def _mute_path(mute_id: str) -> str:
    return f"{_MUTES}/{segment(mute_id)}"


def _camel(parameters: dict[str, Any]) -> dict[str, Any]:
    return {to_camel(name): value for name, value in parameters.items()}


def _given(change: AlertChange) -> bytes:
    return change.model_dump_json(exclude_unset=True).encode()


class AlertCalls(Calls):
    async def alerts(self, /, *, limit: int = 50, cursor: str | None = None, **filters: Any) -> AlertPage:
        """Get one page of alerts, newest first. The filters are the route's, in snake case, such as `rule_kind`."""
        return await self._get(AlertPage, "anomalies", **_camel(filters), limit=limit, cursor=cursor)

    async def alert(self, alert_id: str) -> Alert:
        return await self._get(Alert, _alert_path(alert_id))

    async def citing_alerts(self, where: EventFilter, *, limit: int = 50, cursor: str | None = None) -> CitingAlerts:
        """Get one page of the alerts that cite an event which matches. It may be empty, and yet have more after it."""
        return await self._get(CitingAlerts, "anomalies/citing", **filter_query(where), limit=limit, cursor=cursor)

    async def alert_summary(self, /, **dates: Any) -> AlertSummary:
        """Count the alerts of each rule by status and verdict. It takes `start_date` and `end_date`."""
        return await self._get(AlertSummary, "anomalies/summary", **_camel(dates))

    async def acknowledge(self, alert_id: str, note: str | None = None) -> Alert:
        return await self._post(Alert, f"{_alert_path(alert_id)}/acknowledge", jsontext.encode({"note": note}), True)

    async def change_alert(self, alert_id: str, /, **change: Any) -> Alert:
        """Set any of `status`, `assignee` and `verdict`, or add a `note`. None clears an assignee or a verdict."""
        return await self._send(Alert, "PATCH", _alert_path(alert_id), _given(AlertChange(**change)), repeatable=True)

    async def change_alerts(self, alert_ids: list[str], /, **change: Any) -> list[Alert]:
        """As `change_alert`, for up to 500 alerts, of which all change or none."""
        return (await self.triage(alert_ids, **change)).items

    async def triage(self, alert_ids: list[str], /, **change: Any) -> ChangedAlerts:
        """As `change_alerts`, and also learn what the change `replaced`.

        With `expected={alert_id: {"verdict": None}}`, it is refused if it would overwrite a value other than those.
        """
        return await self._post(ChangedAlerts, "anomalies/bulk", _given(BulkChange(ids=alert_ids, **change)), True)

    async def add_alert_note(self, alert_id: str, text: str) -> Alert:
        return await self._post(Alert, f"{_alert_path(alert_id)}/notes", jsontext.encode({"text": text}), True)

    async def mutes(self) -> list[Mute]:
        """List the mutes, newest first. Those that are over have `active` false."""
        return (await self._get(Page[Mute], _MUTES)).items

    async def mute(
        self, rule_id: str, until: datetime | str, *, search: str | None = None, reason: str | None = None
    ) -> Mute:
        """Mute a rule until a time: for the events that match `search`, or else for all."""
        wanted = MuteRequest.model_validate({"rule_id": rule_id, "until": until, "search": search, "reason": reason})
        return await self._post(Mute, _MUTES, wanted.model_dump_json().encode(), False)

    async def preview_mute(self, rule_id: str, search: str | None = None) -> MutePreview:
        """See what such a mute would have held back, of the events behind the rule's latest alerts."""
        return await self._get(MutePreview, f"{_MUTES}/preview", ruleId=rule_id, search=search)

    async def end_mute(self, mute_id: str) -> None:
        await self._transport.fetch("DELETE", _mute_path(mute_id), repeatable=True)

    async def muted_matches(self, mute_id: str, *, limit: int = 50, cursor: str | None = None) -> MutedMatches:
        """Get one page of the events that a mute held back, the last one stored first."""
        return await self._get(MutedMatches, f"{_mute_path(mute_id)}/matches", limit=limit, cursor=cursor)


class SyncAlertCalls(SyncCalls):
    alerts = blocking(AlertCalls.alerts)
    alert = blocking(AlertCalls.alert)
    citing_alerts = blocking(AlertCalls.citing_alerts)
    alert_summary = blocking(AlertCalls.alert_summary)
    acknowledge = blocking(AlertCalls.acknowledge)
    change_alert = blocking(AlertCalls.change_alert)
    change_alerts = blocking(AlertCalls.change_alerts)
    triage = blocking(AlertCalls.triage)
    add_alert_note = blocking(AlertCalls.add_alert_note)
    mutes = blocking(AlertCalls.mutes)
    mute = blocking(AlertCalls.mute)
    preview_mute = blocking(AlertCalls.preview_mute)
    end_mute = blocking(AlertCalls.end_mute)
    muted_matches = blocking(AlertCalls.muted_matches)
