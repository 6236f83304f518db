"""Client commands in a thread of the test's own process, which is far quicker than `run_cli`."""

import asyncio

from click.testing import CliRunner

from timeline_cli.main import main


async def invoke(*arguments, api=None, stdin=None, environment=None):
    """click's result, against `api` if that is given. A crash is raised."""
    connection = {"TIMELINE_URL": api and api.url, "TIMELINE_TOKEN": api and api.token}
    runner = CliRunner(env=connection | (environment or {}), catch_exceptions=False)
    return await asyncio.to_thread(runner.invoke, main, list(map(str, arguments)), stdin)


def failure(result):
    """The one line of a command that failed."""
    assert (result.exit_code, result.stdout) == (1, ""), result.output
    [line] = result.stderr.splitlines()
    return line
