"""What every emitter does to an event, and the two that send nothing."""

import asyncio
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, Self

from timeline_client import correlation
from timeline_client.redaction import Redactor, encode
from timeline_client.tally import Stats, Tally
from timeline_contracts import jsontext
from timeline_contracts.errors import Refusal
from timeline_contracts.events import read_event
from timeline_contracts.limits import Limits
from timeline_contracts.names import TENANT
from timeline_contracts.times import format_time, now

_FILLED = {"id": "id", "timestamp": "timestamp", "correlationid": "correlationId"}


class BaseEmitter(ABC):
    """`tenant` is that of events emitted without one. `redact` adds to the patterns of secret keys."""

    def __init__(self, *, tenant: str | None = None, redact: Iterable[str] = ()) -> None:
        if tenant is not None and not TENANT.fullmatch(tenant):
            raise ValueError(f"a tenant id matches {TENANT.pattern}")
        self.tenant, self.redactor, self.tally = tenant, Redactor(redact), Tally()

    def emit(self, event: Mapping[str, Any], *, tenant: str | None = None) -> str | None:
        """Take a redacted copy, from any thread or task. It never raises, and waits for no disk or network.

        Gives the event's id, or None if it was dropped, which is counted and logged.
        """
        try:
            tenant = self.tenant if tenant is None else tenant
            if not isinstance(tenant, str) or not TENANT.fullmatch(tenant):
                why = "there was no tenant" if tenant is None else f"the tenant did not match {TENANT.pattern}"
                self.tally.dropped(1, why)
                return None
            copy = _completed(self.redactor.event(event))
            return str(copy["id"]) if self._take(tenant, encode(copy)) else None
        except Exception as error:
            self.tally.dropped(1, f"they could not be written as JSON ({type(error).__name__})")
            return None

    @abstractmethod
    def _take(self, tenant: str, event: bytes) -> bool: ...

    @property
    def stats(self) -> Stats:
        return self.tally.stats()

    def flush(self, seconds: float | None = None) -> bool:
        """Wait until nothing emitted so far is still waiting. False if some is; see `stats` for what was refused."""
        return True

    def close(self) -> None:
        self.tally.report(now=True)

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
    """Its id makes every retry a duplicate, and its time is not that of a late delivery."""
    for key in list(event):
        if name := _FILLED.get(key.replace("_", "").lower()):
            value = event.pop(key)
            if value is not None and str(value).strip():
                event[name] = value
    if "id" not in event:
        event["id"] = os.urandom(16).hex()
    if "timestamp" not in event:
        event["timestamp"] = format_time(now())
    if "correlationId" not in event and (current := correlation.CURRENT.get()):
        event["correlationId"] = current
    return event


class NullEmitter(BaseEmitter):
    """For where auditing is switched off."""

    def emit(self, event: Mapping[str, Any], *, tenant: str | None = None) -> str | None:
        return None

    def _take(self, tenant: str, event: bytes) -> bool:
        return False


class RecordingEmitter(BaseEmitter):
    """For tests. `events` are as they would be sent, with their `tenantId`; `refusals` are what Timeline would say."""

    def __init__(self, *, tenant: str | None = None, redact: Iterable[str] = ()) -> None:
        super().__init__(tenant=tenant, redact=redact)
        self.events: list[dict[str, Any]] = []
        self.refusals: list[Refusal] = []

    def _take(self, tenant: str, event: bytes) -> bool:
        try:
            read_event(jsontext.parse(event), tenant, Limits(), now())
        except Refusal as refusal:
            self.refusals.append(refusal)
            self.tally.count("refused", 1)
        else:
            self.events.append(json.loads(event) | {"tenantId": tenant})
            self.tally.count("delivered", 1)
        return True
