import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.support.stack import eventually
from timeline_cli.local.nats import Nats
from timeline_cli.local.postgres import Postgres
from timeline_cli.main import main


@pytest.fixture
def folder(monkeypatch):
    """The data folder, not yet made, and the only setting. Under root, PostgreSQL's user could not enter `tmp_path`."""
    for name in [name for name in os.environ if name.startswith("TIMELINE_")]:
        monkeypatch.delenv(name)
    with tempfile.TemporaryDirectory(prefix="timeline test's-") as parent:
        Path(parent).chmod(0o711)
        path = Path(parent, "data").resolve()
        monkeypatch.setenv("TIMELINE_DATA_DIR", str(path))
        yield path


@pytest.fixture
def timeline(folder):
    """Runs a command in this process."""
    return lambda *arguments, **settings: CliRunner().invoke(
        main, list(map(str, arguments)), env=settings, catch_exceptions=False
    )


class Up:
    """`timeline up` as a process, on a free port."""

    def __init__(self, log, arguments, settings):
        self._log = log
        command = [sys.executable, "-m", "timeline_cli", "up", "--port", "0", *arguments]
        with log.open("w") as output:
            self.process = subprocess.Popen(command, env=os.environ | settings, stdout=output, stderr=output)

    @property
    def output(self):
        return self._log.read_text()

    async def ready(self):
        async def welcomed():
            assert self.process.poll() is None, self.output
            return "Ctrl-C stops everything." in self.output

        await eventually(welcomed, 120)
        self.url = re.search(r"running at (\S+)", self.output)[1]
        self.write, self.read, *self.others = re.findall(r"^  (.+)", self.output, re.MULTILINE)
        return self

    def end(self, signal):
        self.process.send_signal(signal)
        return self.process.wait(120)


@pytest.fixture
def up(folder, tmp_path):
    started = []

    def start(*arguments, **settings):
        started.append(Up(tmp_path / f"up-{len(started)}.log", arguments, settings))
        return started[-1]

    yield start
    for running in started:
        running.process.terminate()
        running.process.wait(120)
    for kind in (Postgres, Nats):  # A test that failed after a kill leaves them running.
        if (home := folder / kind.name.lower()).exists():
            kind(home).stop()
