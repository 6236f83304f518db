"""The calls that read and set which paths the server never, and always, redacts."""

from collections.abc import Sequence

from timeline_client.calls.base import Calls, SyncCalls, blocking
from timeline_contracts import jsontext
from timeline_contracts.redaction.settings import RedactionSettings


class RedactionCalls(Calls):
    async def redaction(self) -> RedactionSettings:
        return await self._get(RedactionSettings, "redaction")

    async def set_redaction(
        self, *, keep: Sequence[str] = (), also: Sequence[str] = (), etag: str | None = None
    ) -> RedactionSettings:
        """Replace both lists. They apply to every event that is sent after this has returned."""
        body = jsontext.encode({"keep": keep, "also": also})
        return await self._send(RedactionSettings, "PUT", "redaction", body, repeatable=etag is None, etag=etag)


class SyncRedactionCalls(SyncCalls):
    redaction = blocking(RedactionCalls.redaction)
    set_redaction = blocking(RedactionCalls.set_redaction)
