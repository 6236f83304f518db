"""The parts of an erasure's answer that its kinds of job share."""

from timeline_contracts.governance import Erasure
from timeline_retention.erasure.plans import Outcome

_SHOWN = 100


def empty_answer(job_id: str, *, dry_run: bool = False) -> Erasure:
    counts = dict.fromkeys(("erased", "held", "identity", "content", "messages"), 0)
    return Erasure.model_validate(
        {"job_id": job_id, "dry_run": dry_run, "remaining": [], "sequences": [], "damaged": [], **counts}
    )


def note_what_is_left(answer: Erasure, outcome: Outcome) -> None:
    answer.held, answer.damaged = len(outcome.held), sorted({*answer.damaged, *outcome.damaged})[:_SHOWN]
    answer.timeline_events_held = outcome.timeline_events_held
    answer.timeline_events_damaged = outcome.timeline_events_damaged[:_SHOWN]


def leaves_events(answer: Erasure) -> bool:
    """Say whether an event that was to go is held or damaged, so that the erasure's plans are not fulfilled."""
    return bool(answer.held or answer.damaged or answer.timeline_events_held or answer.timeline_events_damaged)


def is_complete(answer: Erasure) -> bool:
    return not (leaves_events(answer) or answer.messages_held or answer.remaining or answer.not_searched)
