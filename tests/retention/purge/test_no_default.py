"""Nothing is purged until an admin or the operator chooses a period."""

from tests.support.client_commands import invoke
from tests.support.governance import cycle
from tests.support.stack import run_stack, without_periods

EVENTS = [{"dataClassification": name} for name in ("none", "personal", "sensitive", "restricted")]


async def periods(api):
    return [policy["days"] for policy in (await api.get("retention-policies"))["items"]]


async def retention_finding(stack):
    checks = (await stack.api().get("/doctor/checks"))["checks"]
    return next(check["finding"] for check in checks if check["id"] == "retention")


async def test_events_stay_for_ever_until_the_usual_periods_are_chosen(environment):
    async with run_stack(without_periods(environment), ["ingest", "query"]) as stack:
        api = stack.api()
        await api.store(EVENTS)
        assert await periods(api) == [None] * 5
        assert (await cycle(stack, 36_000)).tenants["acme"].purged == {}
        assert "No retention period is set" in await retention_finding(stack)

        assert "would purge 0 events" in (await invoke("policies", "standard", "--dry-run", api=api)).stdout
        assert await periods(api) == [None] * 5
        assert "2,555 days from receipt (tenant)" in (await invoke("policies", "standard", api=api)).stdout
        assert await periods(api) == [365, 365, 730, 2555, None]
        assert "No retention period" not in await retention_finding(stack)
        assert (await cycle(stack, 366)).tenants["acme"].purged == {"none": 1, "personal": 1}


async def test_a_period_that_the_operator_has_given_holds(environment):
    async with run_stack(
        without_periods(environment) | {"TIMELINE_RETENTION_DAYS_PERSONAL": "30"}, ["ingest", "query"]
    ) as stack:
        await stack.api().store(EVENTS)
        assert await periods(stack.api()) == [None, 30, None, None, None]
        assert (await cycle(stack, 36_000)).tenants["acme"].purged == {"personal": 1}
