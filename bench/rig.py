"""The rig gives each part private servers with fsync on, databases on them, and services as processes."""

import itertools
import os
import subprocess
import tempfile
import uuid
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import asyncpg
import nats
from yarl import URL

from bench.events import make_events
from bench.load import post_all
from tests.support import servers
from tests.support.stack import ISSUER, SECRET, Replica, make_token, replica
from timeline_chain.keys import SigningKey
from timeline_store.database import Database
from timeline_store.eventing import positions
from timeline_store.followers import TALLIES
from timeline_store.log import tallies
from timeline_store.schema import migrate

TENANT = "bench"
BATCH = 1000
LOG_SEED = 0
SCALE = float(os.environ.get("BENCH_SCALE", "1"))


def scaled(size, least=1):
    """Apply BENCH_SCALE to a size. `least` is the smallest at which the measurement still means something."""
    return max(round(size * SCALE), least)


SIZES = SMALL, LARGE = scaled(100_000, least=2000), scaled(1_000_000, least=20_000)


class Rig:
    def __init__(self, postgres, broker, folder):
        self._postgres, self.nats, self.folder = postgres, broker, folder
        self._logs = {}
        self.key = SigningKey.generate("bench.example")
        self.token = make_token(TENANT, exp=2**32)
        (folder / "signing.key").write_text(self.key.secret_text())

    @property
    def postgres_pid(self):
        return int((self._postgres.folder / "data/postmaster.pid").read_text().splitlines()[0])

    @asynccontextmanager
    async def database(self, migrated=True):
        """Create a database for the block. Yields a connection to it, and the services' settings for it."""
        async with self._temporary("template1", migrated) as opened:
            yield opened

    @asynccontextmanager
    async def log(self, size):
        """Open a database that holds `make_events(size, LOG_SEED)`, and yield what `database` does.

        It is loaded once and shared by all parts, so add no events to it, and remove none.
        """
        async with self._open(await self._loaded(size)) as opened:
            yield opened

    @asynccontextmanager
    async def copy_of_log(self, size):
        """Open a copy of `log`, for a part that changes it. The original must not be open meanwhile."""
        async with self._temporary(await self._loaded(size)) as opened:
            yield opened

    async def drop_log(self, size):
        """Give back the disk of a log that no later part reads."""
        await self._administer(f"DROP DATABASE {self._logs.pop(size)}")

    async def _loaded(self, size):
        if size not in self._logs:
            name = await self._create("template1")
            async with self._open(name) as (conn, environment):
                async with self.service("ingest", environment) as ingest:
                    await self.post_batches(ingest, make_events(size, LOG_SEED))
                await expect_entries(conn, size)
                async with Database.open(environment["TIMELINE_DATABASE_URL"]) as db:
                    for first in range(1, size + 1, 10_000):
                        async with db.writing() as writing:
                            last = min(first + 9_999, size)
                            await positions.move(writing, TALLIES.name, TENANT, positions.Position(0, last))
                            await tallies.add(writing, TENANT, first, last)
                await conn.execute("VACUUM ANALYZE")
            self._logs[size] = name
        return self._logs[size]

    async def _administer(self, statement):
        admin = await asyncpg.connect(self._postgres.url)
        await admin.execute(statement)
        await admin.close()

    async def _create(self, template):
        name = f"bench_{uuid.uuid4().hex}"
        await self._administer(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY")
        return name

    @asynccontextmanager
    async def _temporary(self, template, migrated=True):
        name = await self._create(template)
        try:
            async with self._open(name, migrated) as opened:
                yield opened
        finally:
            await self._administer(f"DROP DATABASE {name}")

    @asynccontextmanager
    async def _open(self, name, migrated=True):
        url = str(URL(self._postgres.url).with_path(name))
        if migrated:
            await migrate(url)
        await self._empty_broker()
        conn = await asyncpg.connect(url)
        if [await conn.fetchval(f"SHOW {setting}") for setting in ("fsync", "synchronous_commit")] != ["on", "on"]:
            raise RuntimeError("the server does not flush its commits")
        environment = {
            "TIMELINE_DATABASE_URL": url,
            "TIMELINE_NATS_URL": self.nats.url,
            "TIMELINE_SIGNING_KEY_FILE": str(self.folder / "signing.key"),
            "TIMELINE_JWT_ISSUER": ISSUER,
            "TIMELINE_JWT_SECRET": SECRET,
        }
        try:
            yield conn, environment
        finally:
            await conn.close()

    async def _empty_broker(self):
        """Purge every stream, because the witness would take another database's checkpoints for a fork."""
        async with await nats.connect(self.nats.url) as broker:
            for stream in await broker.jetstream().streams_info():
                await broker.jetstream().purge_stream(stream.config.name)

    @asynccontextmanager
    async def service(self, name, environment):
        """Run a service as a process for the block, which begins once it is ready."""
        with replica(name, environment, self.folder / f"{name}.log") as service:
            await service.ready()
            yield service

    @asynccontextmanager
    async def up(self, environment):
        """Run `timeline up` for the block, on the given database and with a NATS of its own."""
        with tempfile.TemporaryDirectory(prefix="timeline-bench-") as data:
            environment = {**environment, "TIMELINE_DATA_DIR": data, "PATH": os.environ["PATH"]}
            del environment["TIMELINE_NATS_URL"]
            stack = Replica("all", environment, self.folder / "up.log")
            stack.command[stack.command.index("serve") : stack.command.index("--port")] = ["up"]
            stack.start(stdout=subprocess.DEVNULL)
            try:
                await stack.ready()
                yield stack
            finally:
                stack.process.terminate()
                stack.process.wait()

    async def post_batches(self, ingest, events, path="audit/ingest/batch"):
        """POST the events in batches, on four connections. Returns the seconds that it took."""
        events = iter(events)
        batches = iter(lambda: list(itertools.islice(events, BATCH)), [])
        bodies = (b"[%b]" % b",".join(batch) for batch in batches)
        return (await post_all(f"{ingest.url}/api/v1/{path}", self.token, bodies, 4)).seconds

    async def post_singles(self, ingest, events, connections=64):
        """POST each event in a request of its own. Returns their `Timing`."""
        return await post_all(f"{ingest.url}/api/v1/audit/ingest", self.token, events, connections)


@contextmanager
def open_rig():
    with (
        servers.private(servers.Postgres) as postgres,
        servers.private(servers.Nats) as broker,
        tempfile.TemporaryDirectory(prefix="timeline-bench-") as folder,
    ):
        yield Rig(postgres, broker, Path(folder))


async def count_events(conn):
    return await conn.fetchval("SELECT count(*) FROM timeline.unified_audit_events WHERE module <> '_system'")


async def expect_entries(conn, count):
    """Fail unless exactly so many events are stored, so that no rate is reported for work that was not done."""
    if (found := await count_events(conn)) != count:
        raise RuntimeError(f"{count} events were sent, and {found} stored")
