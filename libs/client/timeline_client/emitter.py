"""The emitter that loses nothing.

An event waits in memory, with a copy in the journal. One thread commits it to the spool, and another sends it.
"""

import atexit
import multiprocessing.util
import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from timeline_client.counters import Counters, log
from timeline_client.emitting import BaseEmitter
from timeline_client.journal import Journal
from timeline_client.senders import Sender, sole_tenant
from timeline_client.shipping import Shipper
from timeline_client.spool import Refused, Spool
from timeline_contracts.limits import MIB

_LINGER_SECONDS = 0.1  # Events gather this long between commits, so a power cut loses about this much.
_ORPHAN_SECONDS = 1
_DISK_PAUSE_SECONDS = 1
_POLL_SECONDS = 0.02
_DISK_ERRORS = (sqlite3.Error, OSError)


class Emitter(BaseEmitter):
    """Spools events on disk and sends them to Timeline in the background.

    Make one for the life of the process, before or after it forks. Workers share one `spool` on a local disk.

    What an earlier process left there is sent too. At exit, sending gets `exit_seconds`, and the rest stays spooled.
    A spool that cannot be opened raises here, and nothing raises afterwards.
    """

    def __init__(
        self,
        sender: Sender,
        spool: str | os.PathLike[str],
        *,
        tenant: str | None = None,
        redact: Iterable[str] = (),
        max_spool_bytes: int = 256 * MIB,
        max_memory_bytes: int = 32 * MIB,
        exit_seconds: float = 3,
    ) -> None:
        super().__init__(tenant=tenant, redact=redact)
        self._sender, self._spool = sender, Spool(spool, max_spool_bytes)
        self._max_memory_bytes, self._exit_seconds = max_memory_bytes, exit_seconds
        self._journal = Journal(self._spool.path)
        self._closed = False
        self._reset()
        with _FORKING:
            _EMITTERS.add(self)
        try:
            self._spool.waiting()
        except _DISK_ERRORS as error:
            raise OSError(f"Cannot use {self._spool.path} as the audit spool: {error}") from error
        self._start()

    def _reset(self) -> None:
        self._mutex = threading.RLock()  # Over what is in memory. A signal handler may emit while it is held.
        self._writing = threading.RLock()
        self._held: list[tuple[str, bytes]] = []  # The events that are not yet in the spool, each with its tenant.
        self._held_bytes = 0
        self._arrived = threading.Event()
        self._shipper: Shipper | None = None

    def _start(self) -> None:
        with self._mutex:
            if self._shipper is None and not self._closed:
                self._shipper = Shipper(self._spool, self._sender, self.counters)
                threading.Thread(target=self._keep_spooling, name="timeline-spooler", daemon=True).start()
                atexit.register(self.close)
                # The children of multiprocessing end without calling exit handlers.
                self._finalizer = multiprocessing.util.Finalize(None, self.close, exitpriority=0)

    def _after_fork(self) -> None:
        """Start afresh in a forked child.

        What is in memory is the parent's to spool, and its connections must never be closed here.
        """
        _INHERITED.append(self._shipper)
        self._journal.close()
        self.counters = Counters()
        self._reset()

    def default_tenant(self) -> str | None:
        """Return the emitter's `tenant`, or else the only one that its sender has credentials for."""
        return self.tenant or sole_tenant(self._sender)

    def _take(self, tenant: str, event: bytes) -> bool:
        with self._mutex:
            if room := self._held_bytes + len(event) <= self._max_memory_bytes:
                self._held.append((tenant, event))
                self._held_bytes += len(event)
                self._journal.append(tenant, event)
        if not room:
            self.counters.dropped(1, "too many were waiting for the disk (max_memory_bytes)")
        elif self._closed:
            self._last_write()
        elif not self._arrived.is_set():
            self._arrived.set()
            self._start()
        return room

    def _keep_spooling(self) -> None:
        next_search = 0.0
        while not self._closed:
            self._arrived.clear()
            if not self._write():
                self._arrived.set()
                time.sleep(_DISK_PAUSE_SECONDS)
            if time.monotonic() >= next_search:
                next_search = time.monotonic() + _ORPHAN_SECONDS
                self._adopt_orphans()
            time.sleep(_LINGER_SECONDS)
            self._arrived.wait(_ORPHAN_SECONDS)

    def _adopt_orphans(self) -> bool:
        """Spool what processes that have ended left in their journals. False if the disk fails."""
        with self._writing:
            try:
                if not self._closed:
                    self._journal.adopt_orphans(self._commit)
            except _DISK_ERRORS as error:
                log.error("Audit events of an ended process wait beside %s: %s.", self._spool.path, error)
                return False
        return True

    def _commit(self, events: list[tuple[str, bytes]]) -> None:
        left_out = self._spool.add(events) if events else []
        self.counters.count("spooled", len(events) - len(left_out))
        for tenant in set(left_out):
            self.counters.dropped(left_out.count(tenant), f"the spool has no room for {tenant} (max_spool_bytes)")

    def _write(self) -> bool:
        """Move the events in memory to the spool. If the disk fails they stay in memory, and this returns False."""
        with self._writing:
            with self._mutex:
                self._journal.seal()
                events = self._held.copy()
            try:
                self._commit(events)
            except _DISK_ERRORS as error:
                log.error("Audit events wait in memory, because %s cannot be written: %s.", self._spool.path, error)
                return False
            self._forget(len(events))
            self._journal.discard_sealed()
        return True

    def _forget(self, count: int) -> None:
        """Let go of the oldest events in memory."""
        with self._mutex:
            self._held_bytes -= sum(len(event) for _, event in self._held[:count])
            del self._held[:count]

    def _last_write(self) -> None:
        with self._writing:
            if not self._write():
                self.counters.dropped(lost := len(self._held), "the spool could not be written before the end")
                self._forget(lost)
            with self._mutex:
                self._journal.close()
            self._spool.close()
        self.counters.report(now=True)

    def persist(self, event: Mapping[str, Any], *, tenant: str | None = None) -> bool:
        with self._writing:  # Without the lock, the spooling thread could drop it unseen.
            self._write()
            dropped = self.stats.dropped
            return super().persist(event, tenant=tenant) and self._write() and self.stats.dropped == dropped

    def flush(self, seconds: float | None = None) -> bool:
        deadline = time.monotonic() + (self._exit_seconds if seconds is None else seconds)
        if not (self._adopt_orphans() and self._write()):
            return False
        with suppress(*_DISK_ERRORS):
            if first := self._spool.span():
                self._start()
            if first and self._shipper:
                self._shipper.hurry()
            while first and (left := self._spool.span()) and left[0] <= first[1]:
                if time.monotonic() >= deadline:
                    return False
                time.sleep(_POLL_SECONDS)
            return True
        return False

    def close(self) -> None:
        """Flush and stop; it is called at exit. An event emitted later is written to the spool by its caller."""
        if self._closed:
            return
        if self._shipper and not self.flush():
            log.warning("Audit events wait in %s until an emitter runs again.", self._spool.path)
        with self._mutex:
            self._closed = True
        self._arrived.set()
        if self._shipper:
            self._shipper.stop()
        self._last_write()
        atexit.unregister(self.close)
        self._finalizer.cancel()

    def waiting(self) -> dict[str, int]:
        """Count each tenant's events in the spool, from any process."""
        return self._spool.waiting()

    def refused(self) -> list[Refused]:
        """Return the newest events that Timeline refused for good, up to a tenth of `max_spool_bytes`."""
        return self._spool.refused()


_EMITTERS: weakref.WeakSet[Emitter] = weakref.WeakSet()
_FORKING = threading.RLock()
_INHERITED: list[object] = []
_PAUSED: list[Emitter] = []


def _before_fork() -> None:
    _FORKING.acquire()
    for emitter in _EMITTERS:
        _PAUSED.append(emitter)
        emitter._spool.pause()


def _after_fork(*, child: bool) -> None:
    while _PAUSED:
        emitter = _PAUSED.pop()
        emitter._spool.resume()
        if child:
            emitter._after_fork()
    _FORKING.release()


os.register_at_fork(
    before=_before_fork,
    after_in_parent=lambda: _after_fork(child=False),
    after_in_child=lambda: _after_fork(child=True),
)
