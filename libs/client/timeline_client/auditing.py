"""From a request to its audit event, whatever the web framework. Nothing here raises into the request."""

import asyncio
import functools
import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast
from urllib.parse import parse_qs

from timeline_client.emitting import BaseEmitter
from timeline_client.redaction import Redactor, encode
from timeline_client.tally import log
from timeline_contracts import jsontext
from timeline_contracts.errors import Refusal
from timeline_contracts.times import format_time, now

MAX_CAPTURE_BYTES = 64 * 1024
OVER_THE_CAP = f"over {MAX_CAPTURE_BYTES} bytes"

Claims = Mapping[str, Any]
Hook = Callable[["AuditedRequest"], Any]
Handler = TypeVar("Handler", bound=Callable[..., Any])

_MARK = "__timeline_audited__"
_LONGEST_TEXT = 8192
_FORM_TYPE = "application/x-www-form-urlencoded"
_FORM = re.compile(rb"(?:[\w.%+\[\]-]++=[^&]*+&?)++")
CURRENT: ContextVar["AuditedRequest | None"] = ContextVar("timeline_request", default=None)


@dataclass(frozen=True)
class _Action:
    module: str
    action: str
    resource_type: str | None
    resource_param: str | None
    capture_body: bool
    redact: tuple[str, ...]
    before: Hook | None
    resource_name: Hook | None


@dataclass(eq=False)
class AuditedRequest:
    """What hooks are given, and what `current_request` gives a handler to add to its event."""

    native: Any = None
    """The ASGI scope, or aiohttp's request."""
    resource_id: str | int | None = None
    resource_name: str | None = None
    before: Any = None
    after: Any = None
    details: dict[str, Any] = field(default_factory=dict)

    state: Mapping[Any, Any] = field(default_factory=dict)
    """Starlette's `request.state`, or aiohttp's request."""
    path_params: Mapping[str, Any] = field(default_factory=dict)
    method: str = ""
    route: str | None = None
    query: str = ""
    address: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    correlation_id: str | None = None
    body: bytes | None = field(default=None, repr=False)
    omitted: dict[str, str] = field(default_factory=dict)
    """What the event lacks, and why."""

    _auditor: "Auditor | None" = None
    _loop: asyncio.AbstractEventLoop | None = None
    _action: _Action | None = None

    def refresh(self) -> None:
        """Read what routing and authentication have added to `native`."""


def current_request() -> AuditedRequest:
    """Outside a middleware, such as in a handler's unit test, it is one that goes nowhere."""
    return CURRENT.get() or AuditedRequest()


def audited(
    module: str,
    action: str,
    *,
    resource_type: str | None = None,
    resource_param: str | None = None,
    capture_body: bool = True,
    redact: Iterable[str] = (),
    before: Hook | None = None,
    resource_name: Hook | None = None,
) -> Callable[[Handler], Handler]:
    """Have the middleware emit an event for each request to this handler, also one that is turned away before it.

    The resource's id is the path parameter `resource_param`, by default the last. `before` gives its state before
    the handler runs, and `resource_name` its name, after the response. Either may be async.
    """
    extra = Redactor(redact).extra
    marked = _Action(module, action, resource_type, resource_param, capture_body, extra, before, resource_name)

    def decorate(handler: Handler) -> Handler:
        @functools.cache
        def warn() -> None:
            log.warning("%s.%s is not audited: it was called outside Timeline's middleware.", module, action)

        def enter() -> AuditedRequest | None:
            """The request, if its hook is to run. A handler that another one calls is part of that one's event."""
            if (request := CURRENT.get()) is None:
                warn()
            elif request._action is None:
                request._action = marked
                return request if before else None
            return None

        @functools.wraps(handler)
        async def awaiting(*args: Any, **kwargs: Any) -> Any:
            if (request := enter()) and request._auditor:
                await request._auditor._look_before(request, marked)
            return await handler(*args, **kwargs)

        @functools.wraps(handler)
        def blocking(*args: Any, **kwargs: Any) -> Any:
            if (request := enter()) and request._auditor:
                request._auditor._wait_for_before(request, marked)
            return handler(*args, **kwargs)

        with suppress(AttributeError):  # A route decorator below this one has registered the bare handler.
            handler.__dict__.setdefault(_MARK, marked)
        if inspect.isasyncgenfunction(handler) or inspect.isgeneratorfunction(handler):
            if before:
                raise TypeError("`before` needs a handler that is not a generator")
            return handler
        wrapper = awaiting if inspect.iscoroutinefunction(handler) else blocking
        setattr(wrapper, _MARK, marked)
        return cast(Handler, wrapper)

    return decorate


