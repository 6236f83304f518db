"""The baselines, rolled up for a reader."""

from timeline_contracts.anomaly.alerts import Pointer
from timeline_contracts.anomaly.baselines import Baseline, Baselines, BaselineState
from timeline_contracts.names import header_value
from timeline_contracts.scopes import TO_READ
from timeline_contracts.times import now
from timeline_contracts.wire import Text, Time, Wire
from timeline_detection import baselines
from timeline_detection.baselines import ActorDay, nearest_rank
from timeline_detection.events import DAY, HOUR, pointed_at, to_micros, to_time
from timeline_detection.state import of_actor
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.settings import Settings
from timeline_store.anomaly.rule_state import StoredRuleState, group_count
from timeline_store.database import Connection, Database
from timeline_store.log.reader import LogReader

routes = Routes("/api/v1/audit/anomalies")


class BaselineQuery(Wire):
    actor_id: Text | None = None
    """Without one, the answer has only the tenant's state."""
    at: Time | None = None
    """An event time; by default now. The week ends with the last whole hour before it."""


def state_of(omitted: int) -> BaselineState:
    return "degraded_distinct_group_limit" if omitted else "complete"


@routes.add("GET", "/baselines", TO_READ, {200: Baselines})
async def list_baselines(call: Call, db: Database, settings: Settings, query: BaselineQuery) -> Baselines:
    """An actor's baselines: one for each action and resource type of the week."""
    end = to_micros(query.at or now()) // HOUR * HOUR
    async with db.reading() as conn:
        groups, omitted = await group_count(conn, call.tenant, end // DAY)
        actor = query.actor_id and header_value(query.actor_id, settings.max_id_bytes)
        items = await _rolled_up(conn, call.tenant, actor, end) if actor else []
    return Baselines(
        items=items,
        cursor=None,
        has_more=False,
        window_end=to_time(end),
        state=state_of(omitted),
        groups=groups,
        group_limit=settings.baseline_rollup_max_distinct_groups,
        omitted_events=omitted,
    )


async def _rolled_up(conn: Connection, tenant: str, actor: str, end: int) -> list[Baseline]:
    state = StoredRuleState(tenant, 0)
    await state.load(conn, ActorDay, {of_actor(actor): [end // DAY]}, baselines.DAYS)
    days = state.of[of_actor(actor)]
    samples = baselines.hourly_samples(days, end)
    addresses = {group: baselines.sighted(days, end, group, "addresses") for group in samples}
    agents = {group: baselines.sighted(days, end, group, "agents") for group in samples}
    events = await LogReader(conn, tenant).events_at(
        [at for found in (*addresses.values(), *agents.values()) for _, at in found]
    )

    def values(pointers: list[Pointer], field: str) -> list[str]:
        return sorted(filter(None, (getattr(event, field) for event in pointed_at(events, pointers))))

    return [
        Baseline(
            actor_id=actor,
            action=group[0],
            resource_type=group[1],
            sample_count=len(counts),
            warm=len(counts) >= baselines.WARM_SAMPLES,
            **{f"p{percent}": nearest_rank(sorted(counts), percent) for percent in (50, 95, 99)},
            ip_addresses=values(addresses[group], "address"),
            user_agents=values(agents[group], "agent"),
            last_updated=to_time(end),
        )
        for group, counts in sorted(samples.items(), key=lambda item: (item[0][0], item[0][1] or ""))
    ]
