"""The route table served by aiohttp: authorise, check the arguments, call the handler, answer."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Iterable
from functools import cache, partial
from typing import Any

from aiohttp import web

from timeline_contracts.errors import Refusal
from timeline_contracts.scopes import TO_ADMINISTER, TO_APPEND, TO_OPERATE, TO_UPLOAD
from timeline_runtime.auth.caller import Caller
from timeline_runtime.auth.credentials import Credentials
from timeline_runtime.auth.gate import RestoreGate
from timeline_runtime.context import Context
from timeline_runtime.http.arguments import arguments
from timeline_runtime.http.budgets import Budgets
from timeline_runtime.http.cors import allow_origins
from timeline_runtime.http.exchange import ClientGone, Exchange
from timeline_runtime.http.requests import Call
from timeline_runtime.http.responses import json_response, problem_response
from timeline_runtime.http.routes import Handler, Route
from timeline_runtime.loops import Shutdown
from timeline_runtime.telemetry.logs import log
from timeline_runtime.telemetry.metrics import Metrics
from timeline_runtime.telemetry.tracing import Tracer
from timeline_search.tree import EVERYTHING

_CLIENT_GONE = 499  # Nobody receives this status. It is what proxies log for such a request, and it shows in metrics.
_NOBODY = Caller(None, None, frozenset(), 0)
_APPENDING = (TO_APPEND, TO_UPLOAD)
ANSWERING = web.AppKey("answering", set[asyncio.Task[Any] | None])
"""The tasks of the requests that have begun and have no answer yet."""
_AiohttpHandler = Callable[[web.Request], Awaitable[web.StreamResponse]]
_Authoriser = Callable[[Route, web.Request], Awaitable[Caller]]
_Answerer = Callable[[web.Request, Caller], Awaitable[web.StreamResponse]]


def make_app(
    ctx: Context, auth: Credentials, routes: Iterable[Route], service_parts: Iterable[object]
) -> web.Application:
    """Build the application. A handler that asks for a part which nobody offers fails here, not in a request."""
    parts = {type(part): part for part in (*ctx.parts(), auth, *service_parts)}
    budgets = Budgets(ctx.settings, ctx.meter)
    authorise = partial(_authorise, auth, RestoreGate(auth, ctx.restores))
    app = web.Application()
    app[ANSWERING] = set()
    app.on_response_prepare.append(_protect)
    if ctx.settings.allowed_origins:
        allow_origins(app, ctx.settings.allowed_origins)
    for route in routes:
        handler = partial(route.handler, **{name: parts[kind] for name, kind in route.dependencies.items()})
        serve = _serving(route, partial(_answer, budgets, auth, route, handler), authorise, ctx.metrics, ctx.stopping)
        is_traced = ctx.tracer.is_on and route.scopes
        app.router.add_route(route.method, _pattern(route), _traced(ctx.tracer, route, serve) if is_traced else serve)
    app.router.add_route("*", "/{rest:(?s:.*)}", _no_route)
    return app


def _pattern(route: Route) -> str:
    """Give the path as a pattern in which an id may hold any character. aiohttp's own leaves out braces."""
    unless = f"(?!{re.escape(route.not_for)}$)" if route.not_for else ""
    return route.path.format_map({name: f"{{{name}:{unless}[^/]+}}" for name in route.path_names})


def _serving(
    route: Route, answer: _Answerer, authorise: _Authoriser, metrics: Metrics, stopping: Shutdown
) -> _AiohttpHandler:
    """Make the function that authorises and times a route's requests, and turns their errors into problems."""
    timer = cache(partial(metrics.requests.labels, route.method, route.path))

    async def serve(request: web.Request) -> web.StreamResponse:
        started, answering, task = time.perf_counter(), request.app[ANSWERING], asyncio.current_task()
        answering.add(task)
        try:
            caller = await authorise(route, request) if route.scopes else _NOBODY
            response = await answer(request, caller)
        except ClientGone:
            response = web.Response(status=_CLIENT_GONE)
        except Refusal as refusal:
            response = problem_response(refusal)
        except Exception:
            log.exception("request_failed", method=route.method, route=route.path)
            response = problem_response(
                Refusal(500, "internal_error", "The request failed; the service's log says where.")
            )
        finally:
            answering.discard(task)
        if stopping.is_set() or not request.content.is_eof():
            response.force_close()  # Otherwise the client's next request would go to a connection that is ending.
        timer(response.status).observe(time.perf_counter() - started)
        return response

    return serve


