"""An event loop for a thread of the library's own, in a process that may fork or be exiting."""

import asyncio
import selectors
from collections.abc import Callable
from typing import Any


class ThreadLoop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        super().__init__(selectors.PollSelector())  # A forked child would share an epoll, and could change it.

    def run_in_executor(self, executor: Any, func: Callable[..., Any], *args: Any) -> asyncio.Future[Any]:  # type: ignore[override]
        """Run the function in a thread pool, or at once if the process is exiting.

        Python stops its thread pools before it calls exit handlers, and the last flush must still look up names.
        """
        try:
            return super().run_in_executor(executor, func, *args)
        except RuntimeError:
            (done := self.create_future()).set_result(func(*args))
            return done
