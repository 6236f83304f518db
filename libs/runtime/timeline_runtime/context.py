"""What a service is given to work with."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from timeline_chain.keys import Keyring
from timeline_runtime.broker import Broker
from timeline_runtime.heads import Heads
from timeline_runtime.keys import load_keyring
from timeline_runtime.metrics import Metrics
from timeline_runtime.settings import Settings
from timeline_runtime.writer import Writer
from timeline_store.database import Database


@dataclass(frozen=True)
class Context:
    settings: Settings
    keyring: Keyring
    db: Database
    broker: Broker
    heads: Heads
    writer: Writer
    metrics: Metrics
    stopping: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when the process is to end. An answer that would go on for ever ends then."""


@asynccontextmanager
async def open_context(settings: Settings) -> AsyncIterator[Context]:
    """Neither server has to be up yet. Commits in flight and their heads are finished on the way out."""
    keyring, broker, metrics = load_keyring(settings), Broker(settings), Metrics()
    heads = Heads(broker)
    url = settings.database_url.get_secret_value()
    async with Database.open(url, settings.database_pool_size, settings.query_seconds) as db:
        ctx = Context(settings, keyring, db, broker, heads, Writer(db, keyring, heads, metrics), metrics)
        tasks = [asyncio.create_task(broker.run()), asyncio.create_task(heads.run())]
        tasks[0].add_done_callback(lambda _: ctx.stopping.set())
        try:
            yield ctx
        finally:
            await ctx.writer.finish()
            await heads.flush()
            await cancel(tasks)


async def cancel(tasks: list[asyncio.Task[None]]) -> None:
    """Stop the tasks and wait for them. If one had failed, its error is raised."""
    for task in tasks:
        task.cancel()
    for result in await asyncio.gather(*tasks, return_exceptions=True):
        if isinstance(result, Exception):
            raise result
