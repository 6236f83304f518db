"""An admin who has signed in mends dead letters and destinations, and is told the truth about both."""

import pytest
from aiohttp import web
from playwright.async_api import expect

from tests.connectors.destinations.alerting import raise_directly
from tests.support.access import admin_of
from tests.support.console import press
from tests.support.governance import dead_letter
from tests.support.people import sign_in_as, stack_with_sign_in
from tests.support.receivers import KEY, LOOPBACK, add, receiving, webhook
from timeline_contracts.connectors.destinations import new_signing_key


async def test_a_dead_letter_is_refused_again_and_then_mended(page, environment):
    async with stack_with_sign_in(environment, ["ingest", "query"]) as stack:
        await dead_letter(stack, "acme", {"module": "billing"})
        await sign_in_as(page, stack, "admin", "dead-letters")
        await press(page, "Retry")
        await expect(page.get_by_role("alert")).to_contain_text("Refused again.")
        await expect(page.get_by_role("row").filter(has_text="action")).to_be_visible()
        await press(page, "Mend")
        dialog = page.get_by_role("dialog")
        await expect(dialog.get_by_label("Message")).to_have_value('{"module": "billing"}')
        await dialog.get_by_label("Message").fill('{"module": "billing", "action": "refund", "severity": "grave"}')
        await press(dialog, "Retry")
        await expect(dialog.get_by_role("alert")).to_contain_text("Refused again. The severity")
        await press(dialog, "Put back the original")
        await expect(dialog.get_by_label("Message")).to_have_value('{"module": "billing"}')
        await dialog.get_by_label("Message").fill('{"id": "mended", "module": "billing", "action": "refund"}')
        await press(dialog, "Retry")
        await expect(page.get_by_text("No dead letters")).to_be_visible()
        assert (await admin_of(stack, "acme").get("events/mended"))["action"] == "refund"


@pytest.mark.refusals(400)
async def test_a_destination_keeps_its_headers_and_shows_faults_a_failed_test_and_what_it_withheld(page, environment):
    async def check_token(request):
        return None if request.headers.get("Authorization") == "Bearer right" else web.Response(status=401)

    async def save(**fields):
        for label, text in fields.items():
            await dialog.get_by_label(label.replace("_", " ")).first.fill(text)
        await press(dialog, "Save and test")

    async def has_fault(label, text):
        control = page.locator(".field").filter(has=page.get_by_label(label)).first
        await expect(control.get_by_role("alert")).to_contain_text(text)

    async with receiving(check_token) as receiver, stack_with_sign_in(environment, **LOOPBACK) as stack:
        secret = {"signingKey": KEY, "headers": {"Authorization": "Bearer right"}}
        await add(admin_of(stack, "acme"), webhook(receiver.url, "alerts", secret=secret))
        await raise_directly(stack, "error", "error", historical=True, import_name="march")
        await sign_in_as(page, stack, "admin", "destinations")
        dialog, row = page.get_by_role("dialog"), page.get_by_role("row").filter(has_text="Hook")
        await expect(row.get_by_role("link", name="2 historical alerts withheld")).to_be_visible()

        await press(row, "Edit")
        await save(Signing_key="short")
        await has_fault("Signing key", "A signing key is whsec_")
        await save(Signing_key=new_signing_key(), Address=f"{receiver.url}/other")
        await has_fault("Headers", "points somewhere else now")
        await save(Address=receiver.url)
        await expect(dialog).to_contain_text("The receiver took a test message.")
        await press(dialog, "Edit")
        await save(Headers="Authorization:")
        await expect(dialog).to_contain_text("refused the credential")
        await dialog.get_by_role("button", name="Close").last.click()
        await expect(row.locator(".badge[data-tone=bad]")).to_be_visible()

        await press(page, "Add a destination")
        await dialog.get_by_role("button", name="S3 archive").click()
        await save(Bucket="logs", Endpoint=receiver.url)
        await has_fault("Access key id", "This is required.")
