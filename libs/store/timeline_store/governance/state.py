"""Policies and holds. Each change commits with a system record that says the same."""

import uuid
from collections.abc import Iterable, Mapping

from timeline_chain.records import in_ranges, merge_ranges, system_event, unless_address
from timeline_contracts.governance import TIMELINE_CLASS, EffectivePolicy, Hold, HoldScope, Policy, PolicyRequest
from timeline_contracts.names import CLASSIFICATIONS
from timeline_contracts.times import format_time, now
from timeline_store.eventing import jobs
from timeline_store.eventing.temporal import Change, Store
from timeline_store.governance import erasures, messages
from timeline_store.log.append import LockedLog

POLICIES = Store("policies", Policy, lambda policy: policy.set_at)
HOLDS = Store("holds", Hold, lambda hold: hold.created_at)

SET_POLICY, RESET_POLICY = "set_retention_policy", "reset_retention_policy"
PLACE_HOLD, RELEASE_HOLD = "place_hold", "release_hold"


def effective(defaults: Mapping[str, int], own: Iterable[Policy]) -> dict[str, EffectivePolicy]:
    """Give the policy in force for each classification: the tenant's own, or else the operator's, or else none."""
    days = {name: defaults.get(name) for name in (*CLASSIFICATIONS, TIMELINE_CLASS)}
    policies = {name: EffectivePolicy(classification=name, days=days[name]) for name in days}
    return policies | {policy.classification: EffectivePolicy(**dict(policy), source="tenant") for policy in own}


async def set_policy(log: LockedLog, classification: str, wanted: PolicyRequest | None, by: str | None) -> None:
    """Set a tenant's own policy, or with None go back to the platform's default."""
    policy = Policy(**dict(wanted), classification=classification, set_at=now()) if wanted else None
    action = SET_POLICY if policy else RESET_POLICY
    details = policy.model_dump(mode="json") if policy else {"classification": classification}
    record = await log.record(system_event(action, details, by=by, resource=("retention_policy", classification)))
    await POLICIES.write(log.conn, log.tenant, Change(action, by, record), {classification: policy})


async def place_hold(log: LockedLog, scope: HoldScope, reason: str, by: str | None) -> Hold:
    """Place a hold. Its reason, and its author's e-mail address, are only in the identity layer of its record."""
    fields = {name: getattr(scope, name) for name in HoldScope.model_fields}
    fields["ranges"] = scope.ranges and merge_ranges(scope.ranges)
    hold = Hold(
        **fields, id=str(uuid.uuid4()), created_at=now(), created_by=unless_address(by), record=log.tip.size + 1
    )
    details = hold.model_dump(mode="json", exclude_none=True)
    await log.record(system_event(PLACE_HOLD, details, by=by, note=reason, resource=("hold", hold.id)))
    await HOLDS.write(log.conn, log.tenant, Change(PLACE_HOLD, by, hold.record), {hold.id: hold})
    return hold


async def release_hold(log: LockedLog, hold_id: str, by: str | None) -> None:
    record = await log.record(system_event(RELEASE_HOLD, {"id": hold_id}, by=by, resource=("hold", hold_id)))
    await HOLDS.write(log.conn, log.tenant, Change(RELEASE_HOLD, by, record), {hold_id: None})


async def finish_erasures(log: LockedLog, released_hold: str, by: str | None) -> None:
    """Queue the erasure of what that hold kept."""
    if await log.records(erasures.PLAN) or await messages.deferred(log.conn, log.tenant):
        job = jobs.new_job(erasures.KIND, by, releasedHold=released_hold)
        await jobs.submit(log.conn, log.tenant, job, erasures.FINISH, limit=None)


def is_held(
    holds: Iterable[Hold], time: str, sequence: int | None, actor: str | None, resource: str | None, chain: str | None
) -> bool:
    """Say whether a hold covers an event. `time` is as the log spells it, and `chain` is its correlation id."""
    return any(
        hold.actor_id in (None, actor)
        and hold.resource_id in (None, resource)
        and hold.correlation_id in (None, chain)
        and (hold.start_date is None or format_time(hold.start_date) <= time)
        and (hold.end_date is None or time <= format_time(hold.end_date))
        and (hold.ranges is None or in_ranges(sequence or 0, hold.ranges))
        for hold in holds
    )