class Auditor:
    """`claims` gives the caller's verified claims, and `on_behalf_of` those of the person for whom a service calls.

    By default they are `claims` and `stellaops:onBehalfOf` in the request's state. The tenant is the first of
    `tenant_claims` in the caller's, else the emitter's own; nothing else in a request can choose it.
    """

    def __init__(
        self,
        emitter: BaseEmitter,
        *,
        claims: Callable[[AuditedRequest], Claims | None] = lambda request: request.state.get("claims"),
        on_behalf_of: Callable[[AuditedRequest], Claims | None] = lambda r: r.state.get("stellaops:onBehalfOf"),
        tenant_claims: Iterable[str] = ("stellaops:tenant", "tenant"),
        before_seconds: float = 0.25,
        resource_name_seconds: float = 2,
    ) -> None:
        self.emitter, self._claims, self._on_behalf_of = emitter, claims, on_behalf_of
        self._tenant_claims = (tenant_claims,) if isinstance(tenant_claims, str) else tuple(tenant_claims)
        self._before_seconds, self._name_seconds = before_seconds, resource_name_seconds
        self._redactor = functools.cache(lambda extra: Redactor(emitter.redactor.extra + extra))
        self._naming: set[asyncio.Task[Any]] = set()
        # Its own, so that hooks that hang take no thread from the application.
        self._threads = ThreadPoolExecutor(8, "timeline-hook")

    def begin(self, request: AuditedRequest) -> None:
        request._auditor, request._loop = self, asyncio.get_running_loop()

    def finish(self, request: AuditedRequest, handler: object, status: int | None) -> None:
        """Emit the event, if the handler is audited. A `status` of None means that no response was made."""
        try:
            if isinstance(handler, type):
                handler = getattr(handler, request.method.lower(), None)
            if (action := request._action or getattr(handler, _MARK, None)) is None:
                return
            self._locate(request, action)
            tenant, event = self._event(request, action, status)
            if action.resource_name and request.resource_id is not None and request.resource_name is None:
                self._emit_with_name(request, action.resource_name, tenant, event)
            else:
                self.emitter.emit(event, tenant=tenant)
        except Exception as error:
            self.emitter.tally.dropped(1, f"they could not be made from the request ({type(error).__name__})")

    async def flush(self) -> bool:
        """Wait for the hooks that are still running, then for the emitter. The middleware calls it at shutdown."""
        await asyncio.sleep(0)
        while self._naming:
            await asyncio.wait(self._naming)
        return await self.emitter.aflush()

    def _locate(self, request: AuditedRequest, action: _Action) -> None:
        request.refresh()
        name = action.resource_param or next(reversed(list(request.path_params)), None)
        # A parameter such as {token} is an id only if the handler says so.
        if name and (action.resource_param or not self._redactor(action.redact).is_secret(name)):
            request.resource_id = request.path_params.get(name) if request.resource_id is None else request.resource_id

    async def _look_before(self, request: AuditedRequest, action: _Action) -> None:
        def copied(state: Any) -> Any:
            """Now, because the handler may change that very object."""
            return self._redactor(action.redact).value(state)

        assert action.before
        try:
            self._locate(request, action)
            request.before = copied(await self._call(action.before, request, self._before_seconds))
        except Exception as error:
            _omit(request, "before", error)

    def _wait_for_before(self, request: AuditedRequest, action: _Action) -> None:
        """On the thread of a handler that is not async."""
        assert request._loop
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            looking = asyncio.run_coroutine_threadsafe(self._look_before(request, action), request._loop)
            with suppress(Exception):
                looking.result(self._before_seconds + 1)
            if looking.cancel():
                _omit(request, "before", TimeoutError())
        else:
            request.omitted["before"] = "the handler is not async, and runs on the event loop"

    async def _call(self, hook: Hook, request: AuditedRequest, seconds: float) -> Any:
        async def call() -> Any:
            if inspect.iscoroutinefunction(hook):
                return await hook(request)
            result = await asyncio.wrap_future(self._threads.submit(copy_context().run, hook, request))
            return await result if inspect.isawaitable(result) else result

        task = asyncio.create_task(call())
        try:
            await asyncio.wait([task], timeout=seconds)
        finally:
            late = task.cancel()  # Without waiting for it to comply.
        if late or task.cancelled():
            raise TimeoutError
        return task.result()

    def _emit_with_name(self, request: AuditedRequest, hook: Hook, tenant: str | None, event: dict[str, Any]) -> None:
        def emit(task: asyncio.Task[Any]) -> None:
            self._naming.discard(task)
            if error := TimeoutError() if task.cancelled() else task.exception():
                _omit(request, "resourceName", error)
                event["details"]["omitted"] = request.omitted
            elif isinstance(name := task.result(), str):
                event["resource"]["name"] = name[:_LONGEST_TEXT]
            self.emitter.emit(event, tenant=tenant)

        event["timestamp"] = format_time(now())
        self._naming.add(task := asyncio.create_task(self._call(hook, request, self._name_seconds)))
        task.add_done_callback(emit)

    def _caller(self, request: AuditedRequest) -> tuple[Claims, Claims, Any]:
        """The caller's claims, the author's, and the id of the service that acted for the author."""
        claims: Claims = {}
        try:
            claims = dict(self._claims(request) or {})
            if person := self._on_behalf_of(request):
                return claims, dict(person), _subject(claims)
        except Exception as error:
            _omit(request, "actor", error)
        acting = claims.get("act")  # RFC 8693
        return claims, claims, _subject(acting) if isinstance(acting, Mapping) else None

    def _event(self, request: AuditedRequest, action: _Action, status: int | None) -> tuple[str | None, dict[str, Any]]:
        claims, author, delegate = self._caller(request)
        tenant = next((claims[name] for name in self._tenant_claims if claims.get(name)), None)
        redactor, omitted = self._redactor(action.redact), request.omitted

        def captured(name: str, value: Any) -> Any:
            if value is None or len(encode(value := redactor.value(value))) <= MAX_CAPTURE_BYTES:
                return value
            omitted[name] = OVER_THE_CAP
            return None

        http = {
            "method": request.method,
            "route": request.route,
            "pathParams": request.path_params or None,
            "query": captured("query", _form(request.query)) if request.query else None,
            "status": status,
            "body": _body(request) if action.capture_body else None,
        }
        diff = _present({"before": captured("before", request.before), "after": captured("after", request.after)})
        details = {**request.details, "http": _present(http)}
        if delegate is not None:
            details["onBehalfOf"] = {"delegate": delegate}
        if action.redact:
            details = redactor.value(details)
        if omitted := {name: why for name, why in omitted.items() if name != "body" or action.capture_body}:
            details["omitted"] = omitted
        actor = {
            "id": _text(_subject(author)),
            "name": _text(author.get("name") or author.get("preferred_username")),
            "email": _text(author.get("email")),
            "ipAddress": request.address,
            "userAgent": _text(request.headers.get("user-agent")),
        }
        resource = {
            "type": action.resource_type,
            "id": _text(request.resource_id),
            "name": _text(request.resource_name),
        }
        outcome, severity = _verdict(status)
        event = {
            "module": action.module,
            "action": action.action,
            "severity": severity,
            "outcome": outcome,
            "actor": _present(actor),
            "resource": _present(resource),
            "details": details,
            "diff": diff or None,
            "correlationId": request.correlation_id,
        }
        return str(tenant) if type(tenant) is int else tenant, _present(event)


