"""The one line that marks a handler as audited."""

import functools
import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar, cast

from timeline_client.counters import log
from timeline_client.redaction import Redactor
from timeline_client.requests import CURRENT, Action, AuditedRequest, Hook

Handler = TypeVar("Handler", bound=Callable[..., Any])

_MARK = "__timeline_audited__"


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
    marked = Action(module, action, resource_type, resource_param, capture_body, extra, before, resource_name)

    def decorate(handler: Handler) -> Handler:
        @functools.cache
        def warn(when: str) -> None:
            log.warning("%s.%s is not audited: it was called %s.", module, action, when)

        def enter() -> AuditedRequest | None:
            """The request, if its hook is to run. A handler that another one calls is part of that one's event."""
            if (request := CURRENT.get()) is None:
                warn("outside Timeline's middleware")
            elif request._finished:
                warn("after the response")
            elif request._action is None:
                request._action = marked
                return request if before else None
            return None

        @functools.wraps(handler)
        async def awaiting(*args: Any, **kwargs: Any) -> Any:
            if (request := enter()) and request._hooks:
                await request._hooks.look_before(request, marked)
            return await handler(*args, **kwargs)

        @functools.wraps(handler)
        def blocking(*args: Any, **kwargs: Any) -> Any:
            if (request := enter()) and request._hooks:
                request._hooks.wait_for_before(request, marked)
            return handler(*args, **kwargs)

        with suppress(AttributeError):  # A route decorator below this one has registered the bare handler.
            handler.__dict__.setdefault(_MARK, replace(marked, is_wrapped=False))
        if inspect.isasyncgenfunction(handler) or inspect.isgeneratorfunction(handler):
            if before:
                raise TypeError("`before` needs a handler that is not a generator")
            return handler
        wrapper = awaiting if inspect.iscoroutinefunction(handler) else blocking
        setattr(wrapper, _MARK, marked)
        return cast(Handler, wrapper)

    return decorate


def action_of(handler: object, method: str) -> Action | None:
    """Return the action with which a function, or that method of a class-based view, is marked."""
    if isinstance(handler, type):
        handler = getattr(handler, method.lower(), None)
    return getattr(handler, _MARK, None)
