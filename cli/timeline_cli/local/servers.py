"""Private servers on loopback."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _wait(port: int) -> None:
    for _ in range(600):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.02)


class Postgres:
    def __init__(self, folder: Path) -> None:
        self.folder, self.port, self._password = folder, free_port(), secrets.token_hex(16)
        self.url = f"postgresql://timeline:{self._password}@127.0.0.1:{self.port}/timeline"

    def start(self) -> None:
        user = "postgres" if os.geteuid() == 0 else None
        data = self.folder / "data"
        if not data.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            if user:
                shutil.chown(self.folder, user)
            init = ["initdb", "-D", str(data), "-E", "UTF8", "--locale=C", "-A", "scram-sha-256", "--auth-local=peer"]
            subprocess.run([*init[:6], "-A", "trust", "-N"], user=user, cwd="/", check=True, capture_output=True)
            sql = f"CREATE ROLE timeline LOGIN CREATEDB PASSWORD '{self._password}'\nCREATE DATABASE timeline OWNER timeline\n"
            single = ["postgres", "--single", "-D", str(data), "postgres"]
            subprocess.run(single, input=sql.encode(), user=user, cwd="/", check=True, capture_output=True)
        run = ["postgres", "-D", str(data), "-p", str(self.port), "-h", "127.0.0.1", "-k", ""]
        with (self.folder / "server.log").open("ab") as log:
            self._process = subprocess.Popen(run, user=user, cwd="/", stderr=log)
        while subprocess.run(["pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]).returncode:
            time.sleep(0.05)

    def stop(self) -> None:
        self._process.send_signal(signal.SIGINT)
        self._process.wait()


class Nats:
    def __init__(self, folder: Path) -> None:
        self.folder, self.port, self._password = folder, free_port(), secrets.token_hex(16)
        self.url = f"nats://timeline:{self._password}@127.0.0.1:{self.port}"

    def start(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        run = ["nats-server", "-js", "-sd", str(self.folder), "-a", "127.0.0.1", "-p", str(self.port)]
        with (self.folder / "server.log").open("ab") as log:
            self._process = subprocess.Popen([*run, "--user", "timeline", "--pass", self._password], stderr=log)
        _wait(self.port)

    def stop(self) -> None:
        self._process.terminate()
        self._process.wait()
