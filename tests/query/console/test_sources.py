"""The page of sources, and the upload of a file."""

import pytest
from playwright.async_api import expect

from tests.connectors.sources.vendors import TOKEN, Okta, ago, serving
from tests.support.console import follow, press, sign_in
from tests.support.sources import trail_file, trail_record


@pytest.fixture
def environment(environment):
    return environment | {"TIMELINE_OUTBOUND_ALLOW": "127.0.0.0/8"}


async def test_an_empty_tenant_is_led_to_an_upload_and_a_source(page, api):
    await sign_in(page, api)
    dialog, row = page.get_by_role("dialog"), page.get_by_role("row").filter(has_text="Okta")
    await expect(page.get_by_role("link", name="Add a source")).to_be_visible()
    await press(page, "Upload a file")
    log = trail_file("uploaded", trail_record("faulty") | {"eventTime": "yesterday"})
    await dialog.get_by_label("File", exact=True).set_input_files(
        {"name": "trail.json.gz", "mimeType": "application/gzip", "buffer": log}
    )
    await press(dialog, "Upload")
    await expect(dialog).to_contain_text("trail.json.gz: 1 new event, 0 duplicates, 0 skipped and 1 refused.")
    await press(dialog, "Close")
    await expect(page.get_by_role("row").filter(has_text="mallory")).to_be_visible()

    await follow(page, "Sources")
    async with serving(Okta()) as okta:
        okta.log("first", ago(days=2), eventType="user.<b>mfa</b>")
        await press(page, "Add a source")
        await dialog.get_by_role("button", name="The System Log").click()
        await dialog.get_by_label("Address").fill(okta.url)
        await dialog.get_by_label("Token").fill(TOKEN)
        await dialog.get_by_label("Leave out events before").fill(f"{ago(days=100):%FT%H:%M}")
        await press(dialog, "Save and test")
        tested = page.get_by_role("dialog", name="Test of")
        await tested.locator("summary").first.click()
        await expect(tested).to_contain_text("user.<b>mfa</b>")
        await tested.get_by_role("button", name="Close").last.click()
        await expect(row).to_contain_text("1 event")
        await expect(row).to_contain_text("Okta keeps events for 90 days.")
        await press(row, "Pause")
        await expect(row).to_contain_text("paused")
