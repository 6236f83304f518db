"""Private servers with fsync on, as `timeline up` runs them, and services as processes of their own."""

import itertools
import tempfile
import uuid
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import asyncpg
from yarl import URL

from bench.load import post_all
from tests.support import servers
from tests.support.stack import ISSUER, SECRET, make_token, replica
from timeline_chain.keys import SigningKey
from timeline_store.schema import migrate

TENANT = "bench"
BATCH = 1000


class Rig:
    def __init__(self, postgres, nats, folder):
        self._postgres, self.nats, self.folder = postgres, nats, folder
        self.key = SigningKey.generate("bench.example")
        self.token = make_token(TENANT, exp=2**32)
        (folder / "signing.key").write_text(self.key.secret_text())

    @asynccontextmanager
    async def database(self):
        """A new one, migrated. Gives a connection to it, and the services' settings for it."""
        name = f"bench_{uuid.uuid4().hex}"
        url = str(URL(self._postgres.url).with_path(name))
        admin = await asyncpg.connect(self._postgres.url)
        await admin.execute(f"CREATE DATABASE {name}")
        await migrate(url)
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
            await admin.execute(f"DROP DATABASE {name}")
            await admin.close()

    @asynccontextmanager
    async def service(self, name, environment):
        with replica(name, environment, self.folder / f"{name}.log") as one:
            await one.ready()
            yield one

    async def post_batches(self, ingest, events):
        """Returns the seconds that it took."""
        events = iter(events)
        batches = iter(lambda: list(itertools.islice(events, BATCH)), [])
        bodies = (b"[%b]" % b",".join(batch) for batch in batches)
        return (await post_all(f"{ingest.url}/api/v1/audit/ingest/batch", self.token, bodies, 4))[0]


@contextmanager
def open_rig():
    with (
        servers.private(servers.Postgres) as postgres,
        servers.private(servers.Nats) as nats,
        tempfile.TemporaryDirectory(prefix="timeline-bench-") as folder,
    ):
        yield Rig(postgres, nats, Path(folder))


async def expect_entries(conn, count):
    if (found := await conn.fetchval("SELECT count(*) FROM timeline.unified_audit_events")) != count:
        raise RuntimeError(f"{count} events were sent, and {found} stored")
