"""The credentials that others sign: the issuer's tokens, and a gateway's identity envelopes."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import jwt

from timeline_contracts import envelopes, jsontext
from timeline_contracts.names import TENANT, header_value
from timeline_contracts.scopes import ALL
from timeline_runtime.auth.caller import Caller, unauthenticated
from timeline_runtime.auth.claims import person_of, texts
from timeline_runtime.auth.token_keys import TokenKeys
from timeline_runtime.settings import Settings, StartupError

TOKEN_SKEW = 30  # Seconds by which the issuer's clock may differ from ours.
_ENVELOPE_SKEW = 300  # The same for the clock of a gateway that signs envelopes.
# A signature costs more to check than an event to store, so a token is believed again for this long.
_RECHECK_SECONDS = 30
_REMEMBERED_TOKENS = 4096  # This bounds the memory. Beyond it all are forgotten, and checked again.


def bearer_token(headers: Mapping[str, str]) -> str | None:
    """Return the token of the `Authorization` header, if there is such a header."""
    if not (authorization := headers.get("Authorization")):
        return None
    scheme, _, token = authorization.partition(" ")
    if scheme.lower() != "bearer" or not token.isascii() or not token.strip():
        raise unauthenticated("The Authorization header is not `Bearer <token>`.")
    return token.strip()


async def verified_claims(token: str, keys: TokenKeys, issuer: str | None, audience: str) -> dict[str, Any]:
    """Return the claims of a JWT whose signature, issuer, audience and expiry hold. Raises `jwt.PyJWTError`."""
    header, required = jwt.get_unverified_header(token), ["exp", "iss", "aud"]
    for key, algorithms in await keys.candidates(header.get("kid")):
        with suppress(jwt.InvalidSignatureError, jwt.InvalidAlgorithmError, jwt.InvalidKeyError):
            return jwt.decode(
                token, key, algorithms, {"require": required}, issuer=issuer, audience=audience, leeway=TOKEN_SKEW
            )
    raise jwt.InvalidSignatureError("no trusted key has signed it")


class Authenticator:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.time) -> None:
        if not (settings.jwt_issuer or settings.identity_envelope_key):
            raise StartupError("Nobody could sign in: set TIMELINE_JWT_ISSUER or TIMELINE_IDENTITY_ENVELOPE_KEY.")
        self._settings, self._clock = settings, clock
        self._keys = TokenKeys(settings)
        self._remembered: dict[str, tuple[Caller, float]] = {}

    async def authenticate(self, headers: Mapping[str, str]) -> Caller:
        if token := bearer_token(headers):
            return await self._from_token(token)
        if envelope := headers.get(envelopes.HEADER):
            return self._from_envelope(envelope, headers.get(envelopes.SIGNATURE_HEADER, ""))
        raise unauthenticated("Send `Authorization: Bearer <token>`, or a signed identity envelope.")

    async def _from_token(self, token: str) -> Caller:
        caller, until = self._remembered.get(token, (None, 0))
        if caller and self._clock() < until:
            return caller
        try:
            claims = await verified_claims(token, self._keys, self._settings.jwt_issuer, self._settings.jwt_audience)
        except jwt.PyJWTError as error:
            raise unauthenticated(f"The token is refused: {error}.") from None
        caller = self._from_claims(claims)
        if len(self._remembered) >= _REMEMBERED_TOKENS:
            self._remembered.clear()
        self._remembered[token] = caller, min(caller.expires, self._clock() + _RECHECK_SECONDS)
        return caller

    def _from_claims(self, claims: dict[str, Any]) -> Caller:
        """Return the caller, with the scopes that the token has in `scope`, `scp` or `roles`.

        A token with none of Timeline's scopes is a person's, whose rights come from their roles in the tenant.
        """
        tenant = next((claims[name] for name in self._settings.tenant_claims if claims.get(name)), None)
        if isinstance(tenant, list) and len(tenant) == 1:
            tenant = tenant[0]
        subject, scopes = claims.get("sub") or claims.get("client_id"), claims.get("scope") or claims.get("scp")
        caller = self._caller(subject, tenant, scopes, int(claims["exp"]) + TOKEN_SKEW)
        if caller.scopes.intersection(ALL):
            return caller
        if as_roles := set(texts(claims, "roles")).intersection(ALL):
            return caller._replace(scopes=caller.scopes | as_roles)
        return caller._replace(person=person_of(claims, self._settings))

    def _from_envelope(self, text: str, signature: str) -> Caller:
        key = self._settings.identity_envelope_key
        if key is None:
            raise unauthenticated("Identity envelopes are off (TIMELINE_IDENTITY_ENVELOPE_KEY).")
        try:
            envelope = envelopes.open_envelope(text, signature, key.get_secret_value())
        except ValueError as error:
            raise unauthenticated(f"The identity envelope is refused: {error}.") from None
        expires = envelope.expires_at_utc.timestamp() + _ENVELOPE_SKEW
        if not envelope.issued_at_utc.timestamp() - _ENVELOPE_SKEW <= self._clock() <= expires:
            raise unauthenticated("The identity envelope has expired, or is not valid yet.")
        return self._caller(envelope.subject, envelope.tenant, envelope.scopes, expires)

    def _caller(self, subject: Any, tenant: Any, scopes: Any, expires: float) -> Caller:
        tenant = str(tenant) if type(tenant) is int else tenant
        if tenant is not None and not (isinstance(tenant, str) and TENANT.fullmatch(tenant)):
            raise unauthenticated(f"The credential's tenant does not match {TENANT.pattern}.")
        granted = " ".join(map(str, scopes)) if isinstance(scopes, list) else str(scopes or "")
        name = header_value(jsontext.well_formed(str(subject)), self._settings.max_field_bytes) if subject else None
        return Caller(name, tenant, frozenset(granted.split()), expires)
