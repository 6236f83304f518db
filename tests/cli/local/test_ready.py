"""`timeline up` says that it is ready only once other commands can find it."""

import aiohttp

from tests.support.stack import eventually
from timeline_cli.local.ports import free_port


async def test_the_first_ready_answer_comes_after_timeline_env_works(up, timeline):
    port = free_port()
    running = up("--port", str(port), "--demo")  # Filling the demo takes long enough for a wrong answer to show.

    async def is_ready():
        assert running.process.poll() is None, running.output
        try:
            async with aiohttp.request("GET", f"http://127.0.0.1:{port}/health/ready") as response:
                return response.status == 200
        except aiohttp.ClientConnectionError:
            return False

    await eventually(is_ready, 120)
    assert f"127.0.0.1:{port}" in timeline("env").stdout
