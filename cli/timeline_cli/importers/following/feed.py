"""A reader that is handed a file's bytes as they come, so that one loop can follow many files.

The readers ask for their bytes and wait for them. Each therefore has a thread, which runs only while its caller waits.
"""

import threading
from collections.abc import Iterator
from enum import Enum, auto
from queue import Queue, SimpleQueue
from typing import BinaryIO, cast

from timeline_contracts.errors import Refusal
from timeline_formats.readers.streams import EventReader, Item, Stream


class _Signal(Enum):
    PAUSE = auto()
    END = auto()
    ABANDON = auto()


class Feed:
    """Each method gives the items that follow from it, and the caller must take all of them before the next call."""

    def __init__(self, reader: EventReader, name: str, named: bool) -> None:
        self._reader = reader
        self._input: SimpleQueue[bytes | _Signal] = SimpleQueue()
        self._output: Queue[Item | Exception | _Signal] = Queue(1000)
        self._unread, self._has_ended = b"", False
        self.is_over = False
        """The reader takes no more, since the file has ended, is no log, or is refused from some point on."""
        stream = Stream(name, cast(BinaryIO, self), named, may_grow=True, live=True, any_ratio=True)
        threading.Thread(target=self._run, args=(stream,), daemon=True).start()
        self._output.get()  # Its first request for bytes.

    def give(self, data: bytes) -> Iterator[Item]:
        return self._exchange(data)

    def pause(self) -> Iterator[Item]:
        """Stop waiting for a line that might have changed the last ones' meaning."""
        return self._exchange(_Signal.PAUSE)

    def end(self) -> Iterator[Item]:
        return self._exchange(_Signal.END)

    def abandon(self) -> None:
        for _ in self._exchange(_Signal.ABANDON):
            pass

    def _exchange(self, message: bytes | _Signal) -> Iterator[Item]:
        if self.is_over:
            return
        self._input.put(message)
        while isinstance(answer := self._output.get(), Item):
            yield answer
        self.is_over = answer is not _Signal.PAUSE
        if isinstance(answer, Exception):
            raise answer

    def _run(self, stream: Stream) -> None:
        try:
            for item in self._reader.read(stream):
                self._output.put(item)
        except Exception as error:
            self._output.put(error)
        else:
            self._output.put(_Signal.END)

    def seekable(self) -> bool:
        return False

    def read(self, size: int) -> bytes:
        """For the reader, in its thread."""
        while not (self._unread or self._has_ended):
            self._output.put(_Signal.PAUSE)
            message = self._input.get()
            if isinstance(message, bytes):
                self._unread = message
            elif message is _Signal.PAUSE:
                for item in self._reader.held_back():
                    self._output.put(item)
            else:
                self._has_ended = True
                if message is _Signal.ABANDON:
                    raise Refusal(400, "abandoned", "Nobody waits for the rest.")
        data, self._unread = self._unread[:size], self._unread[size:]
        return data
