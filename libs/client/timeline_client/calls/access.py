"""The calls about members, API keys, viewer tokens and the access log."""

from collections.abc import Sequence
from datetime import datetime

from timeline_client.calls.base import Calls, SyncCalls, blocking, segment
from timeline_contracts import access, jsontext
from timeline_contracts.access import DestinationsChoice, Role
from timeline_contracts.answers import Page
from timeline_contracts.filters import EventFilter
from timeline_contracts.times import format_time


def _member_path(member_id: str) -> str:
    return f"members/{segment(member_id)}"


class AccessCalls(Calls):
    async def whoami(self) -> access.Identity:
        """Get the subject, tenant and scopes that the server reads from the credential."""
        return await self._get(access.Identity, "whoami")

    async def session(self) -> access.SessionState:
        """Get who is signed in with this session's token, and their tenants. With any other, `person` is None."""
        return await self._get(access.SessionState, "/auth/session")

    async def sign_out(self) -> None:
        """End the session whose token this client has."""
        await self._transport.fetch("POST", "/auth/logout", repeatable=True)

    async def members(self) -> list[access.Member]:
        return (await self._get(Page[access.Member], "members")).items

    async def member(self, member_id: str) -> access.Member:
        return await self._get(access.Member, _member_path(member_id))

    async def add_member(self, role: Role, *, subject: str | None = None, group: str | None = None) -> access.Member:
        """Give a role to a person, by their id or verified e-mail address, or to a group."""
        body = jsontext.encode({"subject": subject, "group": group, "role": role})
        return await self._post(access.Member, "members", body, repeatable=False)

    async def change_role(
        self,
        member_id: str,
        role: Role,
        *,
        force: bool = False,
        etag: str | None = None,
        destinations: DestinationsChoice | None = None,
    ) -> access.Member:
        """Give a member another role. `force` and `destinations` are as for `remove_member`."""
        path, body = _member_path(member_id), jsontext.encode({"role": role})
        query = {"force": force or None, "destinations": destinations}
        return await self._send(access.Member, "PUT", path, body, repeatable=not etag, etag=etag, query=query)

    async def remove_member(
        self, member_id: str, *, force: bool = False, destinations: DestinationsChoice | None = None
    ) -> list[access.ApiKey]:
        """Remove a member, and get their keys with the scopes that are left to them.

        The last admin goes only with `force`, and one who chose where events go only with `destinations`.
        """
        query = {"force": force or None, "destinations": destinations}
        answer = await self._transport.fetch("DELETE", _member_path(member_id), repeatable=False, query=query)
        return self._read(access.RemovedMember, answer).keys

    async def names(self, ids: Sequence[str] = ()) -> list[access.Named]:
        """Get the names of these subjects and keys (`key:ID`), or without ids of the people who have a role."""
        return (await self._get(Page[access.Named], "names", ids=",".join(ids) or None)).items

    async def api_keys(self, *, limit: int = 50, cursor: str | None = None) -> Page[access.ApiKey]:
        return await self._get(Page[access.ApiKey], "api-keys", limit=limit, cursor=cursor)

    async def create_api_key(
        self, name: str, scopes: Sequence[str], *, expires_at: datetime | str | None = None
    ) -> access.NewKey:
        """Make a key, by default for a year. Keep the answer's `key`: it is never shown again."""
        expiry = format_time(expires_at) if isinstance(expires_at, datetime) else expires_at
        body = jsontext.encode({"name": name, "scopes": list(scopes), "expiresAt": expiry})
        return await self._post(access.NewKey, "api-keys", body, repeatable=False)

    async def revoke_api_key(self, key_id: str) -> None:
        await self._transport.fetch("DELETE", f"api-keys/{segment(key_id)}", repeatable=True)

    async def viewer_token(
        self, subject: str, where: EventFilter, *, expires_in_seconds: int = 900, export: bool = True
    ) -> access.ViewerToken:
        """Make a token with which `subject` reads only the events that match."""
        wanted = where.model_dump(mode="json", exclude_none=True)
        body = {"subject": subject, "filter": wanted, "expiresInSeconds": expires_in_seconds, "export": export}
        return await self._post(access.ViewerToken, "viewer-tokens", jsontext.encode(body), repeatable=True)

    async def access_log(self) -> access.AccessLog:
        return await self._get(access.AccessLog, "access-log")

    async def set_access_log(self, enabled: bool, *, etag: str | None = None) -> access.AccessLog:
        """Turn the recording of reads on or off. They are events of the module `timeline.access`."""
        body = jsontext.encode({"enabled": enabled})
        return await self._send(access.AccessLog, "PUT", "access-log", body, repeatable=not etag, etag=etag)


class SyncAccessCalls(SyncCalls):
    whoami = blocking(AccessCalls.whoami)
    session = blocking(AccessCalls.session)
    sign_out = blocking(AccessCalls.sign_out)
    members = blocking(AccessCalls.members)
    member = blocking(AccessCalls.member)
    add_member = blocking(AccessCalls.add_member)
    change_role = blocking(AccessCalls.change_role)
    remove_member = blocking(AccessCalls.remove_member)
    names = blocking(AccessCalls.names)
    api_keys = blocking(AccessCalls.api_keys)
    create_api_key = blocking(AccessCalls.create_api_key)
    revoke_api_key = blocking(AccessCalls.revoke_api_key)
    viewer_token = blocking(AccessCalls.viewer_token)
    access_log = blocking(AccessCalls.access_log)
    set_access_log = blocking(AccessCalls.set_access_log)
