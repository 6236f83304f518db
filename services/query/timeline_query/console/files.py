"""Serving the console's pages and files. They hold no data, so anyone may have them."""

import json
from functools import cache
from hashlib import sha256
from pathlib import Path

from aiohttp import web

from timeline_contracts.errors import Refusal
from timeline_contracts.scopes import ANONYMOUS
from timeline_query.console.kinds import describe_kinds
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.settings import Settings

routes = Routes()

_STATIC = Path(__file__).with_name("static")
_MEDIA = {
    ".json": "application/json",
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
}
# With Trusted Types and no policy, the browser itself refuses to turn a string into markup.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_FILES = {
    path.relative_to(_STATIC).as_posix(): path.read_bytes() for path in _STATIC.rglob("*") if path.suffix in _MEDIA
}


@cache
def _content(name: str) -> bytes:
    """Return a file of the console. One is made from the models, at the first request so that the start stays quick."""
    if name == "app/kinds.json":
        return json.dumps(describe_kinds()).encode()
    if name not in _FILES:
        raise Refusal(404, "file_not_found", "The console has no such file.")
    return _FILES[name]


def _file(call: Call, name: str, framed_by: str = "") -> web.Response:
    body = _content(name)
    tag = f'"{sha256(body).hexdigest()}"'
    headers = {
        "Content-Security-Policy": f"{_POLICY}; frame-ancestors {framed_by or repr('none')}",
        "Referrer-Policy": "no-referrer",
        "Cache-Control": "no-cache",
        "ETag": tag,
    }
    if tag in call.request.headers.get("If-None-Match", ""):
        return web.Response(status=304, headers=headers)
    return web.Response(body=body, content_type=_MEDIA[Path(name).suffix], charset="utf-8", headers=headers)


@routes.add("GET", "/", ANONYMOUS, {302: None})
@routes.add("GET", "/console", ANONYMOUS, {302: None})
async def lead_to_console(call: Call) -> web.Response:
    """Leads to the web console."""
    return web.Response(status=302, headers={"Location": "console/"})  # Relative, for a gateway that adds a prefix.


@routes.add("GET", "/console/", ANONYMOUS, {200: "text/html", 304: None})
async def console(call: Call) -> web.Response:
    """The web console."""
    return _file(call, "index.html")


@routes.add("GET", "/console/embed", ANONYMOUS, {200: "text/html", 304: None})
async def embed(call: Call, settings: Settings) -> web.Response:
    """The read-only events view, which the origins in `TIMELINE_EMBED_ORIGINS` may frame."""
    return _file(call, "embed.html", " ".join(settings.embed_origins))


@routes.add("GET", "/console/{folder}/{file}", ANONYMOUS, {200: "*/*", 304: None})
async def asset(call: Call, folder: str, file: str) -> web.Response:
    """A script, style sheet or image of the console."""
    return _file(call, f"{folder}/{file}")
