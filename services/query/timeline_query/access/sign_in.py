"""Signing in to the console and the command line, and out again."""

import base64
import html
import re
from datetime import timedelta
from itertools import groupby

import msgspec
from aiohttp import web
from pydantic import ConfigDict, Field

from timeline_chain.keys import Keyring
from timeline_contracts.access import Identity, Membership, SessionState, SignedIn, challenge_of
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.scopes import ANONYMOUS, TO_ADMINISTER, TO_READ
from timeline_contracts.times import now
from timeline_contracts.wire import Wire
from timeline_query.access.provider import Attempt, Provider, failed
from timeline_query.access.rights import follow_groups
from timeline_runtime.auth import cookies
from timeline_runtime.auth.caller import unauthenticated
from timeline_runtime.auth.credentials import Credentials
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.settings import Settings
from timeline_runtime.telemetry.logs import log
from timeline_runtime.writing.writer import Writer
from timeline_store.access import sessions
from timeline_store.access.sessions import Session
from timeline_store.database import Database

_auth = Routes("/auth")
_api = Routes("/api/v1/audit", for_limited_callers=True)

_CONSOLE = "/console/"
_CONSOLE_LINK = re.compile(r"/console/(#[!-~]{0,2500})?")  # A longer one would not fit into a cookie.
_ATTEMPT_SECONDS = 600
_FAILURE_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Signing in failed · Timeline</title>
<link rel="stylesheet" href="/console/styles/base.css"><link rel="stylesheet" href="/console/styles/controls.css">
<link rel="stylesheet" href="/console/styles/shell.css">
<main class="sign-in"><div class="card"><h1>Signing in failed</h1><p>{detail}</p>
<a href="{link}">Back to Timeline</a></div></main>"""


class LoginQuery(Wire):
    next: str = _CONSOLE
    """The link of the console to open afterwards. Anything else opens its first page."""


class CallbackQuery(Wire):
    model_config = ConfigDict(extra="ignore")  # Providers add parameters of their own.

    state: str = ""
    code: str | None = None
    iss: str | None = None
    error: str | None = None


class TerminalRequest(Wire):
    challenge: str = Field(pattern=r"^[0-9a-f]{64}$")
    """The SHA-256 of a secret that only the terminal has."""


class TerminalCode(Wire):
    code: str


def _console_link(wanted: str) -> str:
    return wanted if _CONSOLE_LINK.fullmatch(wanted) and "\\" not in wanted and '"' not in wanted else _CONSOLE


def _attempt_cookie(state: str) -> str:
    """Each attempt has a cookie of its own, so that several tabs can sign in at once."""
    return f"timeline_sign_in_{challenge_of(state)[:8]}"


def _redirect(address: str) -> web.Response:
    return web.Response(status=302, headers={"Location": address, "Referrer-Policy": "no-referrer"})


def _failure(call: Call, refusal: Refusal, link: str) -> web.Response:
    """Tell a person in a browser why signing in failed, with the way back to their link. Others get the problem."""
    log.warning("sign_in_failed", detail=refusal.detail)
    if "text/html" not in call.request.headers.get("Accept", ""):
        raise refusal
    headers = {"Content-Security-Policy": "default-src 'none'; style-src 'self'; frame-ancestors 'none'"}
    page = _FAILURE_PAGE.format(detail=html.escape(refusal.detail), link=html.escape(_console_link(link)))
    return web.Response(status=refusal.status, text=page, content_type="text/html", headers=headers)


@_auth.add("GET", "/login", ANONYMOUS, {302: None})
async def login(call: Call, provider: Provider, settings: Settings, query: LoginQuery) -> web.Response:
    """Send the browser to the identity provider."""
    attempt = Attempt.begin(_console_link(query.next))
    try:
        response = _redirect(await provider.address_for(attempt))
    except Refusal as refusal:
        return _failure(call, refusal, attempt.next)
    value = base64.b64encode(msgspec.json.encode(attempt), b"-_").decode().rstrip("=")
    # The way back from the provider is a cross-site navigation, on which a strict cookie would not be sent.
    cookies.set_cookie(response, settings, _attempt_cookie(attempt.state), value, _ATTEMPT_SECONDS, "Lax")
    return response


def _attempt_of(call: Call, settings: Settings, state: str) -> Attempt | None:
    value = cookies.read_cookie(call.request, settings, _attempt_cookie(state)) or ""
    try:
        attempt = msgspec.json.decode(base64.urlsafe_b64decode(value + "=="), type=Attempt)
    except (ValueError, msgspec.DecodeError):
        return None
    return attempt if attempt.nonce and attempt.state == state else None


@_auth.add("GET", "/callback", ANONYMOUS, {302: None})
async def callback(
    call: Call,
    db: Database,
    writer: Writer,
    keyring: Keyring,
    provider: Provider,
    settings: Settings,
    query: CallbackQuery,
) -> web.Response:
    """Finish signing in, when the provider sends the browser back. The session is always a new one."""
    attempt = _attempt_of(call, settings, query.state)
    try:
        if attempt is None:
            raise failed(f"This sign-in did not begin in this browser at {settings.public_url}, or took too long.")
        if query.iss not in (None, settings.jwt_issuer):
            raise failed(f"The answer came from another provider, {quoted(query.iss)}.")
        if not query.code:
            raise failed(f"The provider did not sign you in: {quoted(query.error)}.")
        person = await provider.person_for(attempt, query.code)
        await follow_groups(db, writer, keyring, person)
        session = Session(person, now() + timedelta(hours=settings.session_hours))
        async with db.writing() as conn:
            if earlier := cookies.read_cookie(call.request, settings, cookies.SESSION):
                await sessions.end_session(conn, earlier)
            token = await sessions.open_browser_session(conn, keyring, session)
    except Refusal as refusal:
        return _failure(call, refusal, attempt.next if attempt else _CONSOLE)
    log.info("signed_in", subject=person.subject)
    response = _redirect(f"{settings.public_url}{_console_link(attempt.next)}")
    cookies.set_cookie(response, settings, _attempt_cookie(attempt.state), "", 0)
    cookies.set_cookie(response, settings, cookies.SESSION, token, int(settings.session_hours * 3600))
    return response


@_auth.add("POST", "/logout", ANONYMOUS, {204: None})
async def logout(call: Call, db: Database, credentials: Credentials, settings: Settings) -> web.Response:
    """End the session, on the server too. The person stays signed in at the provider."""
    response = web.Response(status=204)
    if token := credentials.session_token(call.request):
        if await credentials.session(call.request):
            async with db.writing() as conn:
                await sessions.end_session(conn, token)
            credentials.forget()
        cookies.set_cookie(response, settings, cookies.SESSION, "", 0)
    return response


@_auth.add("GET", "/session", ANONYMOUS, {200: SessionState})
async def session_state(call: Call, credentials: Credentials, settings: Settings) -> SessionState:
    """Whether people can sign in here, who has, and in which tenants they have a role."""
    state = SessionState(can_sign_in=bool(settings.oidc_client_id), contact=None, person=None)
    state.has_gateway = bool(settings.identity_envelope_key) or "Authorization" in call.request.headers
    if session := await credentials.session(call.request):
        person = session.person
        tenants = [
            Membership(tenant_id=tenant, roles=sorted({grant.role for grant in grants}))
            for tenant, grants in groupby(await credentials.grants(person), lambda grant: grant.tenant)
        ]
        state.contact = settings.access_contact
        state.person = SignedIn(
            subject=person.subject,
            name=person.name,
            email=person.email,
            groups=list(person.groups),
            expires_at=session.expires_at,
            tenants=tenants,
        )
    return state


@_auth.add("POST", "/terminal", ANONYMOUS, {201: TerminalCode})
async def sign_in_terminal(
    call: Call, db: Database, keyring: Keyring, credentials: Credentials, body: TerminalRequest
) -> TerminalCode:
    """Open a session for `timeline login`, which expires with the caller's own.

    The terminal's bearer token is `tls_`, its secret, a dot and this code.
    """
    if (session := await credentials.session(call.request)) is None or "Authorization" in call.request.headers:
        raise unauthenticated("Sign in to the console first.")
    async with db.writing() as conn:
        return TerminalCode(code=await sessions.open_session(conn, keyring, session, body.challenge))


async def delete_expired_sessions(db: Database) -> None:
    async with db.writing() as conn:
        await sessions.delete_expired(conn)


@_api.add("GET", "/whoami", TO_READ + TO_ADMINISTER, {200: Identity})
async def whoami(call: Call) -> Identity:
    """The subject, tenant and scopes that the service reads from the credential."""
    caller = call.caller
    return Identity(
        subject=caller.subject,
        tenant_id=call.tenant,
        scopes=sorted(caller.scopes),
        roles=sorted({grant.role for grant in caller.grants}),
        filter=caller.viewer_filter and caller.viewer_filter.model_dump(mode="json", exclude_none=True),
    )


routes = [*_auth, *_api]
