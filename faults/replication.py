"""Gives a private PostgreSQL a synchronous standby, and promotes it."""

import os
import signal
import subprocess

from timeline_cli.local.ports import LOOPBACK
from timeline_cli.local.postgres import Postgres


def _configure(server, settings):
    lines = (f"{name} = '{value}'\n" for name, value in settings.items())
    (server.folder / "data/postgresql.auto.conf").write_text("".join(lines))


def _signal(server, number):
    os.kill(int((server.folder / "data/postmaster.pid").read_text().splitlines()[0]), number)


def add_standby(primary, folder):
    """Start a standby in `folder`, without which the primary commits nothing. The primary is stopped to be copied."""
    standby = Postgres(folder)
    standby.password = primary.password
    primary.stop()
    with (primary.folder / "data/pg_hba.conf").open("r+") as rules:
        earlier = rules.read()  # The first rule that matches decides.
        rules.seek(0)
        rules.write(f"host replication postgres {LOOPBACK}/32 trust\n{earlier}")
    subprocess.run(["cp", "-Rp", primary.folder / "data", folder], check=True)
    (folder / "data/standby.signal").touch()
    _configure(standby, {"primary_conninfo": f"host={LOOPBACK} port={primary.port} user=postgres"})
    _configure(primary, {"synchronous_standby_names": "*", "wal_keep_size": "1GB"})
    primary.start()
    standby.start()
    return standby


def promote(standby):
    """Ask for the promotion as `pg_ctl promote` does, which cannot be run as root."""
    (standby.folder / "data/promote").touch()
    _signal(standby, signal.SIGUSR1)
