"""Which alert a burst's events go into.

A burst has an alert of its own, and its later events join that alert unless people would then not hear of them:

- Live events and history never share an alert, because a historical alert is sent to nobody.
- A resolved alert takes nothing, and an acknowledged one only more of the same. Anything else opens another alert.

Bursts share an alert where each having its own would flood people. When one rule fires for many subjects at once, the
later ones are folded into one alert that lists them, and so are the many bursts of a shipper that is catching up.

All this goes by the chain, with one exception. An alert that somebody has dealt with counts as dealt with even for
events that come before the record of it in the chain, if the rules get to them only afterwards: nobody has seen those.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, get_args

import msgspec

from timeline_anomaly.rules.pacing import paced
from timeline_anomaly.rules.storage import Storage
from timeline_contracts.anomaly.alerts import AlertStatus, StoredAlert
from timeline_contracts.anomaly.rules import Rule, derived_id
from timeline_detection.bursts import Mark, Marks, add_mark
from timeline_detection.crowds import Arrival, Crowd, arrival_of, crowds_of_all_rules, crowds_of_rule, import_name
from timeline_detection.events import RuleEvent, pointed_at
from timeline_detection.findings import Finding, Findings, Parties
from timeline_detection.similar import GRANTS
from timeline_detection.state import RuleState, Subject

MAX_FOLDED = 1000
"""A folded alert lists at most this many subjects, and the next one opens another."""
_MAX_TRAITS = 400
"""A route remembers this many actions and resources. Past that, each further one counts as new."""


class Found(NamedTuple):
    """What one event adds to one burst."""

    burst: str
    finding: Finding


class StatusChange(NamedTuple):
    """A record that says that somebody has acknowledged, resolved or reopened an alert."""

    alert: str
    status: AlertStatus


class _Route(msgspec.Struct, array_like=True):
    """Where a burst's events go. A run of bursts that are folded together has a route too."""

    alert: str
    traits: set[int] = set()
    folded: bool = False
    subjects: int = 0


@dataclass
class _Alert:
    """What routing needs to know of an alert."""

    parties: Parties
    historical: bool
    catching_up: bool = False
    stored_status: AlertStatus | None = None


class _Fold(NamedTuple):
    """A burst's place in an alert that it shares with others."""

    run: str
    """The id of the run of bursts that are folded together."""
    route: _Route
    finding: Finding


def _route_of(burst: str, historical: bool = False) -> Subject:
    return ("route", burst, "history") if historical else ("route", burst)


def _status_of(alert: str) -> Subject:
    return "status", alert


def _every_event_is_news(rule: Rule) -> bool:
    """Say whether each event of this rule needs a new alert once its alert is acknowledged.

    That holds for critical rules, and for grants: two to one user look alike, however much more the second gives.
    """
    return rule.severity == "critical" or rule.rule_kind == GRANTS


