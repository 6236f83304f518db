"""`escalation_chain`: a grant, then a change that matters, then perhaps taking another's role.

Every step is remembered under its actor and its correlation, so a chain is found in whatever order its steps arrive.
"""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from timeline_contracts.anomaly.alerts import Guidance
from timeline_contracts.anomaly.params import EscalationChain
from timeline_contracts.anomaly.rules import Rule
from timeline_detection.baselines import digest
from timeline_detection.bursts import Mark, Marks, mark_of, marks_around
from timeline_detection.conditions import OUTCOME
from timeline_detection.detector import Detector, Hit, Wanted
from timeline_detection.events import FAILED_OUTCOMES, MINUTE, RuleEvent
from timeline_detection.findings import Findings
from timeline_detection.state import RuleState, Subject
from timeline_search.fields import ACTION, MODULE, SEVERITY
from timeline_search.matcher import matcher
from timeline_search.tree import Equals, Not, all_of, any_of

_GRANT = all_of([Equals(MODULE, ("authority",)), Equals(ACTION, ("grant", "role_assign", "scope_grant"))])
_ROOT = all_of([_GRANT, Not(Equals(OUTCOME, FAILED_OUTCOMES))])
_IMPACT_MODULES = (
    "policy",
    "findings",
    "release",
    "release-orchestrator",
    "releaseorchestrator",
    "evidence",
    "evidencelocker",
)
_IMPACT = all_of([Equals(MODULE, _IMPACT_MODULES), Equals(SEVERITY, ("warning", "critical"))])
_TERMINAL = Equals(ACTION, ("impersonate", "assume_role", "sudo"))
_is_root, _is_impact, _is_terminal = map(matcher, (_ROOT, _IMPACT, _TERMINAL))
_SENTENCE = "A grant was put to use{span}: {steps}; expected no such chain."
_ROOTS, _IMPACTS, _TERMINALS = "", "impact ", "terminal "
"""Each begins the names of the state that remembers one kind of step. Changing one forgets those steps."""


class _Edge(msgspec.Struct, array_like=True):
    root: Mark
    impact: Mark
    links: list[bytes]
    """Digests of the impact's actor and correlation."""
    terminals: int = 0


class _Step(msgspec.Struct, array_like=True):
    """A second or a third step, with the digests of its actor and its correlation."""

    mark: Mark
    links: list[bytes]


def _links(event: RuleEvent) -> list[str]:
    links = ("actor", event.actor_id), ("correlation", event.correlation_id)
    return [f"{name}:{value}" for name, value in links if value]


