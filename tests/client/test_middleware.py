"""The same requests to a FastAPI application and to an aiohttp one give the same events."""

import asyncio
import json
import threading
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import httpx
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from fastapi import BackgroundTasks, Depends, FastAPI, HTTPException, Request
from fastapi.responses import StreamingResponse

from timeline_client import Auditor, Emitter, HttpSender, RecordingEmitter, audited, correlation_id, current_request
from timeline_client.aiohttp import setup_auditing
from timeline_client.asgi import AuditMiddleware

ANN = {"sub": "u-17", "stellaops:tenant": "acme", "tenant": "other", "name": "Ann Example", "email": "ann@example.com"}
CALLERS = {
    "ann": ANN,
    "relay": {"client_id": "portal", "tenant": "acme"},
    "exchanged": ANN | {"act": {"sub": "portal"}},
}


def update(body, state):
    if body == b'{"crash":true}':
        raise RuntimeError("the handler's own fault")
    state["limit"] = 2
    current_request().after = state
    return {"size": len(body), "correlation": correlation_id()}


def asgi_client(app):
    return httpx.AsyncClient(transport=httpx.ASGITransport(app, raise_app_exceptions=False), base_url="http://app")


@asynccontextmanager
async def with_fastapi(auditor, decorator, state):
    def signed_in(request: Request):
        if "x-user" not in request.headers:
            raise HTTPException(401)
        request.state.claims = CALLERS[request.headers["x-user"]]

    app = FastAPI()
    app.add_middleware(AuditMiddleware, auditor=auditor)

    @app.put("/policies/{policy_id}", dependencies=[Depends(signed_in)])
    @decorator
    async def put(policy_id: str, request: Request):
        return update(await request.body(), state)

    async with asgi_client(app) as client:
        yield client


@asynccontextmanager
async def with_aiohttp(auditor, decorator, state):
    @web.middleware
    async def signed_in(request, handler):
        if "x-user" not in request.headers:
            raise web.HTTPUnauthorized
        request["claims"] = CALLERS[request.headers["x-user"]]
        return await handler(request)

    @decorator
    async def put(request):
        return web.json_response(update(await request.read(), state))

    app = web.Application(middlewares=[signed_in])
    app.router.add_put("/policies/{policy_id}", put)
    setup_auditing(app, auditor)
    async with TestServer(app) as server, httpx.AsyncClient(base_url=str(server.make_url("")), verify=False) as client:
        yield client


pytestmark = pytest.mark.filterwarnings("ignore:It is recommended to use web.RequestKey")


@pytest.fixture(params=[with_fastapi, with_aiohttp])
def put(request):
    """One request to a new application. Gives the response and the events."""

    async def put(path="/policies/p-9", *, user="ann", headers=(), auditing=(), state=None, send=(), **options):
        emitter = RecordingEmitter(tenant="platform", redact=["iban"])
        auditor = Auditor(emitter, **{"before_seconds": 30, "resource_name_seconds": 30} | dict(auditing))
        decorator = audited("policy", "update", resource_type="policy", **options)
        async with request.param(auditor, decorator, state or {}) as client:
            headers = {"user-agent": "browser"} | ({"x-user": user} if user else {}) | dict(headers)
            response = await client.put(path, headers=headers, **dict(send))
            await auditor.flush()
        assert (emitter.stats.dropped, emitter.refusals) == (0, [])
        return response, *emitter.events

    return put


async def test_an_event_holds_the_caller_the_resource_and_the_redacted_change(put):
    state = {"limit": 1, "secret": "hush", "pin": "hush"}

    async def name(request):
        return f"Gate {request.resource_id}"

    response, event = await put(
        "/policies/p-9?tenant=evil&access_token=hush",
        headers={"X-Correlation-Id": "c-1", "X-Tenant": "evil"},
        send={"json": {"tenantId": "evil", "IBAN": "hush", "pin": "hush"}},
        state=state,
        before=lambda request: state,
        resource_name=name,
        redact=["pin"],
    )
    assert (response.json()["correlation"], "x-correlation-id" in response.headers) == ("c-1", False)
    hidden = {"secret": "[REDACTED]", "pin": "[REDACTED]"}
    assert {key: value for key, value in event.items() if key not in ("id", "timestamp")} == {
        "tenantId": "acme",
        "module": "policy",
        "action": "update",
        "severity": "info",
        "outcome": "success",
        "correlationId": "c-1",
        "actor": {"id": "u-17", "name": ANN["name"], "email": ANN["email"]}
        | {"ipAddress": "127.0.0.1", "userAgent": "browser"},
        "resource": {"type": "policy", "id": "p-9", "name": "Gate p-9"},
        "diff": {"before": {"limit": 1} | hidden, "after": {"limit": 2} | hidden},
        "details": {
            "http": {
                "method": "PUT",
                "route": "/policies/{policy_id}",
                "pathParams": {"policy_id": "p-9"},
                "query": {"tenant": "evil", "access_token": "[REDACTED]"},
                "status": 200,
                "body": {"tenantId": "evil", "IBAN": "[REDACTED]", "pin": "[REDACTED]"},
            }
        },
    }


