"""Paused rules: those that were stored, perhaps by an earlier release, and would be refused today.

Whether a rule is paused follows from the rule alone, so nothing is stored but the alert that tells its tenant.
"""

from collections.abc import Iterable, Sequence

from timeline_contracts.anomaly.alerts import RULE_PAUSED
from timeline_contracts.anomaly.params import EventMatch, Sigma
from timeline_contracts.anomaly.rules import Rule, derived_id
from timeline_contracts.anomaly.sigma.compiler import compile_rule
from timeline_contracts.errors import Refusal
from timeline_contracts.filters import predicate_of
from timeline_contracts.limits import Limits
from timeline_contracts.search.parser import parse
from timeline_store.anomaly import alerts
from timeline_store.database import Connection


def why_paused(rule: Rule, limits: Limits) -> str | None:
    """Say why a rule does not load, or None if it does. This may compile it, so call it in a thread."""
    try:
        if isinstance(params := rule.typed_params(), Sigma):
            compile_rule(params.yaml)
            if params.unless:
                parse(params.unless, limits, fields_only=True)
        elif isinstance(params, EventMatch):
            predicate_of(params.filter, limits)
    except Refusal as refusal:
        return refusal.detail
    return None


def _alert_id(tenant: str, rule: Rule) -> str:
    return derived_id(tenant, RULE_PAUSED, rule.id, rule.params_hash)


async def announce_paused(conn: Connection, tenant: str, paused: Iterable[tuple[Rule, str]]) -> None:
    """Raise an alert for each of these rules, once for each version of it."""
    for rule, reason in paused:
        text = f"The rule “{rule.name or rule.id}” is paused, and judges no events until it is mended. {reason}"
        await alerts.raise_once(conn, tenant, _alert_id(tenant, rule), RULE_PAUSED, "error", text, {"rule_id": rule.id})


async def announced_as_paused(conn: Connection, tenant: str, rules: Sequence[Rule]) -> list[Rule]:
    """Return those of these rules that have had such an alert. Only they need compiling to see which are paused."""
    by_alert = {_alert_id(tenant, rule): rule for rule in rules}
    return [by_alert[key] for key in await alerts.ALERTS.get_many(conn, tenant, list(by_alert))]
