"""What actors usually do, as the API shows it."""

from typing import Literal

from timeline_contracts.answers import Page
from timeline_contracts.wire import Time, Wire

BaselineState = Literal["complete", "degraded_distinct_group_limit"]


class Baseline(Wire):
    actor_id: str
    action: str
    resource_type: str | None
    metric: Literal["hourly_event_count"] = "hourly_event_count"
    sample_count: int
    """The hours with an event."""
    warm: bool
    p50: int
    p95: int
    p99: int
    ip_addresses: list[str]
    user_agents: list[str]
    last_updated: Time


class Baselines(Page[Baseline]):
    window_end: Time
    state: BaselineState
    groups: int
    group_limit: int
    omitted_events: int
