"""The system's Chromium, on the console of the test's own stack."""

import shutil

import pytest
from playwright.async_api import async_playwright, expect

expect.set_options(timeout=20_000)


def pytest_configure(config):
    config.addinivalue_line("markers", "refusals(*statuses): requests may fail with these; 0 is no answer")


@pytest.fixture
def environment(environment):
    return environment | {"TIMELINE_SWEEP_SECONDS": "0.2"}


@pytest.fixture
def time_zone():
    return "Asia/Tokyo"


@pytest.fixture
async def new_page(time_zone):
    """Opens a page in a browser profile of its own. The test fails if a script throws, or on a console error."""
    chromium = shutil.which("chromium")
    assert chromium, "Chromium is not installed; `make test` installs it"
    faults = []

    def note(message):
        is_refusal = message.text.startswith("Failed to load resource") and "/console/" not in message.location["url"]
        if message.type == "error" and not is_refusal:
            faults.append(f"{message.text} ({message.location['url']})")

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=chromium, ignore_default_args=["--disable-back-forward-cache"]
        )

        async def open_page():
            tabs = await browser.new_context(viewport={"width": 1440, "height": 900}, timezone_id=time_zone)
            tabs.on("weberror", lambda fault: faults.append(fault.error.stack))
            tabs.on("console", note)
            return await tabs.new_page()

        yield open_page
        await browser.close()
    assert faults == []


@pytest.fixture
async def page(new_page):
    return await new_page()
