"""What the engine asks its caller for, so that it does no I/O itself."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from typing import Any, NamedTuple

from timeline_contracts.anomaly.alerts import StoredAlert
from timeline_detection.events import HOUR, RuleEvent
from timeline_detection.state import Subject

ReadEvents = Callable[[Collection[int]], Awaitable[Mapping[int, RuleEvent]]]


class Storage(NamedTuple):
    load: Callable[[Any, Mapping[Subject, Iterable[int]], int], Awaitable[None]]
    """Loads cells into the state, as `StoredRuleState.load` does."""
    alerts: Callable[[list[str]], Awaitable[Mapping[str, StoredAlert]]]
    """Reads those of these alerts that exist, as they are now."""
    events: ReadEvents
    """Reads the events with these sequences, without their content."""
    late_after: int = HOUR
    """An event is late if it was received more than this many microseconds after its time."""


async def _load_nothing(*_: object) -> None:
    """All state is in memory already."""


async def _find_nothing(_: object) -> Mapping[Any, Any]:
    return {}


IN_MEMORY = Storage(_load_nothing, _find_nothing, _find_nothing)
"""For a run that starts from nothing and keeps one `RuleState` throughout, such as a backtest."""
