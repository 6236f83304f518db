"""Removing timeline events' content, in the transaction that records it on the audit chain."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from timeline_chain.records import system_event, to_ranges
from timeline_contracts.governance import Hold
from timeline_contracts.timeline_events import Removal, TimelineEvent
from timeline_contracts.times import format_time
from timeline_store.causal.append import LockedTimeline
from timeline_store.eventing import jobs
from timeline_store.governance.erasures import ERASE_TIMELINE
from timeline_store.governance.removal import WORKER
from timeline_store.governance.state import is_held
from timeline_store.log.append import LockedLog

PURGE_TIMELINE = "purge_timeline"
ACTIONS: dict[Removal, str] = {"erased": ERASE_TIMELINE, "purged": PURGE_TIMELINE}


def keeps(holds: Iterable[Hold], event: TimelineEvent) -> bool:
    """Say whether a hold keeps the event.

    A hold on sequences is about the audit log alone. A disposition's resource is its finding.
    """
    resource = event.correlation_id if event.envelope == "disposition" else None
    return is_held(holds, format_time(event.ts_wall), None, event.actor, resource, event.correlation_id)


async def remove(
    log: LockedLog,
    timeline: LockedTimeline,
    events: Sequence[TimelineEvent],
    how: Removal,
    details: dict[str, Any],
    actors: Collection[int] = (),
) -> None:
    """Remove the events' content, and record that on the audit chain.

    The caller has checked their digests and the holds. `actors` are the positions that lose their actor too.
    """
    ranges = to_ranges(event.position for event in events)
    if with_actors := to_ranges(event.position for event in events if event.position in actors):
        details = details | {"actors": with_actors}
    record = await log.record(system_event(ACTIONS[how], {"positions": ranges, **details}, by=WORKER))
    await timeline.replace(
        [event.without_content(log.tenant, how, record, actor_too=event.position in actors) for event in events]
    )
    if how == "erased":
        await jobs.expire_all(log.conn, log.tenant)
