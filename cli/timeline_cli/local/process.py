"""The life cycle that both private servers share.

Every process of a server inherits a lock on one file, which holds the main one's id. So the lock tells whether any
is left after a crash, and an id that has since gone to a stranger is never signalled.
"""

import os
import re
import secrets
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from timeline_cli.local.ports import free_port, is_free
from timeline_cli.private_files import make_folder, open_private, read_or_create, replace_private, try_lock
from timeline_runtime.settings import StartupError

_PATIENCE_SECONDS = 120
_POLL_SECONDS = 0.02


class Server(ABC):
    """A server on loopback with all its files in `folder`. Its port and password last from one run to the next."""

    name: str
    _stop_signal: signal.Signals

    def __init__(self, folder: Path) -> None:
        make_folder(folder)
        self.folder, self.log = folder, folder / "server.log"
        self.port = int(read_or_create(folder / "port", lambda: str(free_port())))
        self.password = read_or_create(folder / "password", lambda: secrets.token_hex(24))
        self._process: subprocess.Popen[bytes] | None = None

    @property
    @abstractmethod
    def url(self) -> str: ...

    @abstractmethod
    def _launch(self, lock: IO[str]) -> subprocess.Popen[bytes]:
        """Make what is missing on disk and `_spawn` the server."""

    @abstractmethod
    def _is_ready(self) -> bool: ...

    @property
    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def is_named_by(self, url: str) -> bool:
        """Tell whether this is its `url`, now or from before it moved to another port."""
        return re.sub(r":\d+(?=/|$)", f":{self.port}", url) == self.url

    def start(self) -> None:
        """Start the server, and wait until it takes connections. Only the first start may move it to another port."""
        with self._sole_lock(self._stop_signal) as lock:
            if self._process is None and not is_free(self.port):
                self.port = free_port()
                replace_private(self.folder / "port", f"{self.port}\n")
            self._process = self._launch(lock)
            print(self._process.pid, file=lock, flush=True)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not self._is_ready():
            if not self.is_running or time.monotonic() > deadline:
                self.kill()
                raise self.failure("did not start")
            time.sleep(_POLL_SECONDS)

    def stop(self) -> None:
        """Stop the server, or one that an earlier run left behind."""
        self._end(self._stop_signal)

    def kill(self) -> None:
        """End it as a crash would."""
        self._end(signal.SIGKILL)

    def failure(self, what: str) -> StartupError:
        with self.log.open("rb") as log:
            log.seek(max(0, self.log.stat().st_size - 2000))
            last = log.read().decode(errors="replace").strip().splitlines()[-3:]
        return StartupError(f"{self.name} {what}. The end of {self.log}: {' | '.join(last)}")

    def _end(self, how: signal.Signals) -> None:
        if self._process:
            self._process.send_signal(how)
            try:
                self._process.wait(_PATIENCE_SECONDS)
            except subprocess.TimeoutExpired:
                self._process.kill()
                self._process.wait()
        self._sole_lock(None if self._process else how).close()

    def _sole_lock(self, ask_to_end: signal.Signals | None) -> IO[str]:
        """Take the server's lock, once every earlier process has gone."""
        path = self.folder / "server.lock"
        lock = open_private(path)
        if not try_lock(lock) and ask_to_end and (left := path.read_text().strip()):
            with suppress(ProcessLookupError):
                os.kill(int(left), ask_to_end)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not try_lock(lock):
            if time.monotonic() > deadline:
                lock.close()
                raise StartupError(f"An earlier {self.name} process will not end. It has {path} open.")
            time.sleep(_POLL_SECONDS)
        lock.truncate(0)
        return lock

    def _spawn(self, command: Sequence[str | Path], lock: IO[str], **options: Any) -> subprocess.Popen[bytes]:
        """Start a process in its own session, so that Ctrl-C reaches it only after the services are done with it."""
        environment = {name: value for name, value in os.environ.items() if not name.startswith(("PG", "TIMELINE_"))}
        with open_private(self.log) as log:
            return subprocess.Popen(
                command,
                stdout=log,
                stderr=log,
                cwd="/",
                env=environment | {"LC_ALL": "C"},
                umask=0o077,
                pass_fds=[lock.fileno()],
                start_new_session=True,
                **{"stdin": subprocess.DEVNULL, **options},
            )
