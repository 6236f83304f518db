"""What the cycles found, as metrics. They are read from the database, so every replica gives the same."""

from collections.abc import Iterable

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from timeline_runtime.telemetry.metrics import Metrics
from timeline_store.database import Connection, Database
from timeline_store.eventing.positions import EVERYONE, RETENTION, VERIFICATION
from timeline_store.integrity.breaks import known_reason
from timeline_store.log.installation import list_tenants

# A cycle visits only the tenants that have a head, so one that lost it would keep its last result.
_CHAINS = f"""
    SELECT CASE WHEN h.tenant_id IS NULL THEN 'log_vanished'
                ELSE coalesce({known_reason("h.tenant_id")}, CASE WHEN p.epoch > 0 THEN 'verified' END, 'pending') END,
           count(*), extract(epoch FROM min(moved_at))::float
    FROM unnest($1::text[]) h (tenant_id)
    FULL JOIN (SELECT * FROM eventing.consumer_checkpoints WHERE consumer = '{VERIFICATION}') p USING (tenant_id)
    GROUP BY 1
"""
_CYCLES = f"FROM eventing.consumer_checkpoints WHERE consumer = '{RETENTION}'"
_PROBLEMS = f"SELECT stall, count(*) {_CYCLES} AND stall IS NOT NULL GROUP BY 1"
_LAST_CYCLE = f"SELECT extract(epoch FROM moved_at)::float {_CYCLES} AND tenant_id = '{EVERYONE}'"


class Gauges(Collector):
    """The gauges as last read. There are none until the database has answered: a zero would say that all is well."""

    def __init__(self, db: Database, metrics: Metrics) -> None:
        self._db = db
        self._families: list[GaugeMetricFamily] = []
        metrics.registry.register(self)

    def collect(self) -> Iterable[GaugeMetricFamily]:
        return self._families

    async def refresh(self) -> None:
        async with self._db.reading() as conn:
            self._families = await _read(conn)


async def _read(conn: Connection) -> list[GaugeMetricFamily]:
    chains = await conn.fetch(_CHAINS, await list_tenants(conn))
    results = {"verified": 0, "pending": 0} | {result: count for result, count, _ in chains}
    problems = {code: count for code, count in await conn.fetch(_PROBLEMS)}  # noqa: C416
    oldest = min((time for *_, time in chains if time), default=None)
    return [
        _counts("verification_chains", "Chains, by their last scheduled verification.", "result", results),
        _counts("retention_problems", "Problems that the last retention cycle had.", "code", problems),
        _time("verification_oldest", "When the chain that has waited longest was last checked.", oldest),
        _time("retention_last_cycle", "When the last retention cycle ended.", await conn.fetchval(_LAST_CYCLE)),
    ]


def _counts(name: str, about: str, label: str, counts: dict[str, int]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"timeline_{name}", about, labels=[label])
    for value, count in sorted(counts.items()):
        family.add_metric([value], count)
    return family


def _time(name: str, about: str, seconds: float | None) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"timeline_{name}_timestamp_seconds", about, seconds)