async def test_requests_that_are_turned_away_or_crash_are_audited_and_others_are_not(put):
    response, event = await put(user=None, headers={"traceparent": f"00-{'ab' * 16}-{'cd' * 8}-01"})
    assert (response.status_code, event["outcome"], event["tenantId"]) == (401, "denied", "platform")
    assert (event["resource"]["id"], event["correlationId"]) == ("p-9", "ab" * 16)
    response, event = await put(send={"content": b'{"crash":true}'})
    assert (response.status_code, event["details"]["http"]["status"], event["severity"]) == (500, 500, "error")
    [response] = await put("/elsewhere")
    assert response.status_code == 404


async def test_on_behalf_of_names_the_person_and_keeps_the_service(put):
    person = {"sub": "u-17", "tenant": "other"}
    for arguments in ({"user": "relay", "auditing": {"on_behalf_of": lambda _: person}}, {"user": "exchanged"}):
        _, event = await put(**arguments)
        assert (event["actor"]["id"], event["tenantId"]) == ("u-17", "acme")
        assert event["details"]["onBehalfOf"] == {"delegate": "portal"}


async def test_only_a_whole_body_with_keys_and_within_the_cap_is_kept(put):
    form = {"content-type": "application/x-www-form-urlencoded"}
    fits = json.dumps({"a": "x" * (65536 - 9)}).encode()
    for body, kept, why in [
        (fits, json.loads(fits), None),
        (fits + b" ", None, "over 65536 bytes"),
        (b"user=ann&password=hush", {"user": "ann", "password": "[REDACTED]"}, None),
        (b'{"password": "hush="', None, "neither a JSON object or array, nor a form"),
    ]:
        response, event = await put(headers=form, send={"content": body})
        assert response.json()["size"] == len(body)
        assert (event["details"]["http"].get("body"), event["details"].get("omitted", {}).get("body")) == (kept, why)
    _, event = await put(send={"json": {"a": 1}}, capture_body=False)
    assert "body" not in event["details"]["http"]
    _, event = await put(send={"content": b"[" * 200 + b"]" * 200}, before=lambda _: "x" * 2**21)
    assert event["details"]["omitted"] == {"before": "over 65536 bytes"}


async def test_hooks_that_hang_or_fail_cost_neither_the_response_nor_the_event(put):
    async def failing(_):
        raise KeyError("hush")

    ended = threading.Event()
    budgets = {"before_seconds": 0.01, "resource_name_seconds": 0.01}
    response, event = await put(auditing=budgets, before=lambda _: ended.wait(), resource_name=lambda _: ended.wait())
    ended.set()
    assert response.status_code == 200
    assert event["details"]["omitted"] == dict.fromkeys(["before", "resourceName"], "timed out")
    response, event = await put(auditing={"claims": lambda _: {}["hush"]}, before=failing, resource_name=failing)
    assert response.status_code == 200
    assert event["details"]["omitted"] == dict.fromkeys(["before", "actor", "resourceName"], "failed with KeyError")


async def test_fastapi_with_a_blocking_handler_a_background_task_and_decorators_in_the_other_order():
    app, emitter, seen = FastAPI(), RecordingEmitter(tenant="acme"), []
    app.add_middleware(AuditMiddleware, auditor=Auditor(emitter, before_seconds=30))

    @app.middleware("http")
    async def inner(request, call_next):
        request.state.claims = ANN
        return await call_next(request)

    async def before(request):
        return {"was": request.resource_id}

    async def afterwards():
        while not emitter.events:
            await asyncio.sleep(0.01)
        seen.append(len(emitter.events))

    @app.post("/users/{user}/resets/{token}")
    @audited("users", "reset", resource_param="user", before=before)
    def reset(user: int, token: str, tasks: BackgroundTasks):
        tasks.add_task(afterwards)
        return user

    @audited("users", "confirm")
    @app.post("/confirmations/{token}")
    def confirm(token: str):
        current_request().details["by"] = "link"

    async with asgi_client(app) as client:
        assert (await client.post("/users/7/resets/hush")).json() == 7
        assert (await client.post("/users/seven/resets/hush")).status_code == 422
        await client.post("/confirmations/hush")
        assert (await client.get("/confirmations/hush")).status_code == 405
    first, second, third = emitter.events
    assert (first["actor"]["id"], first["diff"], seen) == ("u-17", {"before": {"was": "7"}}, [1])
    assert (second["outcome"], third["details"]["by"]) == ("failure", "link")
    assert "hush" not in json.dumps(emitter.events)


