"""Schemathesis, seeded, on every route. `FUZZ_EXAMPLES=100` looks harder."""

import asyncio
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.alerts import failures
from tests.support.stack import run_stack

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "4"))


@pytest.mark.timeout(60 * EXAMPLES)
async def test_no_request_gets_a_500(environment, tmp_path):
    async with run_stack(environment) as stack:
        api = stack.api()
        await api.store(failures(12))
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{stack.url}/openapi.json"]
        options = (
            f"--seed 1 -n {EXAMPLES} --checks not_a_server_error --phases fuzzing --mode all --no-color --no-shrink"
        )
        command += [*options.split(), "--suppress-health-check=all", "--header", f"Authorization: Bearer {api.token}"]
        run = await asyncio.to_thread(subprocess.run, command, cwd=tmp_path, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout[-6000:]
        assert int(re.search(r"Tested: (\d+)", run.stdout)[1]) == len(stack.routes) - 1  # It leaves out /openapi.json.
        assert (await api.get("chain/verify"))["verified"]
