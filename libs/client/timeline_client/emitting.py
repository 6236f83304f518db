"""What every emitter does to an event, and the two that send nothing."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, Self

from timeline_client import correlation
from timeline_client.counters import Counters, Stats
from timeline_client.ids import new_id
from timeline_client.redaction import Redactor
from timeline_contracts import jsontext
from timeline_contracts.errors import Refusal
from timeline_contracts.events import read_event
from timeline_contracts.limits import Limits
from timeline_contracts.names import TENANT, field_key
from timeline_contracts.times import format_time, now

_FILLED = {"id": "id", "timestamp": "timestamp", "correlationid": "correlationId"}
_USUAL = frozenset(
    [*_FILLED.values(), "module", "action", "severity", "outcome", "actor", "resource", "details", "diff"]
)


class BaseEmitter(ABC):
    """Redacts, completes and encodes events, and leaves it to a subclass where they go.

    `tenant` is that of events emitted without one. `redact` adds to the patterns of secret keys.
    """

    def __init__(self, *, tenant: str | None = None, redact: Iterable[str] = ()) -> None:
        if tenant is not None and not TENANT.fullmatch(tenant):
            raise ValueError(f"a tenant id matches {TENANT.pattern}")
        self.tenant, self.redactor, self.counters = tenant, Redactor(redact), Counters()

    def emit(self, event: Mapping[str, Any], *, tenant: str | None = None) -> str | None:
        """Take a redacted copy, from any thread or task. It never raises, and waits for no fsync or network.

        Gives the event's id, or None if it was dropped, which is counted and logged.
        """
        try:
            if not (tenant := self._tenant_for(tenant)):
                return None
            copy = _completed(self.redactor.event(event))
            return str(copy["id"]) if self._take(tenant, jsontext.encode_well_formed(copy)) else None
        except Exception as error:
            self.counters.dropped(1, f"they could not be written as JSON ({type(error).__name__})")
            return None

    def persist(self, event: Mapping[str, Any], *, tenant: str | None = None) -> bool:
        """As `emit`, but it blocks until no kill can lose the event. False if that is not certain."""
        return self.emit(event, tenant=tenant) is not None

    def default_tenant(self) -> str | None:
        """Return the tenant of events that name none, if there is one."""
        return self.tenant

    def _tenant_for(self, given: str | None) -> str | None:
        tenant = self.default_tenant() if given is None else given
        if isinstance(tenant, str) and TENANT.fullmatch(tenant):
            return tenant
        why = "there was no tenant" if tenant is None else f"the tenant did not match {TENANT.pattern}"
        self.counters.dropped(1, why)
        return None

    @abstractmethod
    def _take(self, tenant: str, event: bytes) -> bool: ...

    @property
    def stats(self) -> Stats:
        return self.counters.stats()

    def flush(self, seconds: float | None = None) -> bool:
        """Wait until nothing emitted so far is still waiting. False if some is; see `stats` for what was refused."""
        return True

    def close(self) -> None:
        self.counters.report(now=True)

    async def aflush(self, seconds: float | None = None) -> bool:
        return await asyncio.to_thread(self.flush, seconds)

    async def aclose(self) -> None:
        await asyncio.to_thread(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def _completed(event: dict[str, Any]) -> dict[str, Any]:
    """Fill in the event's id, time and correlation id.

    The id makes every retry a duplicate, and the time is not that of a late delivery.
    """
    for key in event.keys() - _USUAL:
        if (name := _FILLED.get(field_key(key))) and _blank(event.get(name)):
            event[name] = event.pop(key)
    if _blank(event.get("id")):
        event["id"] = new_id()
    if _blank(event.get("timestamp")):
        event["timestamp"] = format_time(now())
    if _blank(event.get("correlationId")) and (current := correlation.CURRENT.get()):
        event["correlationId"] = current
    return event


def _blank(value: object) -> bool:
    return value is None or not str(value).strip()


class NullEmitter(BaseEmitter):
    """Discards every event, for where auditing is switched off."""

    def emit(self, event: Mapping[str, Any], *, tenant: str | None = None) -> str | None:
        return None

    def persist(self, event: Mapping[str, Any], *, tenant: str | None = None) -> bool:
        return True

    def _take(self, tenant: str, event: bytes) -> bool:
        return False


class RecordingEmitter(BaseEmitter):
    """Keeps events in memory, for tests.

    `events` are as they would be sent, with their `tenantId`; `refusals` are what Timeline would say.
    """

    def __init__(self, *, tenant: str | None = None, redact: Iterable[str] = ()) -> None:
        super().__init__(tenant=tenant, redact=redact)
        self.events: list[dict[str, Any]] = []
        self.refusals: list[Refusal] = []

    def _take(self, tenant: str, event: bytes) -> bool:
        try:
            read_event(jsontext.parse(event), tenant, Limits(), now())
        except Refusal as refusal:
            self.refusals.append(refusal)
            self.counters.count("refused", 1)
        else:
            self.events.append(json.loads(event) | {"tenantId": tenant})
            self.counters.count("delivered", 1)
        return True