async def test_an_event_made_after_its_request_shows_things_as_they_were_and_keeps_its_place(stack, api, tmp_path):
    class Detached:
        def __str__(self):
            raise RuntimeError("the session has closed")

    app, claims, state = FastAPI(), {"sub": "u-17", "tenant": "acme"}, {"limits": [1]}
    emitter = Emitter(HttpSender(stack.url, {"acme": api.token}), tmp_path / "spool.db")
    app.add_middleware(AuditMiddleware, auditor=Auditor(emitter, claims=lambda _: claims))

    @app.put("/policies/{policy_id}")
    @audited("policy", "update")
    async def put(policy: dict):
        request = current_request()
        request.before, request.after, request.details["state"] = Detached(), state, state

    async with emitter, asgi_client(app) as client:
        for number in range(1, 6):
            await client.put("/policies/p-9", json={"password": "hush"})
            state["limits"][0], claims["sub"] = number + 1, f"u-{number + 17}"
            emitter.emit({"module": "policy", "action": "read"}, tenant="acme")
        assert await emitter.aflush(30)
    events = (await api.get("feed"))["items"]
    assert [event["action"] for event in events] == ["update", "read"] * 5
    for number, event in enumerate(events[::2], 1):
        assert event["diff"]["after"] == event["details"]["state"] == {"limits": [number]}
        assert (event["actor"]["id"], event["details"]["http"]["body"]) == (
            f"u-{number + 16}",
            {"password": "[REDACTED]"},
        )
        assert event["details"]["omitted"] == {"before": "failed with RuntimeError"}


async def test_a_function_called_after_the_response_says_that_it_is_not_audited(caplog):
    app, emitter = FastAPI(), RecordingEmitter(tenant="acme")
    app.add_middleware(AuditMiddleware, auditor=Auditor(emitter))

    @app.post("/purges")
    async def purge(tasks: BackgroundTasks):
        tasks.add_task(audited("policy", "purge")(lambda: None))

    async with asgi_client(app) as client:
        await client.post("/purges")
    assert (emitter.events, "policy.purge is not audited: it was called after the response" in caplog.text) == (
        [],
        True,
    )


async def test_a_handler_without_the_middleware_works_and_says_that_it_is_not_audited(caplog):
    handler = audited("policy", "update")(lambda: "answer")
    assert [handler(), handler()] == ["answer"] * 2
    assert caplog.messages == ["policy.update is not audited: it was called outside Timeline's middleware."]


@pytest.mark.parametrize("framework", ["fastapi", "fastapi with an inner middleware", "aiohttp"])
async def test_a_stream_that_raises_after_its_headers_is_a_failure(framework, monkeypatch):
    emitter = RecordingEmitter(tenant="acme")
    auditor = Auditor(emitter)

    async def rows(ending):
        yield b"a row"
        while ending == "late" and not emitter.events:
            await asyncio.sleep(0.01)
        if ending != "whole":
            raise KeyError("hush")

    if framework == "aiohttp":

        async def report(request):
            return web.Response(body=rows(request.match_info["ending"]))

        app = web.Application()
        app.router.add_get("/{ending}", audited("reports", "download")(report))
        setup_auditing(app, auditor)
    else:
        app = FastAPI()
        if framework != "fastapi":
            app.middleware("http")(lambda request, call_next: call_next(request))
        app.add_middleware(AuditMiddleware, auditor=auditor)
        app.get("/{ending}")(audited("reports", "download")(lambda ending: StreamingResponse(rows(ending))))

    async with AsyncExitStack() as running:
        if framework == "aiohttp":
            url = (await running.enter_async_context(TestServer(app))).make_url("")
            client = await running.enter_async_context(httpx.AsyncClient(base_url=str(url), verify=False))
        else:
            client = await running.enter_async_context(asgi_client(app))

        async def audit_of(ending):
            emitter.events.clear()
            with suppress(httpx.TransportError):
                await client.get(f"/{ending}")
            await auditor.flush()
            calls = [(event["outcome"], event["details"]["http"]) for event in emitter.events]
            return [(outcome, http["status"], http.get("stream")) for outcome, http in calls]

        failed = ("failure", 200, "failed with KeyError")
        monkeypatch.setattr("timeline_client.auditor.OPEN_STREAM_SECONDS", 600)
        assert await audit_of("whole") == [("success", 200, None)]
        assert await audit_of("early") == [failed]
        monkeypatch.setattr("timeline_client.auditor.OPEN_STREAM_SECONDS", 0)
        assert await audit_of("late") == [("success", 200, "open"), failed]
