"""Running rules on events in memory, with no server."""

import textwrap
from datetime import UTC, datetime

import msgspec
import yaml

from tests.support.matchable import matchable
from timeline_anomaly.backtests import Replay
from timeline_anomaly.rules.engine import Engine
from timeline_contracts.anomaly.rules import BusinessHours, RuleRequest, make_rule
from timeline_contracts.limits import Limits
from timeline_detection.defaults import default_rules
from timeline_detection.events import MINUTE, RuleEvent, address_in
from timeline_detection.kinds.table import detectors_of
from timeline_detection.packs import pack_rules
from timeline_detection.sigma.documents import heading_of
from timeline_detection.wording import present

_CREATED = datetime(2026, 1, 1, tzinfo=UTC)


def rule(kind, severity="warning", **params):
    return make_rule(
        RuleRequest(rule_kind=kind, name="Mine", severity=severity, params=params), kind, _CREATED, _CREATED, 1
    )


def sigma(selection, condition="it", product="github", **more):
    detection = {"it": yaml.safe_load(selection), "condition": condition} | more.pop("others", {})
    return yaml.safe_dump({"title": "T", "logsource": {"product": product}, "detection": detection} | more)


def sigma_rule(text, **params):
    heading = heading_of(text := textwrap.dedent(text))
    wanted = RuleRequest(
        rule_kind="sigma", name=heading.title, severity=heading.severity, params={"yaml": text} | params
    )
    return make_rule(wanted, heading.id, _CREATED, _CREATED, 1)


def shipped_rules():
    """All that a new tenant has: the defaults and the packs."""
    return [*default_rules("acme"), *(sigma_rule(shipped.yaml) for shipped in pack_rules())]


def record(action, resource_id):
    """A system record, to stand among events."""
    return {"module": "policy", "action": action, "resource": {"id": resource_id}, "system": True}


def rule_events(events):
    """What the rules would read of these events, given as they are sent, with the sequences 1, 2 and so on.

    An event may say how many minutes `late` it arrives, and name the import that sent it as `history`.
    """
    found = []
    for sequence, sent in enumerate(events, 1):
        body = {key: sent[key] for key in sent.keys() - {"system", "late", "history"}}
        stored = vars(matchable({"id": f"e{sequence}"} | body, sequence))
        address, spelling = address_in(stored["identity"].get("ipAddress") or "")
        stored |= {"address": address, "spelling": spelling, "history": sent.get("history")}
        stored |= {"received": stored["time"] + int(sent.get("late", 0) * MINUTE)}
        stored |= {"agent": stored["identity"].get("userAgent")} | ({"module": "_system"} if "system" in sent else {})
        found.append(RuleEvent(**{field.name: stored[field.name] for field in msgspec.structs.fields(RuleEvent)}))
    return found


def engine_of(rules, hours=None):
    hours = hours or BusinessHours()
    return Engine([detector for rule in rules for detector in detectors_of("acme", rule, hours, Limits())], 10_000)


async def alerts_of(rules, events, page_size=4000):
    """The alerts that these rules raise on these events, as the API would show them, in the order of their raising."""
    events, replay = rule_events(events), Replay("acme", engine_of(rules), 60)
    for start in range(0, len(events), page_size):
        await replay.judge(events[start : start + page_size])
    log = {event.sequence: event for event in events}
    return [present("acme", alert, log) for alert in replay.alerts.values()]
