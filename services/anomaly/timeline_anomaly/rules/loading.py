"""Making a tenant's engine from its rulebook. A rule that does not load is left out, and the others still judge."""

from typing import NamedTuple

from timeline_anomaly.rules.engine import Engine
from timeline_contracts.anomaly.rules import Rule
from timeline_detection.detector import Detector
from timeline_detection.kinds.table import detectors_of
from timeline_detection.muting import Mutes
from timeline_runtime.settings import Settings
from timeline_store.anomaly.paused import why_paused
from timeline_store.anomaly.rules import Rulebook


class Loaded(NamedTuple):
    engine: Engine
    paused: list[tuple[Rule, str]]
    """The rules that were left out, each with the reason. The caller tells the tenant."""


def load(tenant: str, book: Rulebook, settings: Settings) -> Loaded:
    detectors: list[Detector] = []
    paused = []
    for rule in (rule for rule in book.rules if rule.enabled):
        if reason := why_paused(rule, settings):
            paused.append((rule, reason))
        else:
            detectors += detectors_of(tenant, rule, book.hours, settings)
    return Loaded(Engine(detectors, settings.baseline_rollup_max_distinct_groups, Mutes(book.mutes, settings)), paused)
