"""The expiry of rows outside the log."""

import asyncio

from tests.support.governance import cycle, dead_letter, hold
from tests.support.stack import eventually


async def test_dead_letters_expire_unless_the_tenant_has_a_hold(stack, api, broker):
    await hold(api)
    for tenant in ("acme", "globex"):
        await broker.jetstream().publish(f"timeline.audit.ingest.{tenant}", b"?")
    await eventually(lambda: stack.sql.fetchval("SELECT count(*) = 2 FROM timeline.dead_letters"))
    assert [(await cycle(stack, days)).expired["deadLetters"] for days in (29, 31)] == [0, 1]
    assert await stack.sql.fetchval("SELECT tenant_id FROM timeline.dead_letters") == "acme"


async def test_one_alert_comes_a_week_before_and_no_dead_letter_expires_unannounced(stack, api):
    async def after(days):
        expired = (await cycle(stack, days)).expired["deadLetters"]
        alerts = (await api.get("anomalies", ruleKind="dead_letters_expiring"))["items"]
        return expired, sorted(alert["details"]["count"] for alert in alerts)

    async def letter_of_day(day):
        move = "UPDATE timeline.dead_letters SET received_at = now() + make_interval(days => $2) WHERE delivery = $1"
        await stack.sql.execute(move, await dead_letter(stack, "acme", {}), day)

    for day in (0, 0, 3, 20):
        await letter_of_day(day)
    assert await after(22) == (0, [])
    await asyncio.gather(cycle(stack, 23.1), cycle(stack, 23.1))
    assert [await after(day) for day in (23.2, 27, 30.1, 33.1)] == [(0, [3]), (0, [3]), (2, [3]), (1, [3])]
    assert [await after(day) for day in (90, 91, 92.1)] == [(0, [1, 3]), (0, [1, 3]), (1, [1, 3])]
