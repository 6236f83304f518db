"""The real servers that tests run on."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

from timeline_cli.local.servers import Nats, Postgres


@contextmanager
def private(kind):
    """A `Postgres` or `Nats` of the caller's own, which it may stop and start again."""
    with tempfile.TemporaryDirectory(prefix="timeline-test-") as folder:
        Path(folder).chmod(0o711)
        server = kind(Path(folder) / "server")
        server.start()
        try:
            yield server
        finally:
            server.stop()


@contextmanager
def postgres_url():
    """The URL of an ordinary role that may create databases."""
    with private(Postgres) as server:
        yield server.url


@contextmanager
def nats_url():
    with private(Nats) as server:
        yield server.url
