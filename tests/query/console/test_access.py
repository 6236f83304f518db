"""Tokens, scopes and the embedded view."""

import pytest
from aiohttp import web
from playwright.async_api import expect

from tests.support.alerts import event
from tests.support.console import follow, press, sign_in, visit
from tests.support.stack import eventually, make_token

READ = ["timeline:read"]


@pytest.fixture
async def product():
    """The origin of a site that frames whatever its query names, and notes the frame's messages in its title."""

    async def framing(request):
        script = "<script>onmessage = (message) => { document.title = message.data.type }</script>"
        frame = f'<iframe width="1200" height="700" src="{request.query["src"]}"></iframe>'
        return web.Response(text=script + frame, content_type="text/html")

    app = web.Application()
    app.router.add_get("/", framing)
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    await runner.cleanup()


@pytest.fixture
def environment(environment, product):
    return environment | {"TIMELINE_EMBED_ORIGINS": product}


@pytest.mark.refusals(401)
async def test_an_expired_token_is_replaced_in_place_and_scopes_decide_what_shows(page, api):
    await api.store([event(0), event(1, actor="bob")])
    await page.goto(f"{api.url}/#/events?actorId=bob&token={make_token('acme', exp=1)}")
    await expect(page.get_by_role("heading")).to_have_text("Your token has expired")
    await page.get_by_label("Access token").fill(make_token("acme", READ))
    await press(page, "Sign in")
    await expect(page.locator(".total")).to_have_text("1 event")
    await expect(page.locator("nav a")).to_have_text(["Events", "Alerts", "Timeline", "Integrity", "Retention"])
    assert await page.get_by_role("button", name="Export").count() == 0
    await visit(page, "retention")
    await expect(page.get_by_role("table")).to_be_visible()
    assert await page.locator("main button").count() == 0
    await visit(page, "erasure")
    await expect(page.get_by_text("Your token does not open this page")).to_be_visible()

    await page.route("**/api/**", lambda route: route.abort())
    await visit(page, "retention")
    await expect(page.get_by_role("alert")).to_contain_text("Timeline does not answer")
    await page.unroute("**/api/**")
    await press(page, "Try again")
    await expect(page.get_by_role("table")).to_be_visible()

    await press(page, "Sign out")
    await page.reload()
    await expect(page.get_by_role("heading")).to_have_text("Sign in")


@pytest.mark.refusals(401)
async def test_only_the_listed_origins_may_frame_and_only_the_read_only_view(page, api, product):
    for path, ancestors in (("/console/", "'none'"), ("/console/embed", product)):
        policy = (await api.call("GET", path)).headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'; script-src 'self';")
        assert policy.endswith(f"frame-ancestors {ancestors}")

    await api.store([event(0), event(1, actor="bob")])
    embed = f"{api.url}/console/embed"
    await page.goto(f"{product}/?src={embed}%23/events?actorId=bob%26token={make_token('acme', exp=1)}")
    await expect(page).to_have_title("timeline:token-needed")
    await page.locator("iframe").evaluate("(frame, src) => { frame.src = src }", f"{embed}#token={api.token}")
    frame = page.frame_locator("iframe")
    await expect(frame.locator(".total")).to_have_text("1 event")
    await frame.get_by_role("link", name="findings read").click()
    await expect(frame.locator(".verdict strong")).to_have_text("Verified in your browser")
    assert await frame.get_by_role("button", name="Export").count() == 0


@pytest.mark.refusals(401)
async def test_an_embedded_view_asks_ever_later_for_tokens_that_are_refused_and_then_stops(page, api, product):
    refused = f"{api.url}/console/embed#token={make_token('acme', exp=1)}"
    await page.clock.install()
    await page.goto(f"{product}/?src=about:blank")
    await page.evaluate(
        """src => {
            const frame = document.querySelector("iframe");
            window.asks = 0;
            onmessage = () => { document.title = ++asks; frame.src = src };
            frame.src = src;
        }""",
        refused,
    )
    frame = page.frame_locator("iframe")

    async def has_given_up():
        await page.clock.run_for(2000)
        return await frame.get_by_text("Its tokens keep being refused").count()

    await eventually(has_given_up)
    await page.clock.run_for(600_000)
    assert await page.title() == "5"
    await press(frame, "Try again")
    await expect(page).to_have_title("6")


async def test_a_link_names_its_tenant_and_a_sign_out_reaches_a_tab_that_is_away(page, api, stack, product):
    await api.store([event(0), event(1)])
    await (other := stack.api("globex")).store([event(0)])
    await sign_in(page, api, actorId="ann")
    await expect(page.locator(".total")).to_have_text("2 events")
    assert page.url.endswith("#/events?actorId=ann&tenant=acme")

    second = await page.context.new_page()
    await sign_in(second, other)
    await second.goto(page.url)
    await expect(second.locator("main h2")).to_have_text("This link is for the tenant acme")
    await follow(second, "Open this view in globex")
    await expect(second.locator(".total")).to_have_text("1 event")
    await second.goto(page.url)
    await press(second, "Sign in to acme")  # The first tab has a token of it.
    await expect(second.locator(".total")).to_have_text("2 events")

    link = page.url
    await second.goto(f"{product}/?src=about:blank")
    await press(page, "Sign out")
    await second.evaluate("setTimeout(() => history.back(), 100)")  # So that this call returns before the page goes.
    await second.wait_for_url(link, wait_until="commit")
    await expect(second.get_by_role("heading")).to_have_text("Sign in")
    assert await second.evaluate("sessionStorage.getItem('timeline.token')") is None
