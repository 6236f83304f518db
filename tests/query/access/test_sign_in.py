"""Signing in with OpenID Connect, step by step as a browser takes them, against oidc-provider-mock."""

import asyncio
import re
import subprocess
import sys

import aiohttp
import pytest
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from yarl import URL

from tests.support.access import admin_of, created, identity_provider, signing_in_at
from tests.support.dumps import dump
from tests.support.governance import erase
from tests.support.stack import eventually, run_cli, run_stack
from timeline_contracts.envelopes import Envelope, envelope_headers
from timeline_contracts.scopes import READ
from timeline_contracts.times import now

GATEWAY_KEY = "an-envelope-key-for-tests-and-nothing-else"
USERS = {
    "u-ann": {"email": "Ann@Example.com", "email_verified": True, "name": "Ann Example"},
    "u-eve": {"email": "ann@example.com", "email_verified": False},
    "other-audience": {"aud": ["another-client"]},
    "other-issuer": {"iss": "https://elsewhere.example"},
    "other-nonce": {"nonce": "another"},
}


@pytest.fixture
def provider(monkeypatch):
    with identity_provider(USERS, monkeypatch) as server:
        yield server


@pytest.fixture
async def stack(environment, provider):
    async with run_stack(environment, ["query", "retention"], **signing_in_at(provider)) as running:
        running.ctx.settings.public_url = running.url
        await created(admin_of(running, "acme"), "members", subject="ann@example.com", role="admin")
        yield running


class Browser:
    """Keeps cookies, and follows no redirect by itself."""

    def __init__(self, stack, url=None, cookies=()):
        self.url, self.cookies = url or stack.url, dict(cookies)

    async def send(self, method, address, headers=(), **request):
        headers = {"Cookie": "; ".join(map("=".join, self.cookies.items())), **dict(headers)}
        address = self.url + address if str(address).startswith("/") else address
        async with aiohttp.request(method, address, headers=headers, allow_redirects=False, **request) as response:
            await response.read()
        self.cookies |= {name: cookie.value for name, cookie in response.cookies.items()}
        self.cookies = {name: value for name, value in self.cookies.items() if value}
        return response

    async def way_back(self, subject, **query):
        """Go to the provider and sign in there. Gives the address to which it sends the browser back."""
        self.asked = URL((await self.send("GET", "/auth/login", params=query)).headers["Location"])
        async with aiohttp.request("POST", self.asked, data={"sub": subject}, allow_redirects=False) as response:
            return URL(response.headers["Location"])

    async def sign_in(self, subject, **query):
        return await self.send("GET", await self.way_back(subject, **query))

    async def status(self, method="GET", path="/api/v1/audit/members", **request):
        return (await self.send(method, path, **request)).status


