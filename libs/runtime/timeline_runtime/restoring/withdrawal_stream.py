"""The broker's copies of withdrawals, in a stream beside the witness that keeps each of them for good."""

from hashlib import sha256

from nats.js.api import Header
from nats.js.errors import APIError, NotFoundError

from timeline_contracts import subjects
from timeline_runtime.integrity.witness import Witness
from timeline_runtime.messaging.broker import Broker
from timeline_runtime.messaging.streams import create_stream
from timeline_runtime.settings import Settings
from timeline_store.access.comparison import StreamPlace

_WRONG_LAST_SEQUENCE = 10071  # JetStream's error code for a message whose expected last sequence is wrong.


class WithdrawalStream:
    """Each method raises `WitnessUnavailable` if the broker does not answer."""

    def __init__(self, broker: Broker, witness: Witness, settings: Settings) -> None:
        self._broker, self._witness, self._settings = broker, witness, settings

    async def end(self) -> StreamPlace:
        """Give the place of the last message, and make the stream if it is missing."""
        async with self._witness.asking() as js:
            try:
                info = await js.stream_info(subjects.WITHDRAWALS_STREAM)
            except NotFoundError:
                await create_stream(await self._broker.client(), self._settings, subjects.WITHDRAWALS_STREAM)
                info = await js.stream_info(subjects.WITHDRAWALS_STREAM)
        return StreamPlace(str(info.created), info.state.last_seq)

    async def read(self, message: int) -> bytes:
        """Give a message's body, which is empty if somebody has deleted it."""
        async with self._witness.asking() as js:
            try:
                return (await js.get_msg(subjects.WITHDRAWALS_STREAM, message)).data or b""
            except NotFoundError:
                return b""

    async def add(self, tenant: str, sealed: bytes) -> None:
        """Store a withdrawal, unless the stream has it already."""
        subject, if_first = subjects.withdrawal(sha256(sealed).hexdigest(), tenant), "0"
        async with self._witness.asking() as js:
            try:
                await js.publish(subject, sealed, headers={Header.EXPECTED_LAST_SUBJECT_SEQUENCE.value: if_first})
            except APIError as error:
                if error.err_code != _WRONG_LAST_SEQUENCE:
                    raise
