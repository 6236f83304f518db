"""Install PostgreSQL and NATS where `timeline up` would not find them, and the other programs that the tests run."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import click

from timeline_cli.local.programs import find_nats, find_postgres
from timeline_runtime.settings import StartupError

_SERVERS = (
    ("TIMELINE_DATABASE_URL", find_postgres, "postgresql", "postgresql@17"),
    ("TIMELINE_NATS_URL", find_nats, "nats-server", "nats-server"),
)
_TEST_PROGRAMS = (
    ("redis-server", "redis-server", "redis"),
    ("chromium", "chromium", "chromium"),
    ("pgbouncer", "pgbouncer", "pgbouncer"),
    ("logrotate", "logrotate", "logrotate"),
)
_BIN = Path(sys.executable).parent
_SEARCHED = os.pathsep.join((str(_BIN), *os.get_exec_path(), "/usr/sbin"))


def _install(debian: str, homebrew: str) -> None:
    if subprocess.call([Path(__file__).with_name("install-package"), debian, homebrew]):
        sys.exit(1)


def _major_version(pattern: str, program: str, *arguments: str) -> int:
    """Return the number that `pattern` finds in what the program prints, or 0 if the program is missing."""
    if not (path := shutil.which(program, path=_SEARCHED)):
        return 0
    said = subprocess.run([path, *arguments], capture_output=True, text=True, check=False).stdout
    match = re.search(pattern, said)
    return int(match[1]) if match else 0


def _has_kubectl() -> bool:
    """Tell whether there is a kubectl with Kustomize 5 or later. Debian 12's has an older one."""
    return _major_version(r"Kustomize Version: v(\d+)", "kubectl", "version", "--client") >= 5


def _has_node() -> bool:
    """Tell whether there is npm, and a Node that runs Biome and TypeScript. Ubuntu 22.04's is too old."""
    return _major_version(r"v(\d+)", "node", "--version") >= 16 and bool(shutil.which("npm", path=_SEARCHED))


def _install_recent(
    is_there: Callable[[], bool], needed: str, programs: list[str], *, conda: str, debian: str, homebrew: str
) -> None:
    """Take conda-forge's package into the virtual environment if that can be had, or else the system's package."""
    if is_there():
        return
    if shutil.which("micromamba"):
        print(f"Installing {programs[0]} from conda-forge into .venv")
        prefix = _BIN.parent / programs[0]
        create = ["micromamba", "create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
        subprocess.run([*create, "--prefix", str(prefix), conda], check=True)
        for program in programs:
            (_BIN / program).unlink(missing_ok=True)
            (_BIN / program).symlink_to(prefix / "bin" / program)
    else:
        _install(debian, homebrew)
    if not is_there():
        sys.exit(f"The tests need {needed}. Install that, or micromamba, then run this again.")


@click.command()
@click.option("--unless-given", is_flag=True, help="Leave out what only tests need, and a server whose URL is set.")
@click.option("--node", is_flag=True, help="Install only Node and npm, which run the console's checks.")
def main(unless_given: bool, node: bool) -> None:
    if node:
        _install_recent(
            _has_node, "Node 16 or later with npm", ["node", "npm"], conda="nodejs", debian="npm", homebrew="node"
        )
        return
    for setting, find, debian, homebrew in _SERVERS:
        if unless_given and os.environ.get(setting):
            continue
        try:
            find()
        except StartupError:
            _install(debian, homebrew)
            find()  # The system's package may be too old.
    if unless_given:
        return
    for program, debian, homebrew in _TEST_PROGRAMS:
        if not shutil.which(program, path=_SEARCHED):
            _install(debian, homebrew)
    kubectl = {"conda": "kubernetes-client", "debian": "kubernetes-client", "homebrew": "kubernetes-cli"}
    _install_recent(_has_kubectl, "kubectl 1.27 or later", ["kubectl"], **kubectl)


if __name__ == "__main__":
    try:
        main()
    except StartupError as error:
        sys.exit(str(error))
