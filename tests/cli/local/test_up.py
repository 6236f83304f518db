import json
import os
import re
import signal
import socket
import stat
import subprocess
from datetime import datetime
from functools import partial

import asyncpg
import nats
import psutil
import pytest
from yarl import URL

from tests.support.stack import eventually, run_cli
from timeline_cli.demo.events import demo_events
from timeline_cli.local.nats import Nats
from timeline_cli.local.ports import is_free
from timeline_client import Client


def shell(command, **variables):
    """The output of a line pasted into another terminal, which has none of our settings."""
    environment = {"PATH": os.environ["PATH"], **variables}
    return subprocess.run(command, shell=True, env=environment, capture_output=True, text=True, check=True).stdout


def count(running, **variables):
    return json.loads(shell(running.read, **variables))["totalCount"]


def ports(settings):
    return [URL(settings[f"TIMELINE_{name}"]).port for name in ("URL", "DATABASE_URL", "NATS_URL")]


def main_process(home):
    return int((home / "server.lock").read_text())


def anomaly_processes(running):
    return [child for child in psutil.Process(running.process.pid).children() if "anomaly" in child.cmdline()[-1]]


async def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def has_items(page):
    return (await page()).items


async def counts_alerts(running):
    """The anomaly service's own metrics are among the stack's, and no metric is there twice."""
    metrics = shell(f"curl --fail {running.url}/metrics")
    names = re.findall(r"(?m)^# TYPE (\S+)", metrics)
    assert len(names) == len(set(names))
    return "\ntimeline_alerts_total{" in metrics


async def test_the_stack_does_what_it_prints_keeps_its_secrets_and_stops_on_sigterm(up, timeline, folder):
    running = await up().ready()
    assert count(running) == 0
    shell(running.write)
    assert "My first event" in shell(running.read)
    token = shell(running.others[0]).strip()
    page = shell(f"curl --fail {running.url}/api/v1/audit/events -H 'Authorization: Bearer {token}'")
    assert json.loads(page)["totalCount"] == 1

    settings = json.loads(timeline("env", "--json").stdout)
    assert settings["TIMELINE_URL"] == running.url
    exported = shell('eval "$EXPORTS"; env', EXPORTS=timeline("env").stdout).splitlines()
    assert dict(line.split("=", 1) for line in exported if line.startswith("TIMELINE_")) == settings

    files = [path for path in folder.rglob("*") if path.is_file()]
    assert {"signing.key", "token.secret", "password", "server.conf", "running.json"} <= {path.name for path in files}
    assert [path for path in files if stat.S_IMODE(path.stat().st_mode) != 0o600] == []

    database_url, nats_url = URL(settings["TIMELINE_DATABASE_URL"]), URL(settings["TIMELINE_NATS_URL"])
    sql = await asyncpg.connect(str(database_url))
    facts = await sql.fetchrow(
        "SELECT rolsuper OR rolbypassrls, current_setting('fsync'), current_setting('listen_addresses')"
        " FROM pg_roles WHERE rolname = current_user"
    )
    await sql.close()
    assert tuple(facts) == (False, "on", "127.0.0.1")
    with pytest.raises(asyncpg.InvalidPasswordError):
        await asyncpg.connect(str(database_url.with_password("wrong")))
    stranger = nats.NATS()
    with pytest.raises(nats.errors.Error, match="Authorization Violation"):
        await stranger.connect(str(nats_url.with_user(None)), allow_reconnect=False)
    await stranger.close()

    second = up()
    assert second.process.wait(120) == 1
    assert second.output.count("\n") == 1
    assert "already running" in second.output
    assert count(running) == 1

    assert not any(map(is_free, ports(settings)))
    assert running.end(signal.SIGTERM) == 0, running.output
    assert all(map(is_free, ports(settings)))
    assert "No local stack is running" in timeline("env").stderr


async def test_the_data_outlasts_kill_9_and_the_demo_is_filled_once(up, timeline, folder):
    first = await up("--demo").ready()
    demo = len(list(demo_events(datetime.fromisoformat((folder / "demo.end").read_text().strip()))))
    assert count(first) == demo > 1000
    [token] = re.findall(rf"^{first.url}/console/#token=(\S+)$", first.output, re.MULTILINE)
    trace = shell(f"curl {first.url}/api/v1/timeline/hlc/scan-1042 -H 'Authorization: Bearer {token}'")
    assert json.loads(trace)["totalCount"] == 10
    async with Client(first.url, token) as client:
        for shown in client.sources, client.destinations, client.members, client.holds, client.saved_searches:
            assert await shown(), shown
        for page in client.alerts, client.api_keys, client.erasures, client.dead_letters:
            await eventually(partial(has_items, page))
    await eventually(partial(counts_alerts, first))
    shell(first.write)
    settings = json.loads(timeline("env", "--json").stdout)
    [rules] = anomaly_processes(first)

    # NATS is left behind, and PostgreSQL crashes too.
    first.end(signal.SIGKILL)
    os.kill(main_process(folder / "postgresql"), signal.SIGKILL)
    assert "No local stack is running" in timeline("env").stderr
    await eventually(partial(has_ended, rules))

    # The shell still holds what `timeline env` printed.
    second = await up("--demo", **settings).ready()
    assert "Filling" in first.output
    assert "Filling" not in second.output
    assert count(second) == demo + 1
    assert (await run_cli("verify", "--tenant", "demo", environment=dict(os.environ))).returncode == 0
    settings = json.loads(timeline("env", "--json").stdout)

    os.kill(main_process(folder / "nats"), signal.SIGKILL)
    assert second.process.wait(120) == 1
    assert "NATS has stopped" in second.output
    assert all(map(is_free, ports(settings)))


async def test_given_servers_and_keys_are_used_and_outlast_ctrl_c(up, timeline, folder, environment, api):
    running = await up(**environment).ready()
    assert [path.name for path in folder.iterdir() if path.suffix not in (".lock", ".json")] == []
    assert json.loads(timeline("env", "--json").stdout).items() >= environment.items()
    shell(running.write)
    assert running.end(signal.SIGINT) == 0, running.output
    api.token = timeline("token", "--tenant", "demo", "--scope", "timeline:read", **environment).stdout.strip()
    assert await api.count() == 1

    again = await up(**environment).ready()
    anomaly_processes(again)[0].kill()
    assert again.process.wait(120) == 1
    assert "The anomaly service has stopped" in again.output


def test_a_wrong_setting_or_a_taken_port_is_named_before_any_server_starts(timeline, folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = timeline("up", "--port", taken.getsockname()[1])
    assert refused.exit_code == 1
    assert "Choose another --port" in refused.stderr
    refused = timeline("up", "--port", 0, TIMELINE_DATABASE_POOL_SIZE="many")
    assert refused.exit_code == 1
    assert "TIMELINE_DATABASE_POOL_SIZE" in refused.stderr
    assert list(folder.rglob("server.log")) == []


def test_nats_flushes_before_it_acknowledges_where_it_can(tmp_path):
    server = Nats(tmp_path)
    assert server.configuration((2, 10))["jetstream"] == {"sync_interval": "always"}
    assert server.configuration((2, 9))["jetstream"] == {}
