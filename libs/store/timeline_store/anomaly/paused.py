"""Paused rules: those that were stored, perhaps by an earlier release, and would be refused today.

Whether a rule is paused follows from the rule alone, so nothing is stored but the alert that tells its tenant.
"""

from collections.abc import Iterable, Sequence

from timeline_contracts.anomaly.alerts import RULE_PAUSED
from timeline_contracts.anomaly.params import EventMatch, Sigma
from timeline_contracts.anomaly.rules import Rule, derived_id
from timeline_contracts.errors import Refusal
from timeline_contracts.limits import Limits
from timeline_detection.sigma.compiler import compile_rule
from timeline_search.filters import predicate_of
from timeline_search.parser import parse
from timeline_store.anomaly import alerts
from timeline_store.anomaly.alert_lists import alert_page
from timeline_store.anomaly.triage import resolve_own_alert
from timeline_store.database import Connection, Database
from timeline_store.eventing.temporal import Listing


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
    return derived_id(tenant, RULE_PAUSED, rule.id, rule.applies_from)


async def announce_paused(conn: Connection, tenant: str, paused: Iterable[tuple[Rule, str]]) -> None:
    """Raise an alert for each of these rules, once for each version of it."""
    for rule, reason in paused:
        text = f"The rule “{rule.name or rule.id}” is paused, and judges no events until it is mended. {reason}"
        await alerts.raise_once(conn, tenant, _alert_id(tenant, rule), RULE_PAUSED, "error", text, {"rule_id": rule.id})


async def resolve_unpaused(db: Database, tenant: str, paused: Iterable[Rule], most: int) -> None:
    """Resolve the alerts of rules that were mended, switched off or deleted: all but those of the `paused` ones."""
    listing = Listing(most, alerts.labels(rule_kind=RULE_PAUSED))
    async with db.reading() as conn:
        unresolved, _ = await alert_page(conn, tenant, listing, ["open", "acknowledged"])
    for alert_id in {alert.id for alert in unresolved} - {_alert_id(tenant, rule) for rule in paused}:
        async with db.writing() as conn:  # One at a time, because an alert must be locked before the feed is.
            await resolve_own_alert(conn, tenant, alert_id)


async def announced_as_paused(conn: Connection, tenant: str, rules: Sequence[Rule]) -> list[Rule]:
    """Return those of these rules that have had such an alert. Only they need compiling to see which are paused."""
    by_alert = {_alert_id(tenant, rule): rule for rule in rules}
    return [by_alert[key] for key in await alerts.ALERTS.get_many(conn, tenant, list(by_alert))]
