"""The calls that manage destinations."""

from typing import Any

from timeline_client.calls.base import Calls, SyncCalls, blocking, segment
from timeline_contracts.answers import Page
from timeline_contracts.connectors.base import ConnectorTest
from timeline_contracts.connectors.destinations import Destination, DestinationDefinition, DestinationRequest, Resend


def _path(destination_id: str) -> str:
    return f"destinations/{segment(destination_id)}"


class DestinationCalls(Calls):
    async def destinations(self) -> list[Destination]:
        return (await self._get(Page[Destination], "destinations")).items

    async def destination(self, destination_id: str) -> Destination:
        return await self._get(Destination, _path(destination_id))

    async def add_destination(self, request: DestinationRequest) -> Destination:
        return await self._post(Destination, "destinations", request.model_dump_json().encode(), repeatable=False)

    async def change_destination(self, destination: Destination, /, **changes: Any) -> Destination:
        """Change fields such as `enabled` or `secret`. Refused with 412 if someone else has changed it meanwhile."""
        fields = {name: getattr(destination, name) for name in DestinationDefinition.model_fields}
        body = DestinationRequest(**fields | changes).model_dump_json().encode()
        return await self._send(
            Destination, "PUT", _path(destination.id), body, repeatable=False, etag=destination.etag
        )

    async def remove_destination(self, destination_id: str) -> None:
        await self._transport.fetch("DELETE", _path(destination_id), repeatable=False)

    async def test_destination(self, destination_id: str) -> ConnectorTest:
        return await self._post(ConnectorTest, f"{_path(destination_id)}/test", b"{}", repeatable=False)

    async def resend(self, destination_id: str, start: int) -> Destination:
        """Send everything again from the sequence `start` on."""
        body = Resend.model_validate({"from": start}).model_dump_json().encode()
        return await self._post(Destination, f"{_path(destination_id)}/resend", body, repeatable=False)


class SyncDestinationCalls(SyncCalls):
    destinations = blocking(DestinationCalls.destinations)
    destination = blocking(DestinationCalls.destination)
    add_destination = blocking(DestinationCalls.add_destination)
    change_destination = blocking(DestinationCalls.change_destination)
    remove_destination = blocking(DestinationCalls.remove_destination)
    test_destination = blocking(DestinationCalls.test_destination)
    resend = blocking(DestinationCalls.resend)
