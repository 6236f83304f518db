"""Requests to the issuer of tokens, which is also the identity provider at which people sign in."""

from typing import Any

import aiohttp
import msgspec

from timeline_contracts.errors import Refusal


def issuer_unavailable(detail: str) -> Refusal:
    return Refusal(503, "issuer_unavailable", detail)


async def ask(method: str, address: str, seconds: float, **request: Any) -> tuple[int, dict[str, Any]]:
    """Return the status of the issuer's answer, and its JSON object or else an empty one.

    A redirect is followed only with `allow_redirects`, because most requests carry a credential.
    """
    timeout = aiohttp.ClientTimeout(total=seconds)
    request.setdefault("allow_redirects", False)
    try:
        async with aiohttp.request(method, address, timeout=timeout, **request) as response:
            status, body = response.status, await response.read()
    except (aiohttp.ClientError, TimeoutError) as error:
        raise issuer_unavailable(f"The identity provider does not answer ({type(error).__name__}).") from None
    try:
        return status, msgspec.json.decode(body, type=dict[str, Any])
    except msgspec.DecodeError:
        return status, {}


async def discover(issuer: str, seconds: float, **request: Any) -> dict[str, Any]:
    """Fetch the issuer's OpenID Connect discovery document. The caller checks the fields that it needs."""
    _, document = await ask("GET", f"{issuer.rstrip('/')}/.well-known/openid-configuration", seconds, **request)
    return document
