"""An erasure's plans: the entries and timeline events that it matched, recorded in the chain before any is changed.

A plan outlives the terms that it was made with, so what a hold keeps can be erased when the hold ends. What came
of the plans goes into the erasure's answer.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from timeline_chain.entries import Link
from timeline_chain.records import Range, sequences_of, system_event
from timeline_contracts.governance import Erasure
from timeline_contracts.timeline_events import REDACTED_ACTOR, TimelineEvent
from timeline_retention.ledger import Fence, Ledger
from timeline_retention.timeline_removal import TimelineRemoval, pages_at
from timeline_store.governance import erasures, removal
from timeline_store.governance.erasures import Plan
from timeline_store.governance.redactions import Redaction
from timeline_store.governance.removal import WORKER
from timeline_store.integrity.intact import Intact
from timeline_store.log.append import Layer, LockedLog

LAYERS: tuple[Layer, ...] = ("identity", "content")
_PLAN_SEQUENCES = 20_000
_SHOWN = 100  # An answer lists this many of the damaged events.


@dataclass
class Outcome:
    """What carrying out plans erased, and what it had to leave."""

    erased: int = 0
    held: set[int] = field(default_factory=set)
    damaged: set[int] = field(default_factory=set)
    timeline_events: int = 0
    timeline_events_held: int = 0
    timeline_events_damaged: list[str] = field(default_factory=list)


def members_of(ranges: Iterable[list[Range]]) -> set[int]:
    """Give all the numbers in some lists of ranges, such as the `identity` of each plan."""
    return {number for listed in ranges for number in sequences_of(listed)}


def in_parts(numbers: Collection[int]) -> Iterator[set[int]]:
    """Split sequences or positions into parts that each fit one plan's record."""
    ordered = sorted(numbers)
    return (set(ordered[at : at + _PLAN_SEQUENCES]) for at in range(0, len(ordered), _PLAN_SEQUENCES))


async def record_plans(ledger: Ledger, fence: Fence, plans: list[Plan]) -> None:
    if plans:
        async with ledger.locked() as log:
            await fence(log.conn)
            for plan in plans:
                await log.record(system_event(erasures.PLAN, plan, by=WORKER, resource=("erasure", plan.job_id)))
        await ledger.refresh()


async def record_redaction(log: LockedLog, job_id: str, redaction: Redaction) -> None:
    await log.record(system_event(erasures.REDACT, redaction, by=WORKER, resource=("erasure", job_id)))


async def record_done(ledger: Ledger, fence: Fence, job_id: str, carried_out: list[Plan]) -> None:
    """Record that these plans are fulfilled, unless the job has made another meanwhile."""
    async with ledger.locked() as log:
        await fence(log.conn)
        if job_id not in ledger.finished and ledger.plans.get(job_id) == carried_out:
            await log.record(system_event(erasures.DONE, {"jobId": job_id}, by=WORKER, resource=("erasure", job_id)))


async def finish_plans(ledger: Ledger, fence: Fence, job_ids: Iterable[str]) -> Outcome:
    """Erase what is left of these jobs' plans, as far as no hold keeps it."""
    total = Outcome()
    for job_id in job_ids:
        plans, outcome = list(ledger.plans[job_id]), Outcome()
        for plan in plans:
            await erase_entries(ledger, fence, plan, outcome)
            await erase_timeline_events(ledger, fence, plan, outcome)
        if not leaves_events(outcome):
            await record_done(ledger, fence, job_id, plans)
        total.erased += outcome.erased
        total.held |= outcome.held
        total.damaged |= outcome.damaged
        total.timeline_events += outcome.timeline_events
        total.timeline_events_held += outcome.timeline_events_held
        total.timeline_events_damaged += outcome.timeline_events_damaged
    return total


async def erase_entries(ledger: Ledger, fence: Fence, plan: Plan, outcome: Outcome) -> None:
    """Remove the layers and the entries that a recorded plan names, a verified page at a time."""
    wanted = {layer: set(sequences_of(getattr(plan, layer))) for layer in LAYERS}
    entire = set(sequences_of(plan.entire))
    async for page in ledger.verified_pages(entire.union(*wanted.values())):
        outcome.damaged.update(page.damaged)
        due = _decide(ledger, page.intact, wanted, entire)
        if due.layers or due.entire:
            async with ledger.locked() as log:
                await fence(log.conn)
                due = _decide(ledger, page.intact, wanted, entire)  # By the holds as they are under the lock.
                for layers, sequences in due.layers.items():
                    await removal.erase(log, sequences, layers, plan.job_id)
                if due.entire:
                    await removal.erase_entirely(log, due.entire, plan.job_id)
            ledger.wrote_removal(log)
        outcome.erased += sum(map(len, due.layers.values())) + len(due.entire)
        outcome.held |= due.held


class _Due(NamedTuple):
    layers: dict[tuple[Layer, ...], list[int]]
    """The sequences to erase, by the layers that they lose."""
    entire: list[Link]
    held: set[int]


def _decide(ledger: Ledger, entries: list[Intact], wanted: dict[Layer, set[int]], entire: set[int]) -> _Due:
    due = _Due(defaultdict(list), [], set())
    for verified in entries:
        sequence = verified.link.sequence
        present = (layer for layer in LAYERS if getattr(verified.entry, layer) is not None)
        layers = tuple(layer for layer in present if sequence in wanted[layer])
        if not (layers or sequence in entire):
            continue
        if ledger.is_held(verified):
            due.held.add(sequence)
        elif sequence in entire:
            due.entire.append(verified.link)
        else:
            due.layers[layers].append(sequence)
    return due


async def erase_timeline_events(ledger: Ledger, fence: Fence, plan: Plan, outcome: Outcome) -> None:
    """Remove the content, and the actors, that a recorded plan names in the causal timeline."""
    actors = set(sequences_of(plan.timeline_actors))

    def is_unerased(event: TimelineEvent) -> bool:
        return not event.removed or (event.position in actors and event.actor not in (None, REDACTED_ACTOR))

    erasure = TimelineRemoval(ledger, fence, "erased", is_unerased, lambda: {"jobId": plan.job_id}, actors)
    async for events in pages_at(ledger.db, ledger.tenant, set(sequences_of(plan.timeline_events))):
        await erasure.remove(events)
    outcome.timeline_events += erasure.removed
    outcome.timeline_events_held += erasure.held
    outcome.timeline_events_damaged += erasure.damaged


def empty_answer(job_id: str, *, dry_run: bool = False) -> Erasure:
    counts = dict.fromkeys(("erased", "held", "identity", "content", "messages"), 0)
    return Erasure.model_validate(
        {"job_id": job_id, "dry_run": dry_run, "remaining": [], "sequences": [], "damaged": [], **counts}
    )


def note_what_is_left(answer: Erasure, outcome: Outcome) -> None:
    answer.held, answer.damaged = len(outcome.held), sorted({*answer.damaged, *outcome.damaged})[:_SHOWN]
    answer.timeline_events_held = outcome.timeline_events_held
    answer.timeline_events_damaged = outcome.timeline_events_damaged[:_SHOWN]


def leaves_events(answer: Erasure | Outcome) -> bool:
    """Say whether an event that was to go is held or damaged, so that the erasure's plans are not fulfilled."""
    return bool(answer.held or answer.damaged or answer.timeline_events_held or answer.timeline_events_damaged)


def is_complete(answer: Erasure) -> bool:
    return not (leaves_events(answer) or answer.messages_held or answer.remaining or answer.not_searched)
