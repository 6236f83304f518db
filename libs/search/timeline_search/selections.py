"""The events that a connector is about. Each function raises the `Refusal` of a search that cannot be read."""

from timeline_contracts.connectors.destinations import DestinationDefinition
from timeline_contracts.connectors.sources import PushConfig
from timeline_contracts.limits import Limits
from timeline_contracts.names import SEVERITIES, module_name
from timeline_search.fields import MODULE, SEVERITY
from timeline_search.filters import without_system_records
from timeline_search.parser import parse
from timeline_search.tree import Equals, Predicate, all_of


def watched_by(source: PushConfig, limits: Limits) -> Predicate:
    """Return the predicate of the events whose silence a `push` source notices."""
    parts = [parse(source.search, limits).predicate] if source.search else []
    if source.module:
        parts.append(Equals(MODULE, (module_name(source.module),)))
    return without_system_records(all_of(parts))


def sent_to(destination: DestinationDefinition, limits: Limits) -> Predicate:
    """Return the predicate of the events that a destination gets."""
    parts = [parse(destination.search, limits, exact=True).predicate] if destination.search else []
    if destination.min_severity:
        parts.append(Equals(SEVERITY, SEVERITIES[SEVERITIES.index(destination.min_severity) :]))
    return all_of(parts) if destination.system_records else without_system_records(all_of(parts))
