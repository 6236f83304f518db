"""The calls that manage sources and destinations, and upload a file."""

from typing import Any, TypeVar

from timeline_client.calls.base import Calls, SyncCalls, blocking, segment
from timeline_contracts.answers import LogReceipt, Page
from timeline_contracts.connectors.base import ConnectorTest
from timeline_contracts.connectors.destinations import Destination, DestinationRequest, Resend
from timeline_contracts.connectors.sources import LogPreview, Source, SourceRequest, SourceTest

_Connector = TypeVar("_Connector", Source, Destination)


class ConnectorCalls(Calls):
    async def sources(self) -> list[Source]:
        return (await self._get(Page[Source], "sources")).items

    async def source(self, source_id: str) -> Source:
        return await self._get(Source, f"sources/{segment(source_id)}")

    async def add_source(self, request: SourceRequest) -> Source:
        return await self._post(Source, "sources", request.model_dump_json().encode(), repeatable=False)

    async def change_source(self, source: Source, /, **changes: Any) -> Source:
        """Change fields such as `enabled` or `secret`. Refused with 412 if someone else has changed it meanwhile."""
        return await self._change("sources", source, SourceRequest, changes)

    async def remove_source(self, source_id: str) -> None:
        await self._transport.fetch("DELETE", f"sources/{segment(source_id)}", repeatable=False)

    async def test_source(self, source_id: str) -> SourceTest:
        """Read the first few events as they would be stored, and store nothing."""
        return await self._post(SourceTest, f"sources/{segment(source_id)}/test", b"{}", repeatable=False)

    async def destinations(self) -> list[Destination]:
        return (await self._get(Page[Destination], "destinations")).items

    async def destination(self, destination_id: str) -> Destination:
        return await self._get(Destination, f"destinations/{segment(destination_id)}")

    async def add_destination(self, request: DestinationRequest) -> Destination:
        return await self._post(Destination, "destinations", request.model_dump_json().encode(), repeatable=False)

    async def change_destination(self, destination: Destination, /, **changes: Any) -> Destination:
        """Change fields such as `enabled` or `secret`. Refused with 412 if someone else has changed it meanwhile."""
        return await self._change("destinations", destination, DestinationRequest, changes)

    async def remove_destination(self, destination_id: str) -> None:
        await self._transport.fetch("DELETE", f"destinations/{segment(destination_id)}", repeatable=False)

    async def test_destination(self, destination_id: str) -> ConnectorTest:
        return await self._post(ConnectorTest, f"destinations/{segment(destination_id)}/test", b"{}", repeatable=False)

    async def resend(self, destination_id: str, start: int) -> Destination:
        """Send everything again from the sequence `start` on."""
        body = Resend.model_validate({"from": start}).model_dump_json().encode()
        return await self._post(Destination, f"destinations/{segment(destination_id)}/resend", body, repeatable=False)

    async def _change(
        self, path: str, old: _Connector, request: type[SourceRequest | DestinationRequest], changes: dict[str, Any]
    ) -> _Connector:
        kept = {name: getattr(old, name) for name in request.model_fields if name != "secret"}
        body = request(**kept | changes).model_dump_json().encode()
        return await self._send(type(old), "PUT", f"{path}/{segment(old.id)}", body, repeatable=False, etag=old.etag)

    async def preview_log(self, format: str, log: bytes, /, **options: Any) -> LogPreview:
        """Show a file's first events and the options that it needs, and store nothing.

        `options` are the route's parameters, such as `year` and `timeFormat`.
        """
        return self._read(LogPreview, await self._post_log(format, "preview", log, options))

    async def upload_log(self, format: str, log: bytes, /, **options: Any) -> LogReceipt:
        """Store a file as history, with a system record of who uploaded it. `options` are as for `preview_log`."""
        return self._read(LogReceipt, await self._post_log(format, "upload", log, options))

    async def _post_log(self, format: str, action: str, log: bytes, query: dict[str, Any]) -> bytes:
        path = f"ingest/{segment(format)}/{action}"
        return await self._transport.fetch("POST", path, repeatable=True, query=query, body=log)


class SyncConnectorCalls(SyncCalls):
    sources = blocking(ConnectorCalls.sources)
    source = blocking(ConnectorCalls.source)
    add_source = blocking(ConnectorCalls.add_source)
    change_source = blocking(ConnectorCalls.change_source)
    remove_source = blocking(ConnectorCalls.remove_source)
    test_source = blocking(ConnectorCalls.test_source)
    destinations = blocking(ConnectorCalls.destinations)
    destination = blocking(ConnectorCalls.destination)
    add_destination = blocking(ConnectorCalls.add_destination)
    change_destination = blocking(ConnectorCalls.change_destination)
    remove_destination = blocking(ConnectorCalls.remove_destination)
    test_destination = blocking(ConnectorCalls.test_destination)
    resend = blocking(ConnectorCalls.resend)
    preview_log = blocking(ConnectorCalls.preview_log)
    upload_log = blocking(ConnectorCalls.upload_log)
