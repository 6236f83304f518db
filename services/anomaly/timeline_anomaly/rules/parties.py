"""Who an alert's events are by, and where they are from, over all of its events.

An alert stores no actor or address, because an erasure must reach those. For each pair of them it points to one event.
"""

from collections.abc import Iterable, Mapping

from timeline_contracts.anomaly.alerts import Party
from timeline_contracts.anomaly.events import RuleEvent, pointed_at

_MOST = 500
"""An alert keeps so many pairs. Past that it keeps those that bring it to so many actors, or so many addresses."""


class Parties:
    """The pairs of actor and address of one alert, each with its number of events."""

    def __init__(self, stored: Iterable[Party], log: Mapping[int, RuleEvent]) -> None:
        self._pairs: dict[tuple[str | None, str | None], Party] = {}
        self._actors: set[str | None] = set()
        self._addresses: set[str | None] = set()
        for party in stored:
            for event in pointed_at(log, [(party.time, party.sequence)]):
                self.add(event, party.events)

    def add(self, event: RuleEvent, count: int = 1) -> None:
        """Count an event. A pair points to its last event, which is the last to be purged."""
        pair = actor, address = event.actor_id, event.address
        if known := self._pairs.get(pair):
            count += known.events
        elif not (
            len(self._pairs) < _MOST
            or (actor not in self._actors and len(self._actors) < _MOST)
            or (address not in self._addresses and len(self._addresses) < _MOST)
        ):
            return
        self._pairs[pair] = Party(event.time, event.sequence, count)
        self._actors.add(actor)
        self._addresses.add(address)

    def include(self, event: RuleEvent) -> bool:
        """Say whether the alert has had this actor from this address. What an event lacks is nothing new."""
        if event.address is None:
            return event.actor_id is None or event.actor_id in self._actors
        if event.actor_id is None:
            return event.address in self._addresses
        return (event.actor_id, event.address) in self._pairs

    def listed(self) -> list[Party]:
        return list(self._pairs.values())
