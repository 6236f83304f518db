"""The temporal stores, their profiles, and what operators are told about them."""

from typing import Any, Literal, NamedTuple

from timeline_contracts.limits import MIB
from timeline_contracts.wire import Time, Wire

ProfileName = Literal["minimal", "balanced", "full-audit"]
Footprint = Literal["ephemeral", "personal", "hosted", "critical"]
StoreName = Literal[
    "policies",
    "holds",
    "rules",
    "jobs",
    "alerts",
    "searches",
    "connectors",
    "members",
    "api_keys",
    "access_log",
    "redaction",
]


class Profile(NamedTuple):
    horizon_days: int | None
    budget_bytes: int | None


PROFILES: dict[ProfileName, Profile] = {
    "minimal": Profile(30, 64 * MIB),
    "balanced": Profile(180, 1024 * MIB),
    "full-audit": Profile(None, None),
}
DEFAULT_PROFILES: dict[Footprint, ProfileName] = {
    "ephemeral": "minimal",
    "personal": "balanced",
    "hosted": "balanced",
    "critical": "full-audit",
}
# Why a store's history is never compacted. The others grow with use, and are.
KEPT_WHOLE: dict[StoreName, str] = {
    "policies": "It grows only by an administrator's changes, and shows which policy was in force when.",
    "holds": "It grows only by an administrator's changes, and shows what was held when.",
    "redaction": "It grows only by an administrator's changes, and shows which paths were redacted when.",
    "connectors": "It grows only by an administrator's changes, and shows which connectors ran when.",
    "rules": "It grows only by an administrator's changes, and old entries are judged by the rules of their time.",
}


class Compaction(Wire):
    policy: Literal["boundary-snapshots", "bounded-noop"]
    reason: str | None = None


class StoreProfile(Wire):
    store_id: StoreName
    temporal: Literal[True] = True
    profile: ProfileName
    horizon_days: int | None
    budget_bytes: int | None
    compaction: Compaction
    acknowledged_disk_cost: bool
    acknowledged_compaction_on_change: bool


class Profiles(Wire):
    device_footprint: Footprint
    stores: list[StoreProfile]


class ReplayCheck(Wire):
    checked_at: Time
    equivalent: bool
    subjects: int
    mismatches: int


class StoreStatus(StoreProfile):
    schema_version: str
    tables: list[str]
    size_bytes: int
    as_of_tx_id: int | None
    transactions: int
    events: int
    subjects: int
    compaction_floor: Time | None
    last_compaction: dict[str, Any] | None
    last_replay_check: ReplayCheck | None


class TemporalEvent(Wire):
    """Describes one change of stored state. Its value shows only as a shape and a digest."""

    store_id: StoreName
    tx_id: int
    tx_time: Time
    tenant_id: str
    subject_id: str
    event_kind: str
    correlation_id: str | None
    record_sequence: int | None
    value_fields: list[str] | None
    value_digest: str | None


class Saga(Wire):
    events: list[TemporalEvent]
    has_more: bool
    may_be_cut: list[StoreName]
    """The stores whose older history has been compacted."""
