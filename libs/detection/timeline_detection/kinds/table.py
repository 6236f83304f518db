"""Which detectors apply a rule of each kind."""

from collections.abc import Sequence

from timeline_contracts.anomaly import params as kinds
from timeline_contracts.anomaly.rules import BusinessHours, Rule
from timeline_contracts.limits import Limits
from timeline_detection.detector import Detector
from timeline_detection.kinds import deviations, matching
from timeline_detection.kinds.escalation import Escalation
from timeline_detection.kinds.sigma import sigma_detectors


def detectors_of(tenant: str, rule: Rule, hours: BusinessHours, limits: Limits) -> Sequence[Detector]:
    """Make a rule's detectors. Each case names its kind, so a new kind cannot run as one that it extends."""
    params = rule.typed_params()
    match rule.rule_kind, params:
        case "sigma", kinds.Sigma():
            return sigma_detectors(tenant, rule, params, limits)
        case "failed_auth_spike", kinds.FailedAuthSpike():
            detector = matching.LoginAfterFailures if params.then_success else matching.FailedLogins
            return [detector(rule, params, limits)]
        case "privilege_escalation", kinds.PrivilegeEscalation():
            return [matching.Grants(rule, params, limits)]
        case "unusual_pattern", kinds.UnusualPattern():
            return [matching.Pattern(rule, params, limits)]
        case "off_hours_activity" | "off_hours_policy", kinds.OffHoursActivity():
            return [matching.OffHours(rule, params, limits, hours)]
        case "event_match", kinds.EventMatch():
            return [matching.Match(rule, params, limits)]
        case "unusual_volume", kinds.UnusualVolume():
            return [deviations.TenantVolume(rule, params)]
        case "per_actor_volume_zscore", kinds.ActorVolume():
            return [deviations.ActorVolume(rule, params)]
        case "new_actor_ip", kinds.Warmed():
            return [deviations.NewAddress(rule, params)]
        case "actor_action_novelty", kinds.Warmed():
            return [deviations.NewAction(rule, params)]
        case "escalation_chain", kinds.EscalationChain():
            return [Escalation(rule, params)]
    raise NotImplementedError(f"The kind {rule.rule_kind} has no case in {__name__}.")
