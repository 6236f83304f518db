"""The identity provider, and the two steps of OpenID Connect's code flow with it."""

import base64
import hashlib
import math
import secrets
import time
from typing import Any, Self
from urllib.parse import urlencode, urlsplit

import jwt
import msgspec
from jwt.utils import base64url_encode

from timeline_contracts.errors import Refusal, quoted
from timeline_runtime.auth.authenticator import TOKEN_SKEW, verified_claims
from timeline_runtime.auth.claims import person_of
from timeline_runtime.auth.issuer import ask, discover, issuer_unavailable
from timeline_runtime.auth.token_keys import TokenKeys
from timeline_runtime.settings import Settings, StartupError
from timeline_store.access.sessions import Person

_METADATA_SECONDS = 300  # The discovery document is kept this long, so a changed endpoint needs no restart.
_ANSWER_SECONDS = 10  # A person waits in a browser for each request to the provider.


class Attempt(msgspec.Struct):
    """One sign-in that has begun. It lives in a cookie, which ties it to the browser that began it."""

    state: str
    nonce: str
    verifier: str
    next: str

    @classmethod
    def begin(cls, next: str) -> Self:
        return cls(secrets.token_hex(16), secrets.token_hex(16), secrets.token_hex(32), next)


class _Metadata(msgspec.Struct):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    userinfo_endpoint: str | None = None
    token_endpoint_auth_methods_supported: tuple[str, ...] = ("client_secret_basic",)


def failed(detail: str) -> Refusal:
    return Refusal(401, "sign_in_failed", detail)


class Provider:
    """Signs people in at TIMELINE_JWT_ISSUER, as the client TIMELINE_OIDC_CLIENT_ID."""

    def __init__(self, settings: Settings) -> None:
        if settings.oidc_client_id and not (settings.jwt_issuer or "").startswith(("https://", "http://")):
            raise StartupError("TIMELINE_OIDC_CLIENT_ID needs TIMELINE_JWT_ISSUER, the provider's address.")
        self._settings = settings
        # An ID token is the provider's own: no key or secret from the settings may stand in for its published keys.
        self._keys = TokenKeys(settings.model_copy(update={"jwt_secret": None, "jwt_key_file": None}))
        self._metadata: tuple[float, _Metadata] | None = None

    @property
    def _redirect_uri(self) -> str:
        return f"{self._settings.public_url}/auth/callback"

    async def address_for(self, attempt: Attempt) -> str:
        """Return the provider's page to which the browser goes."""
        page = urlsplit((await self._discover()).authorization_endpoint)
        query = {
            "response_type": "code",
            "client_id": self._settings.oidc_client_id,
            "redirect_uri": self._redirect_uri,
            "scope": " ".join(dict.fromkeys(["openid", *self._settings.oidc_scopes])),
            "state": attempt.state,
            "nonce": attempt.nonce,
            "code_challenge": base64url_encode(hashlib.sha256(attempt.verifier.encode()).digest()),
            "code_challenge_method": "S256",
        }
        return page._replace(query=f"{page.query}&{urlencode(query)}".lstrip("&")).geturl()

    async def person_for(self, attempt: Attempt, code: str) -> Person:
        """Exchange the code that the browser brought back, and return who has signed in. Raises `Refusal`."""
        metadata = await self._discover()
        tokens = await self._exchange(metadata, attempt, code)
        claims = await self._claims(tokens, attempt)
        if metadata.userinfo_endpoint:
            claims = await self._with_profile(claims, metadata.userinfo_endpoint, tokens)
        if (person := person_of(claims, self._settings)) is None:
            raise failed("The ID token names nobody.")
        return person

    async def _discover(self) -> _Metadata:
        if self._metadata and time.monotonic() < self._metadata[0]:
            return self._metadata[1]
        if not (self._settings.oidc_client_id and self._settings.public_url):
            detail = "Signing in needs TIMELINE_OIDC_CLIENT_ID and TIMELINE_PUBLIC_URL. Use a token instead."
            raise Refusal(404, "sign_in_off", detail)
        issuer = self._settings.jwt_issuer or ""
        try:
            metadata = msgspec.convert(await discover(issuer, _ANSWER_SECONDS), _Metadata)
        except msgspec.ValidationError as error:
            raise issuer_unavailable(f"The provider's discovery document is wrong: {error}.") from None
        if metadata.issuer != issuer:
            detail = f"The provider calls itself {quoted(metadata.issuer)}, and TIMELINE_JWT_ISSUER must say the same."
            raise issuer_unavailable(detail)
        self._metadata = time.monotonic() + _METADATA_SECONDS, metadata
        return metadata

    async def _exchange(self, metadata: _Metadata, attempt: Attempt, code: str) -> dict[str, Any]:
        client_id, secret = self._settings.oidc_client_id, self._settings.oidc_client_secret
        form: dict[str, str | None] = {"grant_type": "authorization_code", "code": code}
        form |= {"redirect_uri": self._redirect_uri, "code_verifier": attempt.verifier}
        headers = {}
        if secret is None:
            form["client_id"] = client_id
        elif "client_secret_basic" in metadata.token_endpoint_auth_methods_supported:
            pair = f"{client_id}:{secret.get_secret_value()}".encode("latin-1")
            headers["Authorization"] = f"Basic {base64.b64encode(pair).decode()}"
        else:
            form |= {"client_id": client_id, "client_secret": secret.get_secret_value()}
        status, tokens = await ask("POST", metadata.token_endpoint, _ANSWER_SECONDS, headers=headers, data=form)
        if status != 200 or not isinstance(tokens.get("id_token"), str):
            raise failed(f"The provider gave no ID token for the code: {quoted(tokens.get('error', status))}.")
        return tokens

    async def _claims(self, tokens: dict[str, Any], attempt: Attempt) -> dict[str, Any]:
        id_token, client_id = tokens["id_token"], self._settings.oidc_client_id or ""
        try:
            claims = await verified_claims(id_token, self._keys, self._settings.jwt_issuer, client_id)
            algorithm = jwt.get_unverified_header(id_token)["alg"]
            check_id_claims(claims, algorithm, client_id, attempt.nonce, tokens.get("access_token"))
        except jwt.PyJWTError as error:
            raise failed(f"The ID token is refused: {error}.") from None
        return claims

    async def _with_profile(self, claims: dict[str, Any], address: str, tokens: dict[str, Any]) -> dict[str, Any]:
        """Add the claims that some providers give only at their userinfo endpoint.

        A claim that an email address is verified is kept only together with the address that it came with.
        """
        headers = {"Authorization": f"Bearer {tokens.get('access_token')}"}
        status, profile = await ask("GET", address, _ANSWER_SECONDS, headers=headers)
        if status != 200 or profile.get("sub") != claims["sub"]:
            return claims
        if claims.get("email", profile.get("email")) != profile.get("email"):
            profile.pop("email_verified", None)
        if "email" not in claims:
            claims = {name: value for name, value in claims.items() if name not in ("email_verified", "xms_edov")}
        return profile | claims


