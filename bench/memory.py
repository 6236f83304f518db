"""The most memory that processes have resident."""

import asyncio
import subprocess
from contextlib import asynccontextmanager


@asynccontextmanager
async def peaks(*pids):
    """Gives the MiB by process id. It samples `ps`, because a child's rusage starts at the peak of its parent."""
    found = dict.fromkeys(pids, 0)

    async def sample():
        while True:
            ps = await asyncio.create_subprocess_exec(
                "ps", "-opid=,rss=", "-p" + ",".join(map(str, pids)), stdout=subprocess.PIPE
            )
            for line in (await ps.communicate())[0].splitlines():
                pid, kib = map(int, line.split())
                found[pid] = max(found[pid], kib / 1024)
            await asyncio.sleep(0.3)

    sampling = asyncio.create_task(sample())
    try:
        yield found
    finally:
        sampling.cancel()
    if not all(found.values()):
        raise RuntimeError("a process ended before its memory was measured")