class Escalation(Detector):
    # The first part says less than the second, but the index tests it only once for each kind of event.
    condition = all_of(
        [any_of([_ROOT, Equals(MODULE, _IMPACT_MODULES), _TERMINAL]), any_of([_ROOT, _IMPACT, _TERMINAL])]
    )
    guidance = Guidance(attack=["T1098"])

    def __init__(self, rule: Rule, params: EscalationChain) -> None:
        super().__init__(rule)
        self.window, self._gap = params.window_minutes * MINUTE, params.max_gap_minutes * MINUTE
        self._max_chains = params.max_chains
        self._details = {"window_minutes": params.window_minutes, "max_gap_minutes": params.max_gap_minutes}

    def hit(self, event: RuleEvent, state: RuleState) -> Hit | None:
        return Hit(event, {}, _SENTENCE, self._details)

    def wanted(self, hit: Hit) -> Iterator[Wanted]:
        bucket = hit.event.time // self.window
        yield Wanted(list[_Edge], self.subject(hit), bucket)
        for part, cell in (_ROOTS, Marks), (_IMPACTS, list[_Step]), (_TERMINALS, list[_Step]):
            yield from (Wanted(cell, subject, bucket) for subject in self._subjects(hit, part))

    def gather(self, hit: Hit, state: RuleState, findings: Findings) -> None:
        event = hit.event
        this = _Step(mark_of(event), list(map(digest, _links(event))))
        if _is_terminal(event):
            for at in event.time // self.window - 1, event.time // self.window:
                for edge in state.of[self.subject(hit)].get(at, []):
                    self._extend(hit, edge, this, state, findings)
            self._remember(hit, _TERMINALS, this, state)
        if _is_impact(event):
            for root in self._near(hit, _ROOTS, state):
                self._connect(hit, root, this, state, findings)
            self._remember(hit, _IMPACTS, this, state)
        if _is_root(event):
            for impact in self._near(hit, _IMPACTS, state):
                self._connect(hit, this.mark, impact, state, findings)
            self._remember(hit, _ROOTS, this.mark, state)

    def _subjects(self, hit: Hit, part: str) -> list[Subject]:
        return [self.subject(hit, part + link) for link in _links(hit.event)]

    def _remember(self, hit: Hit, part: str, step: Mark | _Step, state: RuleState) -> None:
        at = hit.event.time // self.window
        for subject in self._subjects(hit, part):
            steps = state.of[subject].setdefault(at, [])
            steps[:] = [*steps, step][-self._max_chains :]
            state.changed.add((subject, at))

    def _near(self, hit: Hit, part: str, state: RuleState) -> list[Any]:
        """Return the steps of one kind that share the hit's actor or correlation, in the buckets around it."""
        around = (marks_around(state, subject, hit.event.time, self.window) for subject in self._subjects(hit, part))
        steps = {getattr(step, "mark", step).sequence: step for steps in around for step in steps}
        return [steps[sequence] for sequence in sorted(steps)]

    def _has_room(self, hit: Hit, edges: list[_Edge], steps: Marks, findings: Findings) -> bool:
        """Say whether the window has room for another chain. If not, count the chain in the last alert."""
        if sum(edge.terminals or 1 for edge in edges) < self._max_chains:
            return True
        finding = self.finding(hit, edges[-1].impact.burst, findings)
        finding.beyond += 1
        finding.context = steps
        return False

    def _connect(self, hit: Hit, root: Mark, impact: _Step, state: RuleState, findings: Findings) -> None:
        """Start a chain if the impact follows the grant in time, and add the third steps that have arrived already."""
        if not 0 <= impact.mark.time - root.time <= min(self._gap, self.window):
            return
        subject, at = self.subject(hit), impact.mark.time // self.window
        edges = state.of[subject].setdefault(at, [])
        if not self._has_room(hit, edges, [root, impact.mark], findings):
            return
        other = impact.mark if root.sequence == hit.event.sequence else root
        edge = _Edge(root, replace(impact.mark, burst=self.burst_id(hit.event, other.sequence)), impact.links)
        edges.append(edge)
        state.changed.add((subject, at))
        for step in root, edge.impact:
            self.finding(hit, edge.impact.burst, findings).add(step)
        for terminal in self._near(hit, _TERMINALS, state):
            if terminal.mark.sequence != impact.mark.sequence:
                self._extend(hit, edge, terminal, state, findings)

    def _extend(self, hit: Hit, edge: _Edge, terminal: _Step, state: RuleState, findings: Findings) -> None:
        """Add a third step if it follows the edge. The first extends the edge's alert, and each other has its own."""
        leaf, subject, at = terminal.mark, self.subject(hit), edge.impact.time // self.window
        follows = 0 <= leaf.time - edge.impact.time <= self._gap and leaf.time - edge.root.time <= self.window
        if not follows or set(edge.links).isdisjoint(terminal.links):
            return
        chain = [edge.root, edge.impact, leaf]
        if not edge.terminals:
            is_new = edge.impact.burst in findings
            finding = self.finding(hit, edge.impact.burst, findings)
            finding.add(leaf)
            finding.context = [] if is_new else chain[:2]
        elif self._has_room(hit, state.of[subject][at], chain, findings):
            others = (step.sequence for step in chain if step.sequence != hit.event.sequence)
            finding = self.finding(hit, self.burst_id(hit.event, *others), findings)
            for step in chain:
                finding.add(step)
        else:
            return
        edge.terminals += 1
        state.changed.add((subject, at))
