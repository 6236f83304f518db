"""The calls that manage sources, and upload a file."""

from typing import Any

from timeline_client.calls.base import Calls, SyncCalls, blocking, segment
from timeline_contracts.answers import LogReceipt, Page
from timeline_contracts.connectors.previews import LogPreview
from timeline_contracts.connectors.sources import Source, SourceDefinition, SourceRequest, SourceTest


def _path(source_id: str) -> str:
    return f"sources/{segment(source_id)}"


class SourceCalls(Calls):
    async def sources(self) -> list[Source]:
        return (await self._get(Page[Source], "sources")).items

    async def source(self, source_id: str) -> Source:
        return await self._get(Source, _path(source_id))

    async def add_source(self, request: SourceRequest) -> Source:
        return await self._post(Source, "sources", request.model_dump_json().encode(), repeatable=False)

    async def change_source(self, source: Source, /, **changes: Any) -> Source:
        """Change fields such as `enabled` or `secret`. Refused with 412 if someone else has changed it meanwhile."""
        fields = {name: getattr(source, name) for name in SourceDefinition.model_fields}
        body = SourceRequest(**fields | changes).model_dump_json().encode()
        return await self._send(Source, "PUT", _path(source.id), body, repeatable=False, etag=source.etag)

    async def remove_source(self, source_id: str) -> None:
        await self._transport.fetch("DELETE", _path(source_id), repeatable=False)

    async def test_source(self, source_id: str) -> SourceTest:
        """Read the first few events as they would be stored, and store nothing."""
        return await self._post(SourceTest, f"{_path(source_id)}/test", b"{}", repeatable=False)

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


class SyncSourceCalls(SyncCalls):
    sources = blocking(SourceCalls.sources)
    source = blocking(SourceCalls.source)
    add_source = blocking(SourceCalls.add_source)
    change_source = blocking(SourceCalls.change_source)
    remove_source = blocking(SourceCalls.remove_source)
    test_source = blocking(SourceCalls.test_source)
    preview_log = blocking(SourceCalls.preview_log)
    upload_log = blocking(SourceCalls.upload_log)
