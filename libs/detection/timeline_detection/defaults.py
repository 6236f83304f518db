"""The rules that every tenant starts with, besides those of the packs."""

from datetime import UTC, datetime
from typing import Any

from timeline_contracts.anomaly.params import LOGGING_STOPS, RuleKind
from timeline_contracts.anomaly.rules import Rule, RuleRequest, Severity, derived_id, make_rule

_DEFAULTS: list[tuple[str, RuleKind, Severity, dict[str, Any]]] = [
    ("Failed logins for one actor", "failed_auth_spike", "error", {}),
    ("Failed logins from one address", "failed_auth_spike", "error", {"group_by": ["address"]}),
    ("Login after many failures", "failed_auth_spike", "critical", {"group_by": ["source"], "then_success": True}),
    ("Privileges granted", "privilege_escalation", "error", {}),
    ("Attempt to stop audit logging", "event_match", "critical", {"patterns": LOGGING_STOPS, "window_minutes": 30}),
    ("Burst of denied actions", "unusual_pattern", "error", {"of": "denied", "min_count": 10}),
    ("Burst of destructive actions", "unusual_pattern", "warning", {}),
    ("Activity outside business hours", "off_hours_activity", "info", {}),
    ("Policy or access changed outside business hours", "off_hours_policy", "warning", {}),
    ("Unusual volume", "unusual_volume", "warning", {}),
    ("Unusual volume for one actor", "per_actor_volume_zscore", "warning", {}),
    ("New address for an actor", "new_actor_ip", "warning", {}),
    ("New action for an actor", "actor_action_novelty", "info", {}),
    ("Escalation chain", "escalation_chain", "critical", {}),
]


def default_rules(tenant: str) -> list[Rule]:
    """Make a tenant's default rules. Their ids are derived from their names, so a name must not change."""
    rules = []
    for number, (name, kind, severity, params) in enumerate(_DEFAULTS):
        wanted = RuleRequest(rule_kind=kind, name=name, severity=severity, params=params)
        always = datetime(1970, 1, 1, microsecond=number, tzinfo=UTC)  # Lists are in the order of this time.
        rules.append(make_rule(wanted, derived_id(tenant, name), always, always, 1))
    return rules