class Router:
    """Routes one page's findings, in the order of their events."""

    def __init__(self, state: RuleState, storage: Storage) -> None:
        self._state, self._storage = state, storage
        self._log: dict[int, RuleEvent] = {}
        self._known: dict[str, _Alert] = {}
        self._routed: Findings = {}

    async def route(self, items: Sequence[Found | StatusChange]) -> Findings:
        await self._load([item for item in items if isinstance(item, Found)])
        async for item in paced(items):
            if isinstance(item, Found):
                self._take(*item)
            else:
                self._put(_status_of(item.alert), item.status)
        for alert_id, finding in self._routed.items():
            alert = self._known[alert_id]
            finding.parties, finding.stored_status = alert.parties.listed(), alert.stored_status
        return self._routed

    def _take(self, burst: str, finding: Finding) -> None:
        arrival = self._arrival(finding)
        historical = arrival is Arrival.HISTORICAL
        route = self._route(burst, historical)
        if route is None or not self._may_join(route, finding, arrival):
            route, finding = self._open(burst, route, finding, arrival)
        if len(route.traits) < _MAX_TRAITS:
            route.traits |= finding.traits
        self._put(_route_of(burst, historical), route)
        for event in pointed_at(self._log, finding.events):
            self._known[route.alert].parties.add(event)
        if route.alert in self._routed:
            self._routed[route.alert].merge(finding)
        else:
            self._routed[route.alert] = finding

    def _arrival(self, finding: Finding) -> Arrival:
        if arrival_of(finding.trigger, self._storage.late_after) is Arrival.ON_TIME:
            return Arrival.ON_TIME
        pointers = [*finding.events, *((mark.time, mark.sequence) for mark in finding.context)]
        events = finding.trigger, *pointed_at(self._log, pointers)
        return min(arrival_of(event, self._storage.late_after) for event in events)

    def _route(self, burst: str, historical: bool) -> _Route | None:
        """Return the burst's route to a historical alert, or to a live one. Version 0.2.0 kept both in one place."""
        routes: list[_Route | None] = [self._get(_route_of(burst, historical)), self._get(_route_of(burst))]
        return next((route for route in routes if route and self._known[route.alert].historical == historical), None)

    def _status(self, alert_id: str) -> AlertStatus:
        """Return whichever is further along: the status by the records judged so far, or the one in the store."""
        statuses: list[AlertStatus] = [
            self._get(_status_of(alert_id)) or "open",
            self._known[alert_id].stored_status or "open",
        ]
        return max(statuses, key=get_args(AlertStatus).index)

    def _may_join(self, route: _Route, finding: Finding, arrival: Arrival) -> bool:
        alert, status = self._known[route.alert], self._status(route.alert)
        if status == "resolved" or (alert.catching_up and arrival is Arrival.ON_TIME):
            return False
        return status == "open" or (
            not _every_event_is_news(finding.rule)
            and finding.traits <= route.traits
            and all(map(alert.parties.include, pointed_at(self._log, finding.events)))
        )

    def _open(self, burst: str, old: _Route | None, finding: Finding, arrival: Arrival) -> tuple[_Route, Finding]:
        """Route a burst that has no alert which may take this finding: to a new alert, or to a folded one."""
        event, historical = finding.trigger, arrival is Arrival.HISTORICAL
        before = old or self._route(burst, not historical)
        route = _Route(derived_id(burst, before.alert, event.id) if before else burst, old.traits if old else set())
        finding.import_name = import_name(event) if historical else None
        finding.name_context()
        if before:
            self._link(finding, before.alert)
        elif finding.subject and not historical:
            for latest in self._get(finding.subject) or ():
                finding.follows = latest.burst if self._status(latest.burst) == "resolved" else None
        if (old is None or old.folded) and (fold := self._find_fold(route, finding, arrival)):
            fold.route.subjects += 1
            self._put(_route_of(fold.run, historical), fold.route)
            route.alert, route.folded, finding = fold.route.alert, True, fold.finding
        if route.alert not in self._known:
            self._known[route.alert] = _Alert(Parties((), {}), historical, finding.catching_up)
        if finding.subject and not historical:
            self._put(finding.subject, [Mark(event.time, event.sequence, route.alert)])
        return route, finding

    def _link(self, finding: Finding, earlier: str) -> None:
        if self._status(earlier) == "resolved":
            finding.follows = earlier
        else:
            finding.continues = earlier

    def _find_fold(self, route: _Route, finding: Finding, arrival: Arrival) -> _Fold | None:
        """Find the alert that a burst shares with others of its rule, or else with those of all rules, if any."""
        fold = self._fold(route, finding, crowds_of_rule(finding, arrival))
        if fold and fold.route.alert in self._known:
            return fold
        return self._fold(route, finding, crowds_of_all_rules(finding, arrival)) or fold

    def _fold(self, route: _Route, finding: Finding, crowds: Iterable[Crowd]) -> _Fold | None:
        """Count a burst in these crowds, and stop at the first that is too large."""
        event = finding.trigger
        for crowd in crowds:
            new_id = partial(derived_id, route.alert, "folded", *crowd.openings, event.id)
            opening = Mark(crowd.time, event.sequence)
            add_mark(self._state, crowd.openings, opening, crowd.separate + 1, crowd.window, new_id)
            if opening.burst:
                part, shared = crowd.part(finding), self._route(opening.burst, finding.import_name is not None)
                if shared and shared.subjects < MAX_FOLDED and self._status(shared.alert) == "open":
                    return _Fold(opening.burst, shared, part)
                if shared:
                    self._link(part, shared.alert)
                return _Fold(opening.burst, _Route(new_id()), part)
        return None

    def _get(self, subject: Subject) -> Any:
        return self._state.of[subject].get(0)

    def _put(self, subject: Subject, value: object) -> None:
        """Store a value, which also keeps it from expiring."""
        self._state.of[subject][0] = value
        self._state.changed.add((subject, 0))

    async def _load(self, found: Sequence[Found]) -> None:
        """Read the events, the routes and the alerts that routing these findings can touch."""
        findings = [finding for _, finding in found]
        self._log = {finding.trigger.sequence: finding.trigger for finding in findings}
        counted = {sequence for finding in findings for _, sequence in finding.events}
        await self._load_events(counted | {mark.sequence for finding in findings for mark in finding.context})
        bursts = {burst for burst, _ in found}
        places = [(burst, past) for burst in bursts | await self._load_crowds(findings) for past in (False, True)]
        await self._load_values(_Route, (_route_of(*place) for place in places))
        wanted = {route.alert: past for burst, past in places if (route := self._get(_route_of(burst, past)))}
        new = {burst for burst in bursts if not self._get(_route_of(burst))}
        subjects = {finding.subject for burst, finding in found if finding.subject and burst in new}
        await self._load_values(Marks, subjects)
        wanted |= {mark.burst: False for subject in subjects for mark in self._get(subject) or ()}
        await self._load_values(str, map(_status_of, wanted))
        stored = await self._storage.alerts([*wanted, *new]) if found else {}
        await self._load_alerts(stored)
        self._known |= {key: _Alert(Parties((), {}), past) for key, past in wanted.items() if key not in stored}
        for burst in new & stored.keys():
            if not self._get(_route_of(burst, historical=True)):  # Version 0.1.0 kept no routes.
                self._put(_route_of(burst), _Route(burst))

    async def _load_crowds(self, findings: Sequence[Finding]) -> set[str]:
        """Read the marks of the crowds that these findings may join, and return the ids of their folded runs."""
        openings: dict[Subject, set[int]] = {}
        async for finding in paced(findings):
            arrival = self._arrival(finding)
            for crowd in *crowds_of_rule(finding, arrival), *crowds_of_all_rules(finding, arrival):
                openings.setdefault(crowd.openings, set()).add(crowd.time // crowd.window)
        await self._storage.load(Marks, openings, 1)
        marks = (mark for subject in openings for bucket in self._state.of[subject].values() for mark in bucket)
        return {mark.burst for mark in marks if mark.burst}

    async def _load_alerts(self, stored: Mapping[str, StoredAlert]) -> None:
        parties = {key: alert.all_parties() for key, alert in stored.items() if alert.status != "resolved"}
        await self._load_events({party.sequence for listed in parties.values() for party in listed})
        async for key, alert in paced(stored.items()):
            known = Parties(parties.get(key, ()), self._log)
            self._known[key] = _Alert(known, alert.historical, alert.catching_up, alert.status)

    async def _load_events(self, sequences: set[int]) -> None:
        if missing := sequences - self._log.keys():
            self._log |= await self._storage.events(missing)

    async def _load_values(self, kind: type, subjects: Iterable[Subject]) -> None:
        await self._storage.load(kind, dict.fromkeys(subjects, (0,)), 0)
