"""`timeline up`, from the data folder to the running services."""

import asyncio
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from timeline_chain.keys import SigningKey
from timeline_cli.demo.tenant import fill_demo_tenant
from timeline_cli.local.anomaly_process import ANOMALY, AnomalyProcess, anomaly_process
from timeline_cli.local.nats import Nats
from timeline_cli.local.ports import LOOPBACK, is_free
from timeline_cli.local.postgres import Postgres
from timeline_cli.local.process import Server
from timeline_cli.local.welcome import welcome
from timeline_cli.local_state import data_folder, given_environment, published
from timeline_cli.operator.environment import read_settings
from timeline_cli.operator.event_loop import on_stop_signal
from timeline_cli.operator.migration import migrate_servers
from timeline_cli.operator.services import SERVICES, service_builder
from timeline_cli.private_files import make_folder, open_private, read_or_create, try_lock
from timeline_runtime.loops import cancel
from timeline_runtime.serving import serving
from timeline_runtime.settings import Settings, StartupError
from timeline_runtime.telemetry.logs import configure_logs

_NAME = "timeline.localhost"
_WATCH_SECONDS = 0.2


async def run_stack(port: int, *, demo: bool) -> None:
    """Run the private servers and every service until a stop signal.

    Starting and stopping a server blocks the loop, so a signal never cuts either short.
    """
    folder = data_folder()
    with _sole_use(folder), ExitStack() as started:
        if port and not is_free(port):
            raise StartupError(f"Cannot listen on {LOOPBACK}:{port}: it is taken or reserved. Choose another --port.")
        environment = _with_keys(folder, _given_settings())
        servers = _private_servers(folder, environment)
        read_settings(environment | _urls(servers))  # A wrong setting is told before anything starts.
        for server in servers.values():
            click.echo(f"Starting {server.name} in {server.folder}", err=True)
            started.callback(server.stop)
            server.start()
        async with anomaly_process() as anomaly:
            await _serve(environment | _urls(servers), port, folder, list(servers.values()), anomaly, demo)


async def _serve(
    environment: dict[str, str], port: int, folder: Path, servers: Sequence[Server], anomaly: AnomalyProcess, demo: bool
) -> None:
    settings = read_settings(environment)
    configure_logs(environment.get("TIMELINE_LOG_LEVEL", "warning"))
    await migrate_servers(settings)
    builders = [service_builder(name) for name in SERVICES if name != ANOMALY]
    started = asyncio.Event()
    async with serving(settings, builders, LOOPBACK, port, has_started=started.is_set) as running:
        url = f"http://{LOOPBACK}:{running.port}"
        settings.public_url = settings.public_url or url
        await anomaly.start(environment | {"TIMELINE_PUBLIC_URL": settings.public_url}, running.ctx.metrics.registry)
        following = asyncio.create_task(anomaly.follow())
        following.add_done_callback(lambda _: running.ctx.stopping.set())
        try:
            environment |= {"TIMELINE_URL": url, "TIMELINE_DATA_DIR": str(folder)}
            if demo:
                await fill_demo_tenant(running.ctx, folder, environment)
            on_stop_signal(running.ctx.stopping.set)
            with published(folder, environment):
                started.set()  # A script that waits for /health/ready runs `timeline env` next.
                click.echo(welcome(environment))
                await _watch(servers, running.ctx.stopping)
        finally:
            await cancel([following])


@contextmanager
def _sole_use(folder: Path) -> Iterator[None]:
    try:
        make_folder(folder)
        lock = open_private(folder / "up.lock")
    except OSError as error:
        raise StartupError(f"TIMELINE_DATA_DIR: cannot use {folder}: {error.strerror}.") from None
    with lock:
        if not try_lock(lock):
            raise StartupError(f"`timeline up` is already running in {folder}. Use another TIMELINE_DATA_DIR.")
        yield


def _given_settings() -> dict[str, str]:
    """Return the environment's settings, with paths made absolute because `timeline env` hands them on."""
    names = {f"TIMELINE_{name.upper()}" for name in Settings.model_fields}
    return {
        name: str(Path(value).absolute()) if name.endswith("_FILE") else value
        for name, value in given_environment().items()
        if name in names
    }


def _with_keys(folder: Path, given: Mapping[str, str]) -> dict[str, str]:
    """Add the folder's own keys to the settings. A given issuer gets no secret: nobody else should sign in its name."""
    made = {}
    if "TIMELINE_SIGNING_KEY_FILE" not in given:
        read_or_create(folder / "signing.key", lambda: SigningKey.generate(_NAME).secret_text())
        made["TIMELINE_SIGNING_KEY_FILE"] = str(folder / "signing.key")
    if "TIMELINE_JWT_ISSUER" not in given:
        made["TIMELINE_JWT_ISSUER"] = _NAME
        made["TIMELINE_JWT_SECRET"] = read_or_create(folder / "token.secret", lambda: secrets.token_hex(32))
    if "TIMELINE_CONNECTOR_KEY" not in given:
        made["TIMELINE_CONNECTOR_KEY"] = read_or_create(folder / "connector.key", secrets.token_hex)
    return {**made, **given}


def _private_servers(folder: Path, given: Mapping[str, str]) -> dict[str, Server]:
    """Return the servers to run, by the setting that each stands in for.

    A shell may still hold a private server's URL from `timeline env`.
    """
    kinds: dict[str, type[Server]] = {"TIMELINE_DATABASE_URL": Postgres, "TIMELINE_NATS_URL": Nats}
    servers = {}
    for setting, kind in kinds.items():
        home = folder / kind.name.lower()
        if setting not in given or (home.exists() and kind(home).is_named_by(given[setting])):
            servers[setting] = kind(home)
    return servers


def _urls(servers: Mapping[str, Server]) -> dict[str, str]:
    return {setting: server.url for setting, server in servers.items()}


async def _watch(servers: Sequence[Server], stopping: asyncio.Event) -> None:
    while not stopping.is_set():
        for server in servers:
            if not server.is_running:
                raise server.failure("has stopped")
        await asyncio.sleep(_WATCH_SECONDS)
