"""Each tenant's budget in one HTTP server: its requests in progress, their bytes, and its turns at the database."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web

from timeline_contracts.errors import Refusal
from timeline_runtime.settings import Settings
from timeline_runtime.sharing.meter import Meter
from timeline_runtime.sharing.turns import Turns

_COMPANY_SECONDS = 300  # The server counts as shared for this long after requests of two tenants have met.


class Budgets:
    """The state that all requests share. An `Exchange` draws on it for one request."""

    def __init__(self, settings: Settings, meter: Meter) -> None:
        self.settings, self.meter = settings, meter
        self.reading, self.writing = Turns(settings.database_pool_size), Turns(settings.database_pool_size)
        self._requests: Counter[str] = Counter()
        self._bytes: Counter[str] = Counter()
        self._last_tenant: str | None = None
        self._shared_until = 0.0

    @contextmanager
    def in_progress(self, tenant: str, request: web.Request) -> Iterator[None]:
        """Count a request as in progress until the block ends, or raise 429. The meter hears how it went."""
        self._notice(tenant)
        self._requests[tenant] += 1
        try:
            if self._requests[tenant] > (limit := self.settings.max_tenant_requests):
                detail = f"This tenant has {limit:,} requests in progress (TIMELINE_MAX_TENANT_REQUESTS)."
                raise Refusal(429, "too_many_requests", detail)
            yield
        except Refusal as refusal:
            if refusal.status == 429:
                self.meter.refused(tenant, refusal.error_code)
            raise
        finally:
            used = self.meter.of(tenant)
            used.requests += 1
            used.received_bytes += request.content.total_bytes
            self._requests[tenant] -= 1
            if not self._requests[tenant]:
                del self._requests[tenant], self._bytes[tenant]

    def _notice(self, tenant: str) -> None:
        """Hold each tenant to a quarter of the reading connections, while there is more than one tenant.

        A slow query takes a whole core of the database, so the others need more than a free connection.
        """
        now, pool = time.monotonic(), self.settings.database_pool_size
        if self._last_tenant not in (None, tenant):
            self._shared_until = now + _COMPANY_SECONDS
        self._last_tenant = tenant
        self.reading.per_tenant = max(pool // 4, 1) if now < self._shared_until else pool

    def buffer(self, tenant: str, size: int) -> None:
        """Count bytes that a request in progress keeps in memory. A negative size gives them back."""
        self._bytes[tenant] += size

    def is_full(self, tenant: str, own_bytes: int) -> bool:
        """Say whether the tenant's other requests keep too many bytes, for one that keeps `own_bytes` itself."""
        return self._bytes[tenant] - own_bytes > self.settings.max_tenant_buffered_bytes

    def too_much_buffered(self) -> Refusal:
        detail = (
            f"Over {self.settings.max_tenant_buffered_bytes:,} bytes of this tenant's answers are unread, or of its "
            "requests unanswered (TIMELINE_MAX_TENANT_BUFFERED_BYTES)."
        )
        return Refusal(429, "too_much_buffered", detail)