async def _answer(
    budgets: Budgets, auth: Credentials, route: Route, handler: Handler, request: web.Request, caller: Caller
) -> web.StreamResponse:
    """Answer a request within its tenant's budget. An operator's request has no budget, so load cannot block it."""
    if caller.tenant is None or route.scopes == TO_OPERATE:
        return await _handle(auth, route, handler, Call(request, caller, budgets.settings))
    tenant = caller.tenant
    with budgets.in_progress(tenant, request):
        if route.scopes in _APPENDING:
            return await _handle(auth, route, handler, Call(request, caller, budgets.settings))
        exchange = Exchange(budgets, request, tenant)
        async with exchange.watched():
            response = await _handle(auth, route, handler, Call(request, caller, budgets.settings, exchange, auth))
            await exchange.finish(response)
        return response


async def _handle(auth: Credentials, route: Route, handler: Handler, call: Call) -> web.StreamResponse:
    given = await arguments(call, route)
    if route.scopes == TO_ADMINISTER and route.method != "GET" and call.caller.is_revocable:
        # Before a change the caller is checked again, since they may have been removed while the body was arriving.
        await auth.confirm_afresh(call.request, call.caller)
    answer = await handler(call, **given)
    return answer if isinstance(answer, web.StreamResponse) else json_response(answer, next(iter(route.answers)))


def _traced(tracer: Tracer, route: Route, serve: _AiohttpHandler) -> _AiohttpHandler:
    """Wrap each request in a span, which continues the caller's trace."""

    async def serve_traced(request: web.Request) -> web.StreamResponse:
        with tracer.span(f"{route.method} {route.path}", "SERVER", request.headers) as span:
            response = await serve(request)
            facts = {"request.method": route.method, "route": route.path, "response.status_code": response.status}
            span.set_attributes({f"http.{name}": value for name, value in facts.items()})
        return response

    return serve_traced


async def _authorise(auth: Credentials, gate: RestoreGate, route: Route, request: web.Request) -> Caller:
    """Find who is calling, refuse them unless they may use the route, and log the decision."""
    caller, decision = _NOBODY, "allowed"
    try:
        if route.scopes == TO_OPERATE:
            caller = await auth.identify(request)
        else:
            caller = await gate.admit(request, appends=route.scopes in _APPENDING)
        if not any(caller.scopes.issuperset(scopes) for scopes in route.scopes):
            needed = ", or ".join(" with ".join(scopes) for scopes in route.scopes)
            why = " You have no role here: ask an admin for one." if caller.person and not caller.grants else ""
            raise Refusal(403, "scope_required", f"This needs the scope {needed}.{why}")
        if caller.visible != EVERYTHING and not route.for_limited_callers:
            raise Refusal(403, "whole_log_required", "This route needs a credential that reads every event.")
        if caller.tenant is None and route.scopes != TO_OPERATE:
            raise Refusal(403, "tenant_required", "The credential names no tenant (TIMELINE_TENANT_CLAIMS).")
        return caller
    except Refusal as refusal:
        if route.scopes in _APPENDING and refusal.error_code in ("unauthenticated", "scope_required"):
            refusal.error_code = f"audit_ingest_{refusal.error_code}"
        decision = refusal.error_code
        raise
    finally:
        who = {"tenant": caller.tenant, "subject": caller.subject}
        log.info("authorisation", decision=decision, method=route.method, route=route.path, **who)


async def _no_route(request: web.Request) -> web.StreamResponse:
    """Answer 404, or 405 if the path exists for another method."""
    methods = set()
    for resource in request.app.router.resources():
        methods |= (await resource.resolve(request))[1]
    if not (allowed := ",".join(sorted(methods - {"*"}))):
        return problem_response(Refusal(404, "route_not_found", "This service has no such route. See /openapi.json."))
    response = problem_response(Refusal(405, "method_not_allowed", f"This route takes {allowed}."))
    response.headers["Allow"] = allowed
    return response


async def _protect(_: web.Request, response: web.StreamResponse) -> None:
    """Keep browsers from guessing an answer's type, and caches from storing it."""
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers.setdefault("Cache-Control", "no-store")
