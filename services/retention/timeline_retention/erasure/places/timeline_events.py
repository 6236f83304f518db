"""The causal timeline as a place of personal data.

A timeline event does not say which of its fields are personal, so the person's own lose all their content.
"""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any

from timeline_chain.records import to_ranges
from timeline_contracts import jsontext
from timeline_contracts.governance import Erasure
from timeline_contracts.timeline_events import TimelineEvent
from timeline_retention.erasure import plans
from timeline_retention.erasure.excerpts import excerpt
from timeline_retention.erasure.marks import Marks, text_of
from timeline_retention.erasure.places.place import Found, Place
from timeline_retention.erasure.search import Search, in_turn
from timeline_retention.timeline_removal import pages_at, pages_through
from timeline_store.causal.append import LockedTimeline
from timeline_store.governance.erasures import Plan
from timeline_store.governance.timeline_removal import keeps


@dataclass
class FoundTimelineEvents(Found):
    """Its keys are positions."""

    through: int = 0
    """The last position that was looked at."""
    own: set[int] = field(default_factory=set)
    mentions: set[int] = field(default_factory=set)
    """The events of others that may name the person, if only by an opaque id."""
    actors: set[int] = field(default_factory=set)
    """The events whose actor is the person's name, e-mail or user name, and goes with their content."""
    damaged: dict[int, str] = field(default_factory=dict)
    """The id of each event that matches and is not as it was stored."""

    @property
    def matching(self) -> set[int]:
        return self.removable | self.held | self.damaged.keys()


class TimelineEvents(Place[FoundTimelineEvents]):
    name = "timelineEvents"
    tables = ("timeline.events",)

    async def find(self, search: Search, earlier: FoundTimelineEvents | None) -> FoundTimelineEvents:
        """Read every event, since no index has their words. A later look reads only the new ones and those found."""
        db, tenant = search.db, search.tenant
        async with db.writing() as conn:  # The lock waits for whoever has read messages, and not yet stored them.
            found = FoundTimelineEvents(through=await (await LockedTimeline.lock(conn, tenant)).last_position())
        earlier = earlier or FoundTimelineEvents()
        again = pages_at(db, tenant, earlier.every_key() | earlier.matching | earlier.own | earlier.mentions)
        for pages in (again, pages_through(db, tenant, found.through, after=earlier.through)):
            async for events in pages:
                await in_turn(_judge, events, search, found)
        return found

    async def remove(self, search: Search, found: FoundTimelineEvents) -> int:
        assert search.fence
        job_id = search.order.job_id
        recorded = search.ledger.plans.get(job_id, [])
        unplanned = found.matching - plans.members_of(plan.timeline_events for plan in recorded)
        unplanned |= found.actors - plans.members_of(plan.timeline_actors for plan in recorded)

        def plan_for(positions: set[int]) -> Plan:
            return Plan(job_id, [], [], to_ranges(positions), to_ranges(found.actors & positions), fields=[])

        await plans.record_plans(search.ledger, search.fence, list(map(plan_for, plans.in_parts(unplanned))))
        outcome = plans.Outcome()
        await plans.erase_timeline_events(search.ledger, search.fence, plan_for(found.removable), outcome)
        return outcome.timeline_events

    async def report(self, search: Search, found: FoundTimelineEvents) -> AsyncIterator[dict[str, Any]]:
        matching = found.matching
        async for events in pages_at(
            search.db, search.tenant, found.every_key() | matching | found.own | found.mentions
        ):
            for event in events:
                position, view = event.position, jsontext.parse(jsontext.encode(event.view()))
                why = ["own"] if position in found.own else ["named"] * (position in matching)
                why += ["damaged"] * (position in found.damaged) + found.why(position)
                if position in found.own:
                    yield {"why": why, "item": view}
                elif part := excerpt(view, search.person, Marks([event.actor or ""]), whole="about" in why):
                    frame = {name: view[name] for name in ("tsWall", "service", "kind")}
                    yield {"why": why or ["id"], "item": frame | part}
                else:
                    search.left_out["others"] += 1

    def summarise(self, search: Search, found: FoundTimelineEvents, removed: int, answer: Erasure) -> None:
        if search.fence:
            recorded = search.ledger.plans.get(search.order.job_id, [])
            removed = len(plans.members_of(plan.timeline_events for plan in recorded) - found.matching)
        answer.timeline_events, answer.timeline_events_held = removed, len(found.held)
        answer.timeline_events_damaged = list(found.damaged.values())[:100]


def _judge(events: list[TimelineEvent], search: Search, found: FoundTimelineEvents) -> None:
    person = search.person
    for event in events:
        position, is_own = event.position, event.actor == person.actor_id
        content = [jsontext.parse(text.encode()) for text in (event.payload, event.attributes) if text]
        header = {"eventId": event.event_id, "correlationId": event.correlation_id, "traceId": event.trace_id}
        header |= {"service": event.service, "kind": event.kind, "links": event.links}
        subject = person.as_subject(None, None, content)
        if not (is_own or subject or person.may_be_in(text_of([event.actor, content, list(header.values())]))):
            continue
        if is_own:
            found.own.add(position)
        if not (is_own or subject) and person.is_mentioned_in(content):
            found.mentions.add(position)
        if person.telling.in_json(event.actor) or (is_own and not person.id_is_opaque):
            found.actors.add(position)
        else:
            found.keep("timeline.actor", person.trace_in(event.actor, "header"), position)
        is_wanted = is_own or (subject and search.order.include_about) or person.telling.in_json(content)
        if not (position in found.actors or (content and is_wanted)):
            found.keep("timeline.payload", subject or person.trace_in(content, "header"), position)
        elif event.recomputed(search.tenant) != event.digest:
            found.damaged[position] = event.event_id
        else:
            (found.held if keeps(search.ledger.holds.values(), event) else found.removable).add(position)
        for name, value in header.items():
            found.keep(f"timeline.{name}", "header" if person.trace_in(value, "header") else None, position)
