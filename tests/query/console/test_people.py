"""The console as people with roles see it."""

import pytest
from playwright.async_api import expect

from tests.support.people import sign_in_as, stack_with_sign_in


@pytest.fixture
async def stack(environment):
    async with stack_with_sign_in(environment, ["ingest", "query"]) as running:
        yield running


async def test_of_two_people_at_once_only_the_admin_is_offered_an_upload(page, new_page, stack):
    other = await new_page()
    await sign_in_as(page, stack, "admin", "sources")
    bob = await sign_in_as(other, stack, "analyst", who="bob")
    await expect(page.locator(".account .who span")).to_have_text(["Ann Archer", "admin"])
    await expect(other.locator(".account .who span")).to_have_text(["Bob Baker", "analyst"])
    await expect(page.get_by_role("button", name="Upload a file").first).to_be_visible()
    await expect(other.get_by_role("button", name="Upload a file")).to_have_count(0)
    assert (await bob.get("whoami"))["subject"] == "u-bob"
