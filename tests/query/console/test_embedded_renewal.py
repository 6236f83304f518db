"""The embedded view, framed by another origin, while its tokens expire and its host's token route fails."""

import time
from types import SimpleNamespace

import pytest
from aiohttp import web
from playwright.async_api import expect

from tests.support.access import viewer
from tests.support.console import press
from timeline_runtime.auth import credentials

# This host hands on whatever its token route says, an error's text too.
HOST_PAGE = """<iframe width="1200" height="700"></iframe><script type="module">
  const frame = document.querySelector("iframe");
  const token = async () => (await fetch("/token")).text();
  window.view = "";
  window.renew = async () => (frame.src = `%(embed)s#${view}token=${await token()}`);
  onmessage = () => renew().catch(() => {});
  frame.src = `%(embed)s#/events?range=30d&token=${await token()}`;
</script>"""


@pytest.fixture
async def host():
    """A product whose token route gives each of `failures` once, and then `token`. None is a lost connection."""
    host = SimpleNamespace(embed=None, token=None, failures=[])

    async def page(_):
        return web.Response(text=HOST_PAGE % {"embed": host.embed}, content_type="text/html")

    async def token(request):
        if not host.failures:
            return web.Response(text=host.token, headers={"Connection": "close"})
        if (failure := host.failures.pop(0)) is None:
            request.transport.abort()
        return web.Response(status=500, text=failure, headers={"Connection": "close"})

    app = web.Application()
    app.add_routes([web.get("/", page), web.get("/token", token)])
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    host.origin = f"http://127.0.0.1:{runner.addresses[0][1]}"
    yield host
    await runner.cleanup()


@pytest.fixture
def environment(environment, host):
    return environment | {"TIMELINE_EMBED_ORIGINS": host.origin}


@pytest.mark.refusals(401, 500)
async def test_work_outlasts_an_expiry_and_a_failed_renewal_but_not_its_customer(page, stack, api, host, monkeypatch):
    orders = [("blue", "bread"), ("blue", "cake"), ("green", "kale"), ("green", "leek"), ("green", "okra")]
    await api.store({"tags": [customer], "description": item} for customer, item in orders)
    clock = SimpleNamespace(minutes=0)
    ahead = SimpleNamespace(time=lambda: time.time() + 60 * clock.minutes, monotonic=time.monotonic)
    monkeypatch.setattr(credentials, "time", ahead)

    async def issue(customer):
        host.token = (await viewer(stack, api, f"tag:{customer}", expiresInSeconds=60 * (clock.minutes + 5))).token

    async def expire(*failures):
        clock.minutes += 10
        host.failures = list(failures)
        await issue("blue")

    host.embed = f"{api.url}/console/embed"
    await issue("blue")
    await page.goto(host.origin)
    frame = page.frame_locator("iframe")
    box, total = frame.get_by_label("Search events"), frame.locator(".total")
    await expect(total).to_have_text("2 events")

    await expire("<h1>Internal Server Error</h1>&nbsp;x=1", None)
    await box.fill("cake")
    await box.press("Enter")
    await expect(frame.get_by_text("sign-in has expired")).to_be_visible()
    await expect(total).to_have_text("1 event")
    await expect(frame.get_by_text("sign-in has expired")).to_be_hidden()

    await press(frame, "Export")
    await frame.get_by_role("radio", name="CSV").check()
    await expire()
    async with page.expect_download() as download:
        await press(frame, "Start export")
    text = (await (await download.value).path()).read_text("utf-8")
    assert ("cake" in text, "bread" in text) == (True, False)

    # This host now answers with the whole address that it began with.
    await page.evaluate("view = '/events?range=30d&'")
    await expire()
    await box.fill("cake OR scone")
    await box.press("Enter")
    await expect(frame.locator(".hints")).to_contain_text("scone")
    await expect(box).to_have_value("cake OR scone")
    await page.evaluate("view = ''")

    await issue("green")
    await page.evaluate("renew()")
    await expect(total).to_have_text("3 events")
    await expect(box).to_have_value("")
    await expect(frame.get_by_label("Time range")).to_have_value("30d")
