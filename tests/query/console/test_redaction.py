"""An admin sets the paths that are never, and always, redacted."""

import pytest
from playwright.async_api import expect

from tests.support.access import admin_of
from tests.support.console import press
from tests.support.people import sign_in_as, stack_with_sign_in


@pytest.mark.refusals(400)
async def test_an_admin_edits_the_paths_and_is_told_of_a_bad_one(page, environment):
    async with stack_with_sign_in(environment, ["ingest", "query"]) as stack:
        dialog, always = page.get_by_role("dialog"), page.get_by_role("row", name="Always redacted")
        await sign_in_as(page, stack, "admin", "redaction")
        await press(always, "Edit")
        await dialog.get_by_label("Always redacted").fill("iban")
        await dialog.get_by_label("Never redacted").fill("details.token")
        await press(dialog, "Save paths")
        await expect(dialog.get_by_role("alert")).to_contain_text("begin with one of details")
        await dialog.get_by_label("Always redacted").fill(" details.iban\n\ndiff.*.iban\n")
        await press(dialog, "Save paths")
        await expect(always).to_contain_text("diff.*.iban")
        saved = await admin_of(stack, "acme").get("redaction")
        assert (saved["keep"], saved["also"]) == (["details.token"], ["details.iban", "diff.*.iban"])
        await press(always, "Edit")
        await expect(dialog.get_by_label("Never redacted")).to_have_value("details.token")
