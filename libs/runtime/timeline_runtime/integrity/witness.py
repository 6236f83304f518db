"""The checkpoints that the witness has accepted, one for each tenant, in a key-value bucket outside the database."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from nats.js import JetStreamContext
from nats.js.errors import KeyNotFoundError
from nats.js.kv import KeyValue

from timeline_chain.checkpoints import Checkpoint, open_checkpoint
from timeline_chain.keys import Keyring
from timeline_chain.notes import BadNote
from timeline_contracts import subjects
from timeline_runtime.messaging.broker import BROKER_ERRORS, Broker

_PATIENCE_SECONDS = 2  # A commit may wait this long for the witness, and then goes on without it.
_QUIET_SECONDS = 5  # After a silence, so that a frozen broker does not slow every commit.


class WitnessUnavailable(Exception):
    """The witness cannot be asked, for the reason in the message. This is never an alarm."""


class Witnessed(NamedTuple):
    checkpoint: Checkpoint | None
    revision: int


class Witness:
    def __init__(self, broker: Broker, keyring: Keyring) -> None:
        self._broker, self._keyring = broker, keyring
        self._bucket: KeyValue | None = None
        self._quiet_until = 0.0

    async def get(self, tenant: str) -> Witnessed:
        """Give the tenant's witnessed checkpoint.

        Read it before the database: only then does a log that fails to extend it prove anything.
        One that no trusted key has signed proves nothing, so it counts as none.
        """
        async with self._open() as bucket:
            try:
                entry = await bucket.get(tenant)
            except KeyNotFoundError as gone:
                return Witnessed(None, gone.entry.revision if gone.entry else 0)
        try:
            checkpoint = open_checkpoint((entry.value or b"").decode(errors="replace"), self._keyring.trusted, tenant)
        except BadNote:
            checkpoint = None
        return Witnessed(checkpoint, entry.revision or 0)

    async def accept(self, checkpoint: Checkpoint, replacing: Witnessed) -> None:
        """Store a newer checkpoint. Raises `WitnessUnavailable` too if another replica was first."""
        async with self._open() as bucket:
            await bucket.update(checkpoint.tenant, checkpoint.note.encode(), replacing.revision)

    async def tenants(self) -> list[str]:
        async with self.asking() as js:
            prefix = f"$KV.{subjects.WITNESS_BUCKET}."
            info = await js.stream_info(f"KV_{subjects.WITNESS_BUCKET}", f"{prefix}>")
        return [subject.removeprefix(prefix) for subject in info.state.subjects or ()]

    @asynccontextmanager
    async def _open(self) -> AsyncIterator[KeyValue]:
        async with self.asking() as js:
            if self._bucket is None:
                self._bucket = await js.key_value(subjects.WITNESS_BUCKET)
            yield self._bucket

    @asynccontextmanager
    async def asking(self) -> AsyncIterator[JetStreamContext]:
        """Lend JetStream for a moment. Any failure of the broker in the block raises `WitnessUnavailable`."""
        if not self._broker.is_connected or time.monotonic() < self._quiet_until:
            raise WitnessUnavailable("the broker is not connected")
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                yield (await self._broker.client()).jetstream()
        except BROKER_ERRORS as error:
            if isinstance(error, TimeoutError):
                self._quiet_until = time.monotonic() + _QUIET_SECONDS
            raise WitnessUnavailable(f"its bucket did not answer ({type(error).__name__})") from error
