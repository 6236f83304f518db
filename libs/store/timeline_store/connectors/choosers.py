"""Who chose where each destination's events go, and what becomes of a destination when they lose that right.

A chooser is named by their credential's subject, as system records name them.
"""

from collections.abc import Collection
from typing import NamedTuple

from timeline_contracts.connectors.destinations import DestinationDefinition
from timeline_store import followers
from timeline_store.connectors import registry
from timeline_store.connectors.destinations import follower_kind
from timeline_store.connectors.registry import Connector
from timeline_store.database import Connection
from timeline_store.log.append import LockedLog


class Chosen(NamedTuple):
    """A destination, and everybody who had a part in where it points."""

    connector: Connector
    definition: DestinationDefinition
    choosers: list[str]


async def chosen_by(conn: Connection, tenant: str, subjects: Collection[str]) -> list[Chosen]:
    """List the destinations, paused ones too, of which one of these subjects chose the address or the secret."""
    found = []
    for connector in await registry.of_tenant(conn, tenant, "destination"):
        choosers = await registry.choosers_of(conn, connector)
        if any(subject in subjects for subject in choosers):
            found.append(Chosen(connector, DestinationDefinition.model_validate_json(connector.definition), choosers))
    return found


async def adopt(log: LockedLog, subjects: Collection[str], by: str | None) -> None:
    """Make `by` answer for these subjects' destinations, which go on as they are."""
    for connector, definition, choosers in await chosen_by(log.conn, log.tenant, subjects):
        staying = [subject for subject in [*choosers, by] if subject and subject not in subjects]
        await registry.save(log, "destination", connector.id, definition, connector.secret, by, staying)


async def pause(log: LockedLog, subjects: Collection[str], by: str | None) -> None:
    """Pause these subjects' destinations. Whoever resumes one answers for it from then on."""
    for connector, definition, choosers in await chosen_by(log.conn, log.tenant, subjects):
        definition.enabled = False
        staying = [subject for subject in choosers if subject not in subjects]
        # The worker locks the position before the connector's row, so the same order is kept here.
        await followers.set_paused(log.conn, follower_kind(definition.sends), connector.id, log.tenant, True)
        await registry.save(log, "destination", connector.id, definition, connector.secret, by, staying)
