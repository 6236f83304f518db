"""The gate that keeps callers from a tenant whose revocations or erasures a restore has undone."""

from aiohttp import web

from timeline_runtime.auth.caller import Caller
from timeline_runtime.auth.credentials import Credentials
from timeline_runtime.recent import Recent
from timeline_runtime.restoring.restores import Restores, closed
from timeline_store.access.comparison import Comparison

_SHOWS_NO_EVENTS = ("/api/v1/audit/chain/", "/api/v1/audit/whoami")


class RestoreGate:
    def __init__(self, credentials: Credentials, restores: Restores) -> None:
        self._credentials, self._restores = credentials, restores
        # An append to a restored log is refused by the writer, so for appends an answer may be a moment old.
        self._for_appends: Recent[None, Comparison] = Recent(lambda _: restores.compared_for_append())
        self._era: str | None = None

    async def admit(self, request: web.Request, *, appends: bool) -> Caller:
        """Identify the caller by a database that has been compared with the broker, or raise 503.

        A token with scopes cannot be revoked, so it is refused only where it could read events whose erasure was
        undone. It can therefore still verify the log.
        """
        era, caller = self._era, await self._credentials.identify(request)
        reads_events = not (appends or request.path.startswith(_SHOWS_NO_EVENTS))
        if caller.tenant is None or not (caller.is_revocable or reads_events):
            return caller
        now = await (self._for_appends.get(None) if appends else self._restores.compared())
        if caller.tenant in (now.closed if caller.is_revocable else now.unerased):
            raise closed(caller.tenant)
        if now.era != self._era:  # A credential that is remembered may be one that a restore had brought back.
            self._era = now.era
            self._credentials.forget()
        return caller if now.era == era else await self._credentials.identify(request)
