"""A private PostgreSQL. Its one role that can log in is an ordinary one, so row-level security applies."""

import os
import pwd
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from timeline_cli.local.ports import LOOPBACK
from timeline_cli.local.process import Server
from timeline_cli.local.programs import find_postgres
from timeline_cli.private_files import sync_folder
from timeline_runtime.settings import StartupError

_SETTINGS = (
    f"listen_addresses={LOOPBACK}",
    "unix_socket_directories=",
    "fsync=on",
    "synchronous_commit=on",
    "shared_buffers=512MB",
    "max_wal_size=4GB",
    "checkpoint_timeout=15min",
    "work_mem=16MB",
    "random_page_cost=1.1",
    "max_connections=200",
    "max_locks_per_transaction=512",  # A query locks each month's partition and its indexes.
    # A failed statement, and the detail of its error, may quote a password or an event.
    "log_min_error_statement=panic",
    "log_error_verbosity=terse",
)
_STATUS_LINE = 7  # Of postmaster.pid, from 0.


def _account() -> dict[str, Any]:
    """Return the options of `Popen` that give up root, as which PostgreSQL refuses to run."""
    if os.geteuid() != 0:
        return {}
    for name in ("postgres", "nobody"):
        with suppress(KeyError):
            user = pwd.getpwnam(name)
            return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
    raise StartupError("PostgreSQL does not run as root, and there is no user `postgres`. Run this as another user.")


def _refuse_out_of_reach(path: Path, account: dict[str, Any], remedy: str) -> None:
    for step in (*reversed(path.parents), path):
        if subprocess.run(["/bin/sh", "-c", 'test -x "$0"', step], cwd="/", check=False, **account).returncode:
            name = pwd.getpwuid(account["user"]).pw_name
            raise StartupError(f"PostgreSQL runs as the user {name}, who cannot enter {step}. {remedy}.")


class Postgres(Server):
    name = "PostgreSQL"
    _stop_signal = signal.SIGINT  # SIGTERM would wait for idle clients for ever.

    @property
    def url(self) -> str:
        return f"postgresql://timeline:{self.password}@{LOOPBACK}:{self.port}/timeline"

    @property
    def _data(self) -> Path:
        return self.folder / "data"

    def _launch(self, lock: IO[str]) -> subprocess.Popen[bytes]:
        exists = self._data.exists()
        program = find_postgres(int((self._data / "PG_VERSION").read_text()) if exists else None).path
        if account := _account():
            _refuse_out_of_reach(self.folder, account, "Choose another TIMELINE_DATA_DIR, or `chmod o+x` that folder")
            _refuse_out_of_reach(program, account, "Install PostgreSQL elsewhere")
        if not exists:
            self._create(program, lock, account)
        # The lock shows that no server of ours is left, even if the id in here belongs to some process again.
        (self._data / "postmaster.pid").unlink(missing_ok=True)
        settings = [f"--{setting}" for setting in _SETTINGS]
        return self._spawn([program, "-D", self._data, "-p", str(self.port), *settings], lock, **account)

    def _create(self, program: Path, lock: IO[str], account: dict[str, Any]) -> None:
        """Create the cluster, which gets its folder's name only when it is whole."""

        def run(*command: str | Path, sql: str = "") -> None:
            process = self._spawn(command, lock, stdin=subprocess.PIPE, **account)
            process.communicate(sql.encode())
            if process.returncode:
                raise self.failure("could not be set up")

        new = self.folder / "data.new"
        if new.exists():
            shutil.rmtree(new)
        new.mkdir(0o700)
        if account:
            os.chown(new, account["user"], account["group"])
        access = ("--username=postgres", "--auth-host=scram-sha-256", "--auth-local=reject")
        run(program.with_name("initdb"), "-D", new, "--encoding=UTF8", "--locale=C", *access)
        sql = (
            f"CREATE ROLE timeline LOGIN CREATEDB PASSWORD '{self.password}'\nCREATE DATABASE timeline OWNER timeline\n"
        )
        run(
            program, "--single", "-D", new, "--exit_on_error=on", "--log_min_error_statement=panic", "postgres", sql=sql
        )
        new.rename(self._data)
        sync_folder(self.folder)

    def _is_ready(self) -> bool:
        try:
            return (self._data / "postmaster.pid").read_bytes().splitlines()[_STATUS_LINE].strip() == b"ready"
        except (FileNotFoundError, IndexError):
            return False
