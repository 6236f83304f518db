"""Steps in the web console."""

from urllib.parse import urlencode

from playwright.async_api import expect


def address(name, **params):
    return f"#/{name}?{urlencode(params)}"


async def sign_in(page, api, name="events", **params):
    await page.goto(f"{api.url}/console/{address(name, token=api.token, **params)}")
    await expect(page.get_by_role("navigation", name="Pages", exact=True)).to_be_visible()


async def visit(page, name, **params):
    await page.evaluate("hash => { location.hash = hash }", address(name, **params))


async def press(scope, name):
    await scope.get_by_role("button", name=name, exact=True).click()


async def follow(scope, name):
    await scope.get_by_role("link", name=name, exact=True).click()


async def downloaded(page, button, path):
    async with page.expect_download() as download:
        await press(page, button)
    await (await download.value).save_as(path)
    return path
