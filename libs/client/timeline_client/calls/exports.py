"""The calls that make and download exports."""

from collections.abc import AsyncGenerator

from timeline_client.calls.base import Calls, SyncCalls, blocking, iterating, segment
from timeline_contracts.filters import EventFilter
from timeline_contracts.jobs import Export, ExportFormat, ExportRequest


class ExportCalls(Calls):
    async def start_export(self, format: ExportFormat = "bundle", where: EventFilter | None = None) -> Export:
        body = ExportRequest(format=format, filters=where or EventFilter()).model_dump_json().encode()
        return await self._post(Export, "export", body, False)

    async def export(self, export_id: str) -> Export:
        return await self._get(Export, f"export/{segment(export_id)}")

    async def cancel_export(self, export_id: str) -> Export:
        return await self._post(Export, f"export/{segment(export_id)}/cancel", b"", True)

    async def download(self, export_id: str) -> AsyncGenerator[bytes]:
        """Yield a completed export's file in pieces."""
        async with self._transport.open("GET", f"export/{segment(export_id)}/download") as response:
            async for piece in response.content.iter_any():
                yield piece


class SyncExportCalls(SyncCalls):
    start_export = blocking(ExportCalls.start_export)
    export = blocking(ExportCalls.export)
    cancel_export = blocking(ExportCalls.cancel_export)
    download = iterating(ExportCalls.download)
