"""Alerts in words for someone who has just been woken: what, who, from where, how many, and a link.

Everything here is plain text on one line. Each adapter keeps it from being read as markup.
"""

from collections import Counter
from typing import NamedTuple

from timeline_connectors.destinations.batches import Batch, Notice, Target
from timeline_connectors.failures import plain
from timeline_contracts.anomaly.alerts import Alert
from timeline_contracts.names import SEVERITIES

_NAMED = 5
"""How many actors or addresses a message names. More would not be read on a phone."""


class Message(NamedTuple):
    title: str
    severity: str
    lines: list[str]
    url: str | None


def message_of(target: Target, batch: Batch) -> Message:
    if batch.withheld:
        return _withheld(target, batch.withheld)
    return _single(target, batch.notices[0]) if batch.severities.total() == 1 else _digest(target, batch)


def test_message(target: Target) -> Message:
    line = f"This is a test. Alerts of the tenant {target.tenant} will arrive like this."
    return Message(plain(f"Timeline can reach {target.definition.name}", 140), "info", [line], _alerts_page(target))


def _name(alert: Alert) -> str:
    return alert.rule_name or alert.rule_kind.replace("_", " ").capitalize()


def _some(names: list[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else "")


def _single(target: Target, notice: Notice) -> Message:
    alert = notice.alert
    when = f"{alert.first_seen_at:%F %T} UTC"
    if alert.last_seen_at != alert.first_seen_at:
        when += f", until {alert.last_seen_at:%F %T}"
    facts = {
        "Who": alert.details.get("actor_id") or _some(alert.actors or [subject.name for subject in alert.subjects]),
        "From": alert.details.get("ip_address") or _some(alert.addresses),
        "On": alert.details.get("resource_id"),
        "Events": alert.event_count and f"{alert.event_count:,}",
        "When": when + (" (imported later)" if alert.historical else ""),
        "Follows": alert.follows,
        "Tenant": target.tenant,
        "Check next": alert.next_steps,
        "Rule by": alert.author,
    }
    title = f"{alert.severity.capitalize()}{' update' * (notice.change == 'updated')}: {_name(alert)}"
    lines = [plain(alert.description, 700), *(plain(f"{name}: {value}", 250) for name, value in facts.items() if value)]
    return Message(plain(title, 140), alert.severity, lines, alert.url)


def _digest(target: Target, batch: Batch) -> Message:
    total, worst = batch.severities.total(), max(batch.severities, key=SEVERITIES.index)
    lines = [
        plain(f"{alert.severity.capitalize()}: {_name(alert)}. {alert.description}", 250) for alert, _ in batch.notices
    ]
    if total > len(lines):
        lines.append(f"And {total - len(lines):,} more.")
    return Message(
        f"{total:,} alerts in {target.tenant}: {_by_severity(batch.severities)}", worst, lines, _alerts_page(target)
    )


def _withheld(target: Target, severities: Counter[str]) -> Message:
    """Word an import's notice. Its own severity is `info`, so that nobody need be woken for the past."""
    total = severities.total()
    title = f"{total:,} historical alert{'s' * (total > 1)} withheld in {target.tenant}: {_by_severity(severities)}"
    line = "Alerts about events that were imported, or that came over 30 days late, are not sent. They are in Timeline."
    return Message(title, "info", [line], withheld_page(target))


def _by_severity(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[severity]:,} {severity}" for severity in reversed(SEVERITIES) if counts[severity])


def withheld_page(target: Target) -> str | None:
    """Link to the tenant's historical alerts."""
    page = _alerts_page(target)
    return page and f"{page}&historical=true"


def _alerts_page(target: Target) -> str | None:
    public_url = target.settings.public_url
    return public_url and f"{public_url}/console/#/alerts?tenant={target.tenant}"