async def test_a_session_works_on_every_replica_from_this_origin_only_until_it_is_ended(stack, provider, environment):
    ann = Browser(stack, cookies={"timeline_session": "tls_chosen.by-another"})
    answer = await ann.sign_in("u-ann", next="/console/#/events?search=a%20b")
    assert answer.headers["Location"] == f"{stack.url}/console/#/events?search=a%20b"
    cookie = answer.cookies["timeline_session"]
    assert (cookie["httponly"], cookie["samesite"], list(ann.cookies)) == (True, "Strict", ["timeline_session"])
    assert "chosen" not in cookie.value
    assert ann.asked.query["code_challenge"] == create_s256_code_challenge(provider.token_requests[0]["code_verifier"])
    assert cookie.value[4:36].encode() not in await dump(environment["TIMELINE_DATABASE_URL"])

    change = {"method": "PUT", "path": "/api/v1/audit/access-log", "json": {"enabled": False}}
    assert await ann.status(**change, headers={"Origin": stack.url}) == 200
    for foreign in ({}, {"Origin": provider.url}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        for request in (change, {"method": "POST", "path": "/auth/logout"}):
            assert await ann.status(**request, headers=foreign) == 403, foreign
    assert await ann.status(headers={"Sec-Fetch-Site": "cross-site"}) == 403
    assert await ann.status(params={"tenantId": "globex"}) == 403

    settings = signing_in_at(provider) | {"public_url": stack.url, "identity_envelope_key": GATEWAY_KEY}
    async with run_stack(environment, ["query"], **settings) as second:
        copy = Browser(stack, second.url, ann.cookies)
        assert await copy.status() == 200
        vouched = Envelope(subject="bo", tenant="acme", scopes=[READ], issued_at_utc=now(), expires_at_utc=now())
        through_gateway = await copy.send("GET", "/api/v1/audit/whoami", envelope_headers(vouched, GATEWAY_KEY))
        assert (await through_gateway.json())["subject"] == "bo", "a cookie that comes along does not count"
        assert await ann.status("POST", "/auth/logout", headers={"Origin": stack.url}) == 204
        assert ann.cookies == {}

        async def is_refused():
            return await copy.status() == 401

        await eventually(is_refused)

    for elsewhere in ("https://evil.example/console/", "//evil.example", "/console/../x", "/console/#\r\nA: b", "@a"):
        assert (await ann.sign_in("u-ann", next=elsewhere)).headers["Location"] == f"{stack.url}/console/"
    assert await stack.sql.fetchval("SELECT count(*) FROM timeline.sessions") == 1, "each ends the one before"

    await stack.sql.execute("UPDATE timeline.sessions SET expires_at = expires_at + '1 day'")
    assert await ann.status() == 401, "its seal no longer holds"
    await ann.sign_in("u-ann")
    assert (await erase(admin_of(stack, "globex"), "u-ann"))["elsewhere"] == {}
    assert (await erase(admin_of(stack, "acme"), "u-ann"))["elsewhere"] == {"people": 1, "sessions": 1}

    stack.ctx.settings.session_hours = 1e-9
    assert (await ann.sign_in("u-ann")).status == 302
    assert await ann.status() == 401, "it has expired"
    stack.ctx.settings.session_hours, stack.ctx.settings.public_url = 1, "https://audit.example.com"
    [cookie] = (await ann.send("GET", "/auth/login")).cookies.values()
    assert (cookie.key.startswith("__Host-"), cookie["secure"], cookie["path"]) == (True, True, "/")


async def test_a_sign_in_with_one_fault_is_refused(stack):
    async def assert_refused(browser, address, why):
        answer = await browser.send("GET", address)
        assert (answer.status, "timeline_session" in answer.cookies) == (401, False)
        assert re.search(why, (await answer.json())["detail"])

    browser = Browser(stack)
    for subject, why in {"other-audience": "Audience", "other-issuer": "issuer", "other-nonce": "nonce"}.items():
        await assert_refused(browser, await browser.way_back(subject), why)
    back = await browser.way_back("u-ann")
    await assert_refused(browser, back.update_query(state="another"), "did not begin in this browser")
    await assert_refused(Browser(stack), back, "did not begin in this browser")
    await assert_refused(browser, back.update_query(iss="https://elsewhere.example"), "another provider")
    denied = back.with_query(state=back.query["state"], error="<access_denied>")
    page = await browser.send("GET", denied, {"Accept": "text/html"})
    assert (page.status, "&lt;access_denied&gt;" in await page.text()) == (401, True)

    replaying = Browser(stack, cookies=browser.cookies)
    assert (await browser.send("GET", back.update_query(session_state="x"))).status == 302
    await assert_refused(browser, back, "did not begin in this browser")
    await assert_refused(replaying, back, "invalid_grant")

    eve = Browser(stack)
    await eve.sign_in("u-eve")
    signed_in = (await (await eve.send("GET", "/auth/session")).json())["person"]
    assert (signed_in["email"], signed_in["tenants"], await eve.status()) == (None, [], 403)


async def test_the_command_line_signs_in_through_the_browser_and_out_again(stack, tmp_path):
    ann, variables = Browser(stack), {"TIMELINE_URL": stack.url, "HOME": str(tmp_path)}
    await ann.sign_in("u-ann")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    login = await asyncio.create_subprocess_exec(sys.executable, "-m", "timeline_cli", "login", env=variables, **pipes)
    await login.stderr.readuntil(b"challenge=")
    asking = {"json": {"challenge": (await login.stderr.readline()).decode().strip()}, "headers": {"Origin": stack.url}}
    assert await Browser(stack).status("POST", "/auth/terminal", **asking) == 401
    code = (await (await ann.send("POST", "/auth/terminal", **asking)).json())["code"]
    said, _ = await login.communicate(f"{code}\n".encode())
    assert re.fullmatch(r"Signed in as Ann@Example.com until .*: admin of acme.\n", said.decode())

    [saved] = (path for path in tmp_path.rglob("logins/*"))
    token = {"Authorization": f"Bearer {saved.read_text()}"}
    assert saved.stat().st_mode & 0o077 == 0
    assert await Browser(stack).status(headers={"Authorization": f"Bearer tls_guess.{code}"}) == 401
    assert "ann@example.com" in (await run_cli("members", "list", environment=variables)).stdout
    assert (await run_cli("logout", environment=variables)).stdout == "Signed out.\n"
    assert (saved.exists(), await Browser(stack).status(headers=token), await ann.status()) == (False, 401, 200)
