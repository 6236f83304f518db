"""The private servers, for `timeline up`, the tests and the benchmarks."""

from timeline_cli.local.nats import Nats
from timeline_cli.local.ports import free_port
from timeline_cli.local.postgres import Postgres

__all__ = ["Nats", "Postgres", "free_port"]
