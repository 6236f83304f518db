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
    match params := rule.typed_params():
        case kinds.Sigma():
            return sigma_detectors(tenant, rule, params, limits)
        case kinds.FailedAuthSpike():
            return [
                (matching.LoginAfterFailures if params.then_success else matching.FailedLogins)(rule, params, limits)
            ]
        case kinds.PrivilegeEscalation():
            return [matching.Grants(rule, params, limits)]
        case kinds.UnusualPattern():
            return [matching.Pattern(rule, params, limits)]
        case kinds.OffHoursActivity():
            return [matching.OffHours(rule, params, limits, hours)]
        case kinds.EventMatch():
            return [matching.Match(rule, params, limits)]
        case kinds.UnusualVolume():
            return [deviations.TenantVolume(rule, params)]
        case kinds.ActorVolume():
            return [deviations.ActorVolume(rule, params)]
        case kinds.Warmed():
            return [(deviations.NewAddress if rule.rule_kind == "new_actor_ip" else deviations.NewAction)(rule, params)]
        case _:
            assert isinstance(params, kinds.EscalationChain)
            return [Escalation(rule, params)]
