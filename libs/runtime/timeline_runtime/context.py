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
from timeline_runtime.tracing import Tracer
from timeline_runtime.witness import Witness
from timeline_runtime.writer import Writer
from timeline_store.database import Database


@dataclass(frozen=True)
class Context:
    settings: Settings
    keyring: Keyring
    db: Database
    broker: Broker
    heads: Heads
    witness: Witness
    writer: Writer
    metrics: Metrics
    stopping: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when the process is to end. An answer that would go on for ever ends then."""
    _topics: dict[str, asyncio.Event] = field(default_factory=dict)

    @property
    def tracer(self) -> Tracer:
        return self.broker.tracer

    def enqueued(self, topic: str) -> asyncio.Event:
        """Set it after committing an outbox row, so that this process's relay need not wait for its next sweep."""
        return self._topics.setdefault(topic, asyncio.Event())


@asynccontextmanager
async def open_context(settings: Settings) -> AsyncIterator[Context]:
    """Neither server has to be up yet. Commits in flight and their heads are finished on the way out."""
    keyring, broker, metrics = load_keyring(settings), Broker(settings, Tracer(settings)), Metrics()
    metrics.broker_connected.set_function(lambda: broker.is_connected)
    heads, witness = Heads(broker), Witness(broker, keyring)
    url = settings.database_url.get_secret_value()
    async with Database.open(url, settings.database_pool_size, settings.query_seconds) as db:
        ctx = Context(
            settings, keyring, db, broker, heads, witness, Writer(db, keyring, heads, witness, metrics), metrics
        )
        tasks = [asyncio.create_task(broker.run()), asyncio.create_task(heads.run())]
        tasks[0].add_done_callback(lambda _: ctx.stopping.set())
        try:
            await broker.first_attempt()  # So that the first write can consult the witness.
            yield ctx
        finally:
            await ctx.writer.finish()
            await heads.flush()
            await asyncio.to_thread(ctx.tracer.close)
            await cancel(tasks)


async def cancel(tasks: list[asyncio.Task[None]]) -> None:
    """Stop the tasks and wait for them. If one had failed, its error is raised."""
    while running := [task for task in tasks if task.cancel()]:
        await asyncio.wait(running, timeout=2)  # Python 3.11's `wait_for`, which libraries use, can swallow a cancel.
    for result in await asyncio.gather(*tasks, return_exceptions=True):
        if isinstance(result, Exception):
            raise result
