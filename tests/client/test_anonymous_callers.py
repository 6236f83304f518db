"""A request that is turned away, or whose process is killed just after the answer, still has its event."""

import signal
import subprocess
import sys

import httpx
import pytest
from fastapi import APIRouter, FastAPI, HTTPException, Response

from timeline_client import Auditor, Emitter, HttpSender, NullEmitter, RecordingEmitter, audited
from timeline_client.asgi import AuditMiddleware

NOWHERE = "http://127.0.0.1:1"


async def post(app, path):
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://app.example") as client:
        return await client.post(path)


async def test_a_service_as_the_docs_set_it_up_records_a_failed_login(stack, api, tmp_path):
    app, emitter = FastAPI(), Emitter(HttpSender(stack.url, {"acme": api.token}), tmp_path / "spool.db")
    app.add_middleware(AuditMiddleware, auditor=Auditor(emitter))

    @app.post("/login")
    @audited("auth", "login")
    async def login():
        raise HTTPException(401)

    async with emitter:
        await post(app, "/login")
        assert await emitter.aflush(30)
    assert [(event["action"], event["outcome"]) for event in (await api.get("feed"))["items"]] == [("login", "denied")]


@pytest.mark.parametrize("credentials", ["a-token", {"acme": "a", "globex": "b"}, str.upper])
def test_it_refuses_to_start_where_no_tenant_can_be_told(credentials, tmp_path):
    sender = HttpSender(NOWHERE, credentials)
    with Emitter(sender, tmp_path / "a.db") as emitter, pytest.raises(ValueError, match="failed logins"):
        Auditor(emitter)
    with Emitter(sender, tmp_path / "b.db", tenant="platform") as emitter:
        assert Auditor(emitter).emitter.default_tenant() == "platform"
    assert Auditor(NullEmitter()).emitter.default_tenant() is None


@pytest.mark.parametrize("prefix", ["", "/included", "/mounted", "/guarded"])
async def test_a_request_that_a_middleware_turns_away_before_routing_is_audited(prefix):
    emitter, app, mounted, guarded, router = (
        RecordingEmitter(tenant="acme"),
        FastAPI(),
        FastAPI(),
        FastAPI(),
        APIRouter(),
    )

    @audited("policy", "update")
    async def update(policy_id: str): ...

    async def turn_away(request, call_next):
        return Response(status_code=401)

    for routes in app, mounted, guarded, router:
        routes.post("/policies/{policy_id}")(update)
    app.include_router(router, prefix="/included")
    app.mount("/mounted", mounted)
    app.mount("/guarded", guarded)
    (guarded if prefix == "/guarded" else app).middleware("http")(turn_away)
    app.add_middleware(AuditMiddleware, auditor=Auditor(emitter))

    for path in "/policies/p-9", "/nothing":
        assert (await post(app, prefix + path)).status_code == 401
    assert [(event["outcome"], event["resource"]["id"]) for event in emitter.events] == [("denied", "p-9")]


@pytest.mark.parametrize("is_route_outermost", [True, False])
async def test_a_redirect_to_the_sign_in_page_is_no_success_but_the_handlers_own_is(is_route_outermost):
    emitter, app = RecordingEmitter(tenant="acme"), FastAPI()

    async def delete():
        return Response(status_code=303)

    @app.middleware("http")
    async def to_sign_in(request, call_next):
        return await call_next(request) if request.query_params else Response(status_code=302)

    marked = audited("policy", "delete")(delete)
    app.post("/delete")(marked if is_route_outermost else delete)
    app.add_middleware(AuditMiddleware, auditor=Auditor(emitter))
    await post(app, "/delete?session=1")
    assert emitter.events.pop()["outcome"] == "success"
    if is_route_outermost:
        await post(app, "/delete")
        assert emitter.events.pop()["outcome"] == "denied"


KILLED = f"""
import asyncio, os, signal, sys, httpx, fastapi
import timeline_client as sdk, timeline_client.asgi
emitter, app = sdk.Emitter(sdk.HttpSender("{NOWHERE}", "t"), sys.argv[1], tenant="acme"), fastapi.FastAPI()
emitter._writing.acquire()  # The spooling thread gets no turn.
app.add_middleware(sdk.asgi.AuditMiddleware, auditor=sdk.Auditor(emitter))
app.post("/refunds")(sdk.audited("billing", "refund")(lambda: None))
asyncio.run(httpx.AsyncClient(transport=httpx.ASGITransport(app)).post("http://app.example/refunds"))
os.kill(os.getpid(), signal.SIGKILL)
"""


async def test_an_event_outlives_a_kill_just_after_its_request(stack, api, tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path / "spool.db"]).returncode == -signal.SIGKILL
    async with Emitter(HttpSender(stack.url, api.token), tmp_path / "spool.db") as emitter:
        assert await emitter.aflush(30)
    assert await api.count(actions="refund") == 1
