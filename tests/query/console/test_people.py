"""The console as people with roles see it."""

import pytest
from playwright.async_api import expect

from tests.support.access import admin_of, created, holding, new_key
from tests.support.console import follow, press
from tests.support.people import give_role, sign_in_as, stack_with_sign_in
from tests.support.stack import make_token
from timeline_contracts.scopes import ADMIN, INGEST, READ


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


@pytest.mark.refusals(409)
async def test_an_admin_sees_names_decides_about_destinations_and_is_warned_about_herself(page, new_page, stack):
    bob = await sign_in_as(await new_page(), stack, "admin", who="bob")
    await new_key(holding(stack, (await new_key(bob, ADMIN, name="Deploy"))["key"]), INGEST, name="Billing")
    webhook = {"kind": "webhook", "sends": "events", "config": {"url": "https://receiver.example/in"}}
    await created(bob, "destinations", name="Bob's hook", secret={"signingKey": "k" * 32}, **webhook)
    ann = await sign_in_as(page, stack, "admin", "api-keys")
    await expect(page.get_by_role("row", name="Billing")).to_contain_text("Deploy (API key)")
    await expect(page.get_by_role("row", name="Bob Baker")).to_contain_text("Deploy")

    await follow(page, "Members")
    for button in ("Remove", "Change role"):
        await press(page.get_by_role("row", name="ann@example.com"), button)
        await expect(page.get_by_role("dialog")).to_contain_text("This is you.")
        await press(page, "Cancel")
    await press(page.get_by_role("row", name="bob@example.com"), "Remove")
    await press(page, "Remove member")
    await expect(page.get_by_role("dialog")).to_contain_text("Bob's hook")
    await expect(page.get_by_role("dialog")).not_to_contain_text("This is you.")
    await page.get_by_role("radio", name="Pause").check()
    await press(page, "Remove member")
    await expect(page.get_by_role("dialog", name="Their API keys")).to_contain_text("Billing")
    assert [one["enabled"] for one in (await ann.get("destinations"))["items"]] == [False]


@pytest.mark.parametrize("failure", ["denied", "too slow"])
@pytest.mark.refusals(401)
async def test_a_failed_sign_in_keeps_the_link(page, stack, failure):
    await give_role(stack, "ann", "viewer")
    link = f"{stack.url}/console/#/events?actorId=zebra&tenant=acme"
    await page.goto(link)
    await press(page, "Sign in with your identity provider")
    await expect(page.get_by_role("button", name="u-ann")).to_be_visible()
    if failure == "too slow":
        await page.context.clear_cookies()
    await press(page, "Deny" if failure == "denied" else "u-ann")
    await follow(page, "Back to Timeline")
    await press(page, "Sign in with your identity provider")
    await press(page, "u-ann")
    await expect(page.get_by_role("button", name="Remove Actor zebra")).to_be_visible()
    assert page.url == link


async def test_signing_in_without_a_group_takes_its_scopes_from_that_persons_keys(page, stack):
    admin, issuer = admin_of(stack, "acme"), stack.ctx.settings.jwt_issuer
    await created(admin, "members", group="soc", role="admin")
    for subject in ("u-ann", "u-bob"):
        in_soc = holding(stack, make_token("acme", ["openid"], iss=issuer, sub=subject, groups=["soc"]))
        await new_key(in_soc, ADMIN, INGEST, READ, name=subject)
    await sign_in_as(page, stack, "viewer")
    scopes = {key["name"]: key["scopes"] for key in (await admin.get("api-keys"))["items"]}
    assert scopes == {"u-ann": [INGEST, READ], "u-bob": [INGEST, ADMIN, READ]}
