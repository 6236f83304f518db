"""The middleware for aiohttp."""

import asyncio
from contextlib import suppress

from aiohttp import AsyncIterablePayload, web
from aiohttp.typedefs import Handler

from timeline_client import correlation, requests
from timeline_client.auditor import Auditor
from timeline_client.requests import AuditedRequest


class _Request(AuditedRequest):
    def refresh(self) -> None:
        native: web.Request = self.native
        self.state, self.path_params = native, dict(native.match_info)
        self.query, self.address = native.rel_url.raw_query_string, native.remote
        resource = native.match_info.route.resource
        self.route = resource.canonical if resource else None


def setup_auditing(app: web.Application, auditor: Auditor) -> None:
    """Add the middleware outside all others, so that it sees what they turn away, and flush at shutdown."""

    @web.middleware
    async def middleware(request: web.Request, handler: Handler) -> web.StreamResponse:
        return await _audit(auditor, request, handler)

    async def flush(_: web.Application) -> None:
        await auditor.flush()

    app.middlewares.insert(0, middleware)
    app.on_cleanup.append(flush)


async def _audit(auditor: Auditor, native: web.Request, handler: Handler) -> web.StreamResponse:
    request, status = _Request(native, method=native.method, headers=native.headers), None
    request.correlation_id = correlation.from_headers(native.headers)
    auditor.begin(request)
    ours, theirs = requests.CURRENT.set(request), correlation.CURRENT.set(request.correlation_id)
    try:
        response = await handler(native)
        status = getattr(response, "status", 500)
        if isinstance(response, web.Response) and isinstance(response.body, AsyncIterablePayload):
            await _send_stream(auditor, request, response)
        return response
    except Exception as error:
        status = error.status if isinstance(error, web.HTTPException) else 500
        raise
    finally:
        await _keep_body(request)
        # After the response has been written.
        asyncio.get_running_loop().call_soon(auditor.finish, request, native.match_info.handler, status)
        requests.CURRENT.reset(ours)
        correlation.CURRENT.reset(theirs)


async def _send_stream(auditor: Auditor, request: AuditedRequest, response: web.Response) -> None:
    """Send a body that a generator makes. aiohttp would do that after the middleware, where no failure is seen."""
    handler = request.native.match_info.handler
    await _keep_body(request)
    waiting = auditor.await_stream(request, handler, response.status)
    try:
        await response.prepare(request.native)
        await response.write_eof()
    except Exception as error:
        auditor.fail_stream(request, handler, response.status, error)
        raise
    finally:
        waiting.cancel()


async def _keep_body(request: AuditedRequest) -> None:
    native: web.Request = request.native
    if native.body_exists and native.content.at_eof():  # The handler has read the body, so this waits for nothing.
        with suppress(Exception):
            request.body = await native.read()
