"""Work on a tenant's bytes in the middle of a transaction, where no worker process can be asked."""

import asyncio
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

_LIGHT_BYTES = 32 * 1024  # So much is parsed or redacted in a few milliseconds.

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


async def run_aside(size: int, work: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    """Call `work` on input of `size` bytes: here if that is light, or else in a thread, so that others get turns."""
    return work(*arguments) if size <= _LIGHT_BYTES else await asyncio.to_thread(work, *arguments)
