"""A private NATS with JetStream."""

import json
import signal
import socket
import subprocess
from typing import IO, Any

from timeline_cli.local.ports import LOOPBACK
from timeline_cli.local.process import Server
from timeline_cli.local.programs import find_nats
from timeline_cli.private_files import replace_private


class Nats(Server):
    name = "NATS"
    _stop_signal = signal.SIGINT

    @property
    def url(self) -> str:
        return f"nats://timeline:{self.password}@{LOOPBACK}:{self.port}"

    def configuration(self, version: tuple[int, int]) -> dict[str, Any]:
        return {
            "listen": f"{LOOPBACK}:{self.port}",
            "authorization": {"users": [{"user": "timeline", "password": self.password}]},
            # Without it a PubAck comes before the flush. 2.9 refuses a file that has it.
            "jetstream": {"sync_interval": "always"} if version >= (2, 10) else {},
        }

    def _launch(self, lock: IO[str]) -> subprocess.Popen[bytes]:
        program, path = find_nats(), self.folder / "server.conf"
        replace_private(path, json.dumps(self.configuration(program.version), indent=2) + "\n")
        return self._spawn([program.path, "--config", path, "--jetstream", "--store_dir", self.folder], lock)

    def _is_ready(self) -> bool:
        try:
            with socket.create_connection((LOOPBACK, self.port), timeout=1) as probe:
                return probe.recv(4) == b"INFO"
        except OSError:
            return False
