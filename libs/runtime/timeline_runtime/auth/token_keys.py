"""The keys that bearer tokens are checked against: a configured one, or the issuer's JWKS."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from timeline_contracts.errors import Refusal
from timeline_runtime.auth.issuer import ask, discover, issuer_unavailable
from timeline_runtime.integrity.signing_keys import read_setting_file
from timeline_runtime.settings import Settings, StartupError
from timeline_runtime.telemetry.logs import log

_RSA = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"]
_ALGORITHMS = {
    rsa.RSAPublicKey: _RSA,
    ec.EllipticCurvePublicKey: ["ES256", "ES384", "ES512"],
    ed25519.Ed25519PublicKey: ["EdDSA"],
}
_JWKS_LIFETIME = 300  # A key that the issuer has withdrawn is still trusted for up to this many seconds.
_FETCH_SECONDS = 5  # A request whose key is not known yet waits for the fetch.


class TokenKey(NamedTuple):
    """A key with its algorithms, which follow from the key and never from the token."""

    key: Any
    algorithms: list[str]


def _public(key: Any) -> list[TokenKey]:
    return [TokenKey(key, algorithms) for kind, algorithms in _ALGORITHMS.items() if isinstance(key, kind)]


def _usable(published: list[Any]) -> list[jwt.PyJWK]:
    """Return those of the published keys that can be used.

    `PyJWKSet` would refuse a set without any, but such a set must still withdraw the keys that it leaves out.
    """
    keys = []
    for member in published:
        with suppress(jwt.PyJWTError):
            keys.append(jwt.PyJWK(dict(member)))
    return keys


class TokenKeys:
    """Finds the keys to check a token against.

    PyJWT's own client is not used, because it blocks a thread, and asks an issuer that is down again for every request.
    """

    def __init__(self, settings: Settings, clock: Callable[[], float] = time.monotonic) -> None:
        self._settings, self._clock = settings, clock
        self._configured: list[TokenKey] = []
        if settings.jwt_secret:
            self._configured.append(TokenKey(settings.jwt_secret.get_secret_value(), ["HS256"]))
        if settings.jwt_key_file:
            pem = read_setting_file(settings.jwt_key_file, "TIMELINE_JWT_KEY_FILE")
            try:
                self._configured.append(_public(load_pem_public_key(pem))[0])
            except (ValueError, IndexError):
                raise StartupError("TIMELINE_JWT_KEY_FILE: not an RSA, EC or Ed25519 public key in PEM.") from None
        if (self._configured or settings.jwks_url) and not settings.jwt_issuer:
            raise StartupError("TIMELINE_JWT_ISSUER must be set: every token's issuer is checked.")
        self._uses_jwks = bool(settings.jwks_url or (settings.jwt_issuer and not self._configured))
        self._published: list[tuple[str | None, TokenKey]] = []
        self._asked = self._fetched = -math.inf
        self._fetching = asyncio.Lock()

    async def candidates(self, key_id: str | None) -> list[TokenKey]:
        """Return the keys that may have signed a token with this `kid`."""
        if not self._uses_jwks:
            return self._configured
        stale = self._clock() - self._fetched > _JWKS_LIFETIME
        if not self._with_id(key_id) or (stale and not self._fetching.locked()):
            await self._refresh()
        found = self._with_id(key_id) + self._configured
        if not found and self._fetched < self._asked:
            raise issuer_unavailable("The issuer's keys cannot be fetched to check this token.")
        return found

    def _with_id(self, key_id: str | None) -> list[TokenKey]:
        return [key for published_id, key in self._published if key_id in (None, published_id)]

    async def _refresh(self) -> None:
        """Fetch the issuer's keys. While it is down, the keys that were last fetched stay in use."""
        async with self._fetching:
            if self._clock() - self._asked < self._settings.jwks_refresh_seconds:
                return
            try:
                keys = _usable((await self._fetch())["keys"])
            except (Refusal, ValueError, LookupError, TypeError) as error:
                why = error.detail if isinstance(error, Refusal) else type(error).__name__
                log.warning("jwks_unavailable", error=why)
                self._asked = self._clock()
                return
            signing = (jwk for jwk in keys if jwk.public_key_use in (None, "sig"))
            self._published = [(jwk.key_id, key) for jwk in signing for key in _public(jwk.key)]
            self._asked = self._fetched = self._clock()

    async def _fetch(self) -> dict[str, Any]:
        settings, how = self._settings, {"allow_redirects": True, "raise_for_status": True}
        address = settings.jwks_url or (await discover(settings.jwt_issuer or "", _FETCH_SECONDS, **how))["jwks_uri"]
        _, key_set = await ask("GET", address, _FETCH_SECONDS, **how)
        return key_set
