"""A log that is resumed after its tail was cut gives the lost sequences to other events."""

from tests.detection.test_kinds import AWAY, HOME
from tests.support.alerts import add_rule, event, judged
from tests.support.stack import eventually
from tests.support.tampering import delete
from timeline_store.eventing.positions import ANOMALY, position_of
from timeline_store.integrity.resume import resume


async def cut_and_resume(stack, sequences):
    await delete(stack.sql, sequences)
    async with stack.ctx.db.writing() as conn:
        await resume(conn, stack.ctx.keyring, "acme", "Incident 4", "operator")

    async def is_followed():
        return (await position_of(stack.sql, ANOMALY, "acme")).epoch == 2

    await eventually(is_followed)


async def test_an_alert_and_a_baseline_do_not_take_those_for_their_own(stack, api):
    await api.store([event(0), event(1), event(2, "aws.cloudtrail:StopLogging", "eve", AWAY)])
    await judged(api)
    await cut_and_resume(stack, [2, 3])
    await api.store([event(9, actor="innocent", address=HOME)])
    [alert] = await judged(api, ruleKind="event_match")
    assert alert["description"].startswith("1 matching event by an unknown actor (events that are no longer in the log")
    assert (alert["affectedEventIds"], alert["filter"]) == ([], None)
    [baseline] = (await api.get("anomalies/baselines", actorId="eve", at="2026-03-11T14:00Z"))["items"]
    assert baseline["ipAddresses"] == []


async def test_a_rule_whose_record_was_cut_off_still_applies(stack, api):
    await api.store([event(minutes) for minutes in range(9)])
    await add_rule(api, "event_match", patterns=["billing:refund"])
    await judged(api)
    await cut_and_resume(stack, range(2, 11))
    await api.store([event(20, "billing:refund")])
    assert [alert["ruleName"] for alert in await judged(api, ruleKind="event_match")] == ["Mine"]
