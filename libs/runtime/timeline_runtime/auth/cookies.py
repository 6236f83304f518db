"""The console's cookies, and the guard that keeps other sites' pages from making use of them."""

from typing import Literal

from aiohttp import web

from timeline_contracts.errors import Refusal
from timeline_runtime.settings import Settings

SESSION = "timeline_session"


def _is_secure(settings: Settings) -> bool:
    return (settings.public_url or "").startswith("https:")


def _full_name(settings: Settings, name: str) -> str:
    """Return the cookie's name. Over HTTPS it has a prefix that lets no other host of the domain set it."""
    return f"__Host-{name}" if _is_secure(settings) else name


def read_cookie(request: web.Request, settings: Settings, name: str) -> str | None:
    value = request.cookies.get(_full_name(settings, name))
    return value if value and value.isascii() else None


def set_cookie(
    response: web.StreamResponse,
    settings: Settings,
    name: str,
    value: str,
    seconds: int,
    same_site: Literal["Strict", "Lax"] = "Strict",
) -> None:
    """Set a cookie that no script can read, or with 0 seconds delete it."""
    secure = _is_secure(settings) or None
    response.set_cookie(
        _full_name(settings, name), value, max_age=seconds, httponly=True, secure=secure, samesite=same_site
    )


def refuse_cross_site(request: web.Request, settings: Settings) -> None:
    """Raise 403 if a request with a cookie came from another origin, or would change something and does not say.

    `SameSite` is not enough, because it trusts every other port and subdomain.
    """
    origin, site = request.headers.get("Origin"), request.headers.get("Sec-Fetch-Site")
    is_foreign = origin not in (None, settings.public_url) or site in ("cross-site", "same-site")
    if is_foreign or (request.method != "GET" and origin is None and site != "same-origin"):
        detail = f"A session works only from the pages of {settings.public_url} (TIMELINE_PUBLIC_URL)."
        raise Refusal(403, "cross_site_request", detail)
