"""The retention page says that nothing is purged, and saves no policy whose preview has not been shown."""

import asyncio

from playwright.async_api import expect

from tests.support.access import admin_of
from tests.support.console import press
from tests.support.people import sign_in_as, stack_with_sign_in
from tests.support.stack import without_periods


async def test_an_admin_chooses_periods_after_seeing_what_they_purge(page, environment):
    async with stack_with_sign_in(without_periods(environment), ["ingest", "query"]) as stack:
        api, dialog = admin_of(stack, "acme"), page.get_by_role("dialog")
        await api.store([{"timestamp": "2020-01-01"}] * 3)

        async def periods():
            return [policy["days"] for policy in (await api.get("retention-policies"))["items"]]

        await sign_in_as(page, stack, "admin", "retention")
        await expect(page.get_by_text("No retention period is set.")).to_be_visible()
        await press(page, "Use the usual periods")
        await expect(dialog).to_contain_text("The next cycle purges 0 events")
        await press(dialog, "Set these periods")
        await expect(page.get_by_role("row", name="Restricted")).to_contain_text("2,555 days")
        await expect(page.get_by_text("No retention period is set.")).to_have_count(0)

        await press(page.get_by_role("row", name="Unclassified"), "Edit")
        await expect(dialog).to_contain_text("The next cycle purges 0 events")
        answer = asyncio.Event()

        async def slowly(route):
            await answer.wait()
            await route.continue_()

        await page.route("**/preview?*", slowly)
        await page.get_by_label("Counted from").select_option("event")
        await page.get_by_label("Days to keep").fill("30")
        await page.keyboard.press("Enter")
        await expect(dialog).not_to_contain_text("purges 0 events")
        answer.set()
        await expect(dialog).to_contain_text("The next cycle purges 3 events")
        assert await periods() == [365, 365, 730, 2555, None]
        await page.keyboard.press("Enter")
        await expect(dialog).to_have_count(0)
        assert await periods() == [30, 365, 730, 2555, None]