def _text(value: Any) -> str | None:
    """No claim or header, whatever its type or size, may get the event refused."""
    return None if value is None else str(value)[:_LONGEST_TEXT]


def _subject(claims: Claims) -> Any:
    return claims.get("sub") or claims.get("client_id")


def _present(members: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in members.items() if value is not None}


def _verdict(status: int | None) -> tuple[str, str]:
    if status is None or status >= 500:
        return "failure", "error"
    if status >= 400:
        return "denied" if status in (401, 403) else "failure", "warning"
    return "success", "info"


def _omit(request: AuditedRequest, what: str, error: BaseException) -> None:
    request.omitted[what] = "timed out" if isinstance(error, TimeoutError) else f"failed with {type(error).__name__}"
    log.warning("An audit event lacks its %s: the hook %s.", what, request.omitted[what])


def _form(text: str) -> dict[str, str | list[str]]:
    return {key: values if values[1:] else values[0] for key, values in parse_qs(text, keep_blank_values=True).items()}


def _body(request: AuditedRequest) -> Any:
    """Only what has keys can be redacted, so nothing else is kept, nor the start of a body that is too long."""
    if not (body := request.body):
        return None
    if len(body) > MAX_CAPTURE_BYTES:
        request.omitted["body"] = OVER_THE_CAP
        return None
    with suppress(Refusal):
        if isinstance(value := jsontext.parse(body), dict | list):
            return value
    # curl labels anything as a form, and broken JSON would become one key, secrets and all.
    if request.headers.get("content-type", "").lower().startswith(_FORM_TYPE) and _FORM.fullmatch(body):
        return _form(body.decode(errors="replace"))
    request.omitted["body"] = "neither a JSON object or array, nor a form"
    return None