def check_id_claims(claims: dict[str, Any], algorithm: str, client_id: str, nonce: str, access_token: Any) -> None:
    """Check what OpenID Connect asks of an ID token beyond `verified_claims`. Raises `jwt.InvalidTokenError`."""
    latest, at_hash = int(time.time()) + TOKEN_SKEW, claims.get("at_hash")
    is_ours_alone = claims["aud"] in (client_id, [client_id])
    holds = {
        "sub": isinstance(claims.get("sub"), str),
        "exp": _is_time(claims["exp"]),
        "iat": _is_time(claims.get("iat")) and claims["iat"] <= latest,
        "nbf": "nbf" not in claims or (_is_time(claims["nbf"]) and claims["nbf"] <= latest),
        "auth_time": isinstance(claims.get("auth_time") or 0, int | float),
        "amr": isinstance(claims.get("amr") or [], list),
        "nonce": claims.get("nonce") == nonce,
        # A token for several audiences must name this client as the party to which it was issued.
        "azp": claims["azp"] == client_id if claims.get("azp") else is_ours_alone,
        "at_hash": not (at_hash and access_token) or at_hash == _half_hash(str(access_token), algorithm),
    }
    if wrong := [name for name, is_right in holds.items() if not is_right]:
        raise jwt.InvalidTokenError(f"its claim {wrong[0]} is missing or wrong")


def _is_time(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _half_hash(access_token: str, algorithm: str) -> str:
    """Return the `at_hash` of an access token: the first half of its hash, by the hash that the ID token uses."""
    digest = hashlib.new("sha512" if algorithm == "EdDSA" else f"sha{algorithm[2:]}", access_token.encode()).digest()
    return base64url_encode(digest[: len(digest) // 2]).decode()
