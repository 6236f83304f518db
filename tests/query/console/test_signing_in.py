"""The console with an identity provider: signing in and out, tenants, roles, and the pages about access."""

import re

import pytest
from playwright.async_api import expect
from yarl import URL

from tests.support.access import admin_of, created, holding, identity_provider, signing_in_at
from tests.support.console import follow, press, visit
from tests.support.stack import run_stack

USERS = {"u-ann": {"email": "ann@example.com", "email_verified": True, "name": "Ann Example", "groups": ["soc"]}}
FAULTS = {"audience": {"aud": ["another"]}, "issuer": {"iss": "https://elsewhere.example"}, "nonce": {"nonce": "old"}}


@pytest.fixture
async def stack(environment, monkeypatch):
    with identity_provider(USERS | FAULTS, monkeypatch) as provider:
        settings = signing_in_at(provider) | {"access_contact": "security@example.com"}
        async with run_stack(environment, ["ingest", "query"], **settings) as running:
            running.ctx.settings.public_url = running.url
            yield running


@pytest.mark.refusals(401, 403, 409)
async def test_a_person_signs_in_from_a_link_works_in_two_tenants_and_signs_out(page, stack):
    acme, globex = admin_of(stack, "acme"), admin_of(stack, "globex")
    await acme.store([{"actor": {"id": "zebra"}}, {"actor": {"id": "bob"}}])
    await globex.store([{"actor": {"id": "zebra"}}] * 3)
    link = f"{stack.url}/console/#/events?actorId=zebra&tenant=globex"
    await page.goto(link)
    await press(page, "Sign in with your identity provider")
    await expect(page.get_by_role("button", name="u-ann")).to_be_visible()
    attempt = await page.context.cookies()
    async with page.expect_request("**/auth/callback?*") as way_back:
        await press(page, "u-ann")
    await expect(page.get_by_text("Ask security@example.com")).to_be_visible()

    await created(acme, "members", subject="ann@example.com", role="admin")
    auditors = await created(globex, "members", group="soc", role="auditor")
    await press(page, "Check again")
    await expect(page.locator(".total")).to_have_text("3 events")
    assert page.url == link
    await expect(page.locator(".account .who span")).to_have_text(["Ann Example", "auditor"])
    await expect(page.get_by_role("link", name="Members")).to_have_count(0)
    assert await page.evaluate("document.cookie") == ""

    elsewhere = await page.context.new_page()  # Another port is the same site, so the browser does send the cookie.
    await elsewhere.goto(stack.ctx.settings.jwt_issuer)
    await elsewhere.set_content(f'<form method="post" action="{stack.url}/auth/logout"><button>Send</button></form>')
    async with elsewhere.expect_response("**/auth/logout") as answer:
        await press(elsewhere, "Send")
    assert (await answer.value).status == 403
    await elsewhere.close()

    await page.get_by_label("Tenant", exact=True).select_option("acme")
    await expect(page.locator(".total")).to_have_text("2 events")
    await follow(page, "Access log")
    await press(page, "Turn on")
    await press(page, "Confirm")
    await expect(page.get_by_text("Recording")).to_be_visible()
    await expect(page.get_by_role("row", name="ann@example.com").first).to_contain_text("Searched")

    await follow(page, "API keys")
    await press(page, "Make a key")
    await page.get_by_label("Name").fill("Billing")
    await press(page, "Make key")
    producer = holding(stack, await page.locator("textarea").input_value())
    await producer.store([{}])
    await press(page, "Done")

    await follow(page, "Members")
    await press(page, "Remove")
    await press(page, "Remove member")
    await expect(page.get_by_role("alert")).to_contain_text("last admin")
    await press(page, "Cancel")
    await press(page, "Add a member")
    await page.get_by_role("combobox", name="Who").select_option("group")
    await page.get_by_label("Name").fill("soc")
    await page.get_by_role("radio", name=re.compile("^admin")).check()
    await press(page, "Add member")
    await expect(page.get_by_role("row", name="soc")).to_contain_text("admin")
    await press(page.get_by_role("row", name="ann@example.com"), "Remove")
    await press(page, "Remove member")
    await press(page.get_by_role("dialog", name="Their API keys"), "Revoke")
    await expect(page.get_by_text("revoked", exact=True)).to_be_visible()
    assert (await producer.call("POST", "ingest", json={})).status == 401

    await visit(page, "terminal", challenge="0" * 64)
    await press(page, "Show the code")
    await expect(page.locator("code.whole")).to_have_text(re.compile("^[0-9a-f]{32}$"))

    await page.goto(link)
    await expect(page.locator(".total")).to_have_text("3 events")
    await globex.call("DELETE", f"members/{auditors['id']}")
    await visit(page, "events", actorId="bob", tenant="globex")
    await expect(page.get_by_text("You have no role in it")).to_be_visible()
    await follow(page, "Open this view in acme")
    await expect(page.locator(".total")).to_have_text("1 event")

    [cookie] = [cookie for cookie in await page.context.cookies() if cookie["name"] == "timeline_session"]
    await press(page, "Sign out")
    # A list, because `expect` does not wait when it is given one text and the old page still has several headings.
    for step in (page.go_back, page.go_back, page.reload):
        await expect(page.get_by_role("heading")).to_have_text(["Sign in"])
        await step()
    await expect(page.get_by_role("heading")).to_have_text(["Sign in"])
    assert (await holding(stack, cookie["value"]).call("GET", "events")).status == 401

    async def assert_refused(why):
        await expect(page.get_by_role("main")).to_contain_text(re.compile(f"Signing in failed.*{why}", re.I | re.S))
        assert "timeline_session" not in [cookie["name"] for cookie in await page.context.cookies()]

    await page.context.add_cookies(attempt)
    used = URL((await way_back.value).url)
    for address, why in ((used.update_query(state="another"), "did not begin"), (used, "invalid_grant")):
        await page.goto(str(address))
        await assert_refused(why)
    for fault in FAULTS:
        await page.goto(f"{stack.url}/auth/login")
        await press(page, fault)
        await assert_refused(f"ID token is refused.*{fault}")
