"""How late an event came, which decides how people hear of its alerts. It goes by the entry, and never by the clock."""

from enum import IntEnum

from timeline_contracts.anomaly.events import DAY, RuleEvent, to_time

_OLDEST_LIVE = 30 * DAY
"""An event that comes later than this is history even if its sender does not say so. No outage lasts that long."""


class Arrival(IntEnum):
    """The lowest value among an alert's events counts, so one live event makes an alert live."""

    ON_TIME = 0
    LATE = 1
    """It alerts like any other, but many of them are summed up."""
    HISTORICAL = 2


def arrival_of(event: RuleEvent, late_after: int) -> Arrival:
    delay = event.received - event.time
    if delay <= late_after:
        return Arrival.ON_TIME
    return Arrival.HISTORICAL if event.history or delay > _OLDEST_LIVE else Arrival.LATE


def import_name(event: RuleEvent) -> str:
    """Name the import of a historical event. Those that nobody declared are one import for each day of receipt."""
    return event.history or f"late:{to_time(event.received):%F}"
