"""The application's hooks, run within their time budgets. One that fails or hangs costs only its own field."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from typing import Any

from timeline_client.counters import log
from timeline_client.redaction import Redactor
from timeline_client.requests import Action, AuditedRequest, Hook


class Hooks:
    """Runs the `before` and `resource_name` hooks of every request that one auditor sees."""

    def __init__(self, redactor: Redactor, before_seconds: float, name_seconds: float) -> None:
        self._redactor, self._before_seconds, self._name_seconds = redactor, before_seconds, name_seconds
        self._naming: set[asyncio.Task[Any]] = set()
        # The hooks have their own threads, so that one that hangs takes none from the application.
        self._threads = ThreadPoolExecutor(8, "timeline-hook")

    async def look_before(self, request: AuditedRequest, action: Action) -> None:
        assert action.before
        try:
            request._locate(action, redactor := self._redactor.adding(action.redact))
            # Copied now, because the handler may change that very object.
            request.before = redactor.value(await self._call(action.before, request, self._before_seconds))
        except Exception as error:
            omit(request, "before", error)

    def wait_for_before(self, request: AuditedRequest, action: Action) -> None:
        """Run the `before` hook from the thread of a handler that is not async, and wait for it."""
        assert request._loop
        try:
            asyncio.get_running_loop()
        except RuntimeError:
            looking = asyncio.run_coroutine_threadsafe(self.look_before(request, action), request._loop)
            with suppress(Exception):
                looking.result(self._before_seconds + 1)
            if looking.cancel():
                omit(request, "before", TimeoutError())
        else:
            request.omitted["before"] = "the handler is not async, and runs on the event loop"

    def look_up_name(self, request: AuditedRequest, hook: Hook, then: Callable[[Any], None]) -> None:
        """Run the hook in the background. `then` gets the name or None, even if the event loop is shut down first."""

        def done(task: asyncio.Task[Any]) -> None:
            self._naming.discard(task)
            if error := TimeoutError() if task.cancelled() else task.exception():
                omit(request, "resourceName", error)
            then(None if error else task.result())

        self._naming.add(task := asyncio.create_task(self._call(hook, request, self._name_seconds)))
        task.add_done_callback(done)

    async def finished(self) -> None:
        while self._naming:
            await asyncio.wait(self._naming)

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


def omit(request: AuditedRequest, what: str, error: BaseException) -> None:
    """Note in the event, and in the log, that a hook failed to give the field `what`."""
    request.omitted[what] = "timed out" if isinstance(error, TimeoutError) else f"failed with {type(error).__name__}"
    log.warning("An audit event lacks its %s: the hook %s.", what, request.omitted[what])
