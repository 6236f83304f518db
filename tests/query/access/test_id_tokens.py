"""The checks of an ID token's claims, and the requests of the code flow, held to those of Authlib."""

import time

import jwt
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server
from authlib.oauth2.auth import ClientAuth
from authlib.oidc.core import CodeIDToken
from authlib.oidc.core.util import create_half_hash
from yarl import URL

from timeline_contracts.errors import Refusal
from timeline_query.access.provider import Attempt, Provider, check_id_claims
from timeline_runtime.settings import Settings

ABSENT = object()


def passes(check, *arguments, errors, **options):
    try:
        check(*arguments, **options)
    except errors:
        return False
    return True


@pytest.mark.parametrize("algorithm", ["RS256", "ES384", "PS512", "EdDSA"])
def test_an_id_token_is_refused_exactly_when_authlib_refuses_it(algorithm):
    now = int(time.time())
    sound = {"iss": "issuer", "sub": "ann", "aud": "us", "exp": now + 600, "iat": now, "nonce": "n"}
    times = [now, now + 0.5, now + 600, str(now), True, None, float("nan"), ABSENT]
    tried = {
        "sub": [1, None, ABSENT],
        "exp": [now + 600.5, str(now + 600), float("inf")],
        "iat": times,
        "nbf": times,
        "auth_time": [now, "today", None],
        "amr": [["pwd"], "pwd", None],
        "nonce": ["another", "", None, ["n"], ABSENT],
        "aud": [["us"], ["us", "them"]],
        "azp": ["us", "them", ""],
        "at_hash": [create_half_hash(token, algorithm).decode() for token in ("access", "another")] + ["", 1],
    }
    changes = [{name: value} for name, values in tried.items() for value in values]
    changes += [{"aud": ["us", "them"], "azp": party} for party in tried["azp"]]
    verdicts = set()
    for change in changes:
        claims = {name: value for name, value in (sound | change).items() if value is not ABSENT}
        theirs = CodeIDToken(
            claims, {"alg": algorithm}, params={"nonce": "n", "client_id": "us", "access_token": "access"}
        )
        verdict = passes(check_id_claims, claims, algorithm, "us", "n", "access", errors=jwt.InvalidTokenError)
        assert verdict == passes(theirs.validate, leeway=30, errors=Exception), change
        verdicts.add(verdict)
    assert verdicts == {True, False}


@pytest.mark.parametrize("method", ["none", "client_secret_basic", "client_secret_post"])
async def test_the_client_authenticates_as_the_provider_asks_and_keeps_the_query_of_its_page(method):
    secret, asked = None if method == "none" else "a sécret: 100%", []

    async def discovery(_):
        endpoints = {"authorization_endpoint": f"{issuer}page?policy=staff", "token_endpoint": f"{issuer}token"}
        return web.json_response({"issuer": issuer, "token_endpoint_auth_methods_supported": [method], **endpoints})

    async def token(request):
        asked.append((request.headers.get("Authorization"), dict(await request.post())))
        return web.json_response({"error": "invalid_grant"}, status=400)

    app = web.Application()
    app.add_routes([web.get("/.well-known/openid-configuration", discovery), web.post("/token", token)])
    async with Server(app, host="127.0.0.1") as server:
        issuer, attempt = str(server.make_url("/")), Attempt.begin("/console/")
        unused = {"database_url": "postgresql://unused", "nats_url": "unused", "signing_key_file": "unused"}
        given = {"jwt_issuer": issuer, "oidc_client_id": "urn:us", "oidc_client_secret": secret}
        provider = Provider(Settings(**unused, **given, public_url="https://audit.example.com"))
        page = URL(await provider.address_for(attempt))
        with pytest.raises(Refusal, match="invalid_grant"):
            await provider.person_for(attempt, "a code")
    assert (page.query["policy"], page.query["state"], page.query["nonce"]) == ("staff", attempt.state, attempt.nonce)
    _, headers, body = ClientAuth("urn:us", secret, method).prepare("POST", issuer, {}, "")
    form = {"grant_type": "authorization_code", "code": "a code", "code_verifier": attempt.verifier}
    form |= {"redirect_uri": "https://audit.example.com/auth/callback", **URL(f"?{body}").query}
    assert asked == [(headers.get("Authorization"), form)]
