"""What all of the console's forms and dialogs share."""

import pytest
from playwright.async_api import expect

from tests.support.console import press, sign_in, visit


@pytest.mark.refusals(400)
async def test_typed_text_is_kept_and_a_refusal_stands_beside_its_field(page, api):
    await page.set_viewport_size({"width": 1280, "height": 800})
    await sign_in(page, api, "rules")
    await expect(page.get_by_role("link", name="Access log")).to_be_in_viewport(ratio=1)
    dialog, question = page.get_by_role("dialog"), page.get_by_text("What you typed here is not saved")

    await press(page, "Business hours")
    await expect(dialog).to_be_visible()
    await page.keyboard.press("Escape")
    await expect(dialog).to_have_count(0)

    await press(page, "Business hours")
    start = page.get_by_label("Start")
    await start.fill("25:00")
    for leave in (
        lambda: page.keyboard.press("Escape"),
        lambda: page.keyboard.press("Escape"),
        lambda: press(dialog, "Close"),
        lambda: press(dialog, "Cancel"),
    ):
        await leave()
        await expect(question).to_be_visible()
        await press(dialog, "Keep editing")
    await expect(start).to_have_value("25:00")

    await press(dialog, "Save")
    beside = dialog.locator(".field").filter(has=start).get_by_role("alert")
    await expect(beside).to_be_visible()
    await expect(dialog).not_to_contain_text("^")
    await start.fill("07:00")
    await expect(beside).to_have_count(0)

    await visit(page, "events")
    await press(dialog, "Discard")
    await expect(dialog).to_have_count(0)
    assert (await api.get("anomalies/business-hours"))["start"] == "06:00"
