"""The page of destinations."""

import pytest
from aiohttp import web
from playwright.async_api import expect

from tests.support.console import press, sign_in
from tests.support.receivers import receiving


@pytest.fixture
def environment(environment):
    return environment | {"TIMELINE_OUTBOUND_ALLOW": "127.0.0.0/8"}


@pytest.mark.refusals(400)
async def test_a_destination_is_added_mended_paused_sent_to_again_and_removed(page, api):
    async def check_token(request):
        if request.headers.get("Authorization") != "Bearer right":
            return web.Response(status=401, text="<img src=x onerror=alert(1)> unknown token")

    await api.store([{"id": "first"}])
    await sign_in(page, api, "destinations")
    await expect(page.get_by_text("Alerts reach nobody yet")).to_be_visible()
    dialog, row = page.get_by_role("dialog"), page.get_by_role("row").filter(has_text="Our <b>SIEM</b>")
    async with receiving(check_token) as receiver:
        await press(page, "Add a destination")
        await dialog.get_by_role("button", name="Signed alerts or events").click()
        await dialog.get_by_label("Name").fill("Our <b>SIEM</b>")
        await dialog.get_by_label("Address").fill("https://10.0.0.1/hook")
        await dialog.get_by_label("Headers").fill("Authorization: Bearer wrong")
        await dialog.get_by_label("Sends").select_option("events")
        await dialog.get_by_label("Begin").select_option("start")
        key = await dialog.get_by_label("Signing key").input_value()
        await press(dialog, "Save and test")
        await expect(dialog).to_contain_text("10.0.0.1 is not a public address")
        await dialog.get_by_label("Address").fill(receiver.url)
        await press(dialog, "Save and test")
        tested = page.get_by_role("dialog", name="Test of")
        await expect(tested).to_contain_text("refused the credential (401 Unauthorized). It said: unknown token")
        await tested.get_by_role("button", name="Close").last.click()
        await expect(row).to_contain_text("retrying")

        await press(row, "Edit")
        await dialog.get_by_label("Signing key").fill(key)
        await dialog.get_by_label("Headers").fill("Authorization: Bearer right")
        await press(dialog, "Save and test")
        await expect(tested).to_contain_text("The receiver took a test message.")
        await tested.get_by_role("button", name="Close").last.click()
        await expect(row).to_contain_text("Up to date")
        assert receiver.event_ids() == ["first"]

        await press(row, "Pause")
        await expect(row).to_contain_text("paused")
        await press(row, "Send again")
        await press(dialog, "Send again")
        await expect(row).to_contain_text("Through entry 0")
        await page.route("**/audit/destinations", lambda route: None)  # Remove is pressed on the row as it was.
        async with page.expect_request("**/audit/destinations"):
            await press(row, "Resume")
        await receiver.has_taken(3)
        assert receiver.event_ids() == ["first", "first"]
    await press(row, "Remove")
    await page.unroute_all()
    await press(dialog, "Remove")
    await expect(page.get_by_text("Alerts reach nobody yet")).to_be_visible()
