"""Each role opens every page of its menu on a laptop's screen. No request may fail, and nothing may be out of sight."""

from playwright.async_api import expect

from tests.support.access import admin_of, created
from tests.support.console import press, visit
from tests.support.people import sign_in_as, stack_with_sign_in

LONG_ID = f"arn:aws:sts::123456789012:assumed-role/{'deployment-' * 6}role/session-1688990082523310002"
FOR_ALL = {"Events", "Alerts", "Timeline", "Integrity", "Retention"}
FOR_AUDITORS = FOR_ALL | {"Exports", "Access log"}
FOR_ADMINS = {"Sources", "Destinations", "Rules", "Redaction", "Legal holds", "Erasure", "Dead letters"}
MENUS = {
    "viewer": FOR_ALL,
    "analyst": FOR_ALL,
    "auditor": FOR_AUDITORS,
    "admin": FOR_AUDITORS | FOR_ADMINS | {"Members", "API keys"},
}
HAS_LOADED = """title => document.querySelector("h1")?.textContent === title
    && !document.querySelector(".skeleton, [aria-busy=true], .card.running")"""
FAULTS = """boxes => boxes.filter(box => box.role === "alert" || box.scrollWidth > box.clientWidth)
    .map(box => box.innerText).filter(Boolean)"""


async def test_every_page_opens_for_every_role_that_has_it(page, environment):
    async with stack_with_sign_in(environment, ["ingest", "query"]) as stack:
        api = admin_of(stack, "acme")
        await api.store([{"actor": {"id": LONG_ID}, "resource": {"id": LONG_ID}, "correlationId": "deploy"}] * 2)
        await created(api, "holds", actorId=LONG_ID, reason="An inquiry")
        assert (await api.call("POST", "export", json={"filters": {"actorId": LONG_ID}})).status == 202
        await page.set_viewport_size({"width": 1280, "height": 800})
        await page.goto(f"{stack.url}/console/")
        await expect(page.get_by_role("heading")).to_have_text("Sign in")

        menu = page.locator("nav")
        for (role, titles), who in zip(MENUS.items(), ("dee", "cy", "bob", "ann"), strict=True):
            await sign_in_as(page, stack, role, who=who)
            assert set(await menu.get_by_role("link").all_inner_texts()) == titles
            await expect(menu.get_by_role("link").last).to_be_in_viewport(ratio=1)
            for title in sorted(titles):
                await menu.get_by_text(title, exact=True).dispatch_event("click")
                await page.wait_for_function(HAS_LOADED, arg=title)
                assert await page.locator("main, .card, [role=alert]").evaluate_all(FAULTS) == [], (role, title)

        await visit(page, "events", search="action:update OR acton:delete", tenant="acme")
        await press(page, "Export")
        await press(page, "Start export")
        await expect(page.locator(".toast")).to_contain_text("No event has the field 'acton'")

        await expect(page.get_by_role("heading", level=1)).to_have_text("Exports")
        await visit(page, "events", modules="_system", tenant="acme")
        await expect(page.get_by_role("region", name="Top actors")).to_contain_text("Ann Archer")
