"""The processes that read sources' documents. `reader_process.py` is their program.

`Parsers` will not do here: a call to it returns everything at once, and an object may be larger than memory.
"""

import asyncio
import pickle
import sys
import time
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncGenerator, AsyncIterable, Sequence
from contextlib import suppress

from timeline_connectors.failures import Failure
from timeline_connectors.sources import reader_process
from timeline_connectors.sources.reader_process import LENGTH, Batch, Job, framed
from timeline_contracts.limits import MIB
from timeline_runtime.settings import Settings
from timeline_runtime.sharing.turns import Turns
from timeline_store.connectors.sources import LaneName

_COMMAND = sys.executable, "-P", "-c", f"from {reader_process.__name__} import main; main()"
_IDLE_SECONDS = 30


class Readers:
    """Starts processes as they are needed. Polls and sweeps have places of their own, at which tenants take turns."""

    def __init__(self, settings: Settings) -> None:
        self._turns = {lane: Turns(2 * settings.parser_processes) for lane in ("poll", "sweep")}
        self._idle: list[tuple[float, Process]] = []
        """Each with the time at which its last job ended, the latest last."""

    async def read(
        self, lane: LaneName, job: Job, contents: Sequence[bytes | AsyncIterable[bytes]]
    ) -> AsyncGenerator[Batch]:
        """Yield the batches of a job. The caller closes this, which kills a process that has not finished."""
        async with self._turns[lane].turn(job.origin.tenant):
            process, finished = await self._process(), False
            try:
                await _send(process, job)
                for content in contents:
                    if isinstance(content, bytes):
                        await _send(process, content)
                    else:
                        async for piece in content:
                            await _send(process, piece)
                    await _send(process, None)
                while batch := await _receive(process):
                    yield batch
                finished = True
            except (ConnectionError, asyncio.IncompleteReadError):
                advice = "It may lack memory, or room for temporary files: the worker's log says more."
                raise Failure(f"The worker's process that reads files has ended. {advice}") from None
            finally:
                if finished:
                    self._idle.append((time.monotonic(), process))
                else:
                    await _end(process)

    async def run(self) -> None:
        """End the processes that stay idle, but for one, and all of them when this is cancelled."""
        try:
            while True:
                await asyncio.sleep(_IDLE_SECONDS)
                while len(self._idle) > 1 and time.monotonic() - self._idle[0][0] > _IDLE_SECONDS:
                    await _end(self._idle.pop(0)[1])
        finally:
            while self._idle:
                await _end(self._idle.pop()[1])

    async def _process(self) -> Process:
        while self._idle:
            if (process := self._idle.pop()[1]).returncode is None:
                return process
        return await asyncio.create_subprocess_exec(*_COMMAND, stdin=PIPE, stdout=PIPE, limit=2 * MIB)


async def _send(process: Process, message: object) -> None:
    assert process.stdin
    if process.stdin.is_closing():
        raise ConnectionResetError
    process.stdin.write(framed(message))
    await process.stdin.drain()


async def _receive(process: Process) -> Batch | None:
    assert process.stdout
    (length,) = LENGTH.unpack(await process.stdout.readexactly(LENGTH.size))
    batch: Batch | None = pickle.loads(await process.stdout.readexactly(length))
    return batch


async def _end(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
    assert process.stdin
    assert process.stdout
    process.stdin.close()
    await process.stdout.read()
    await process.wait()
