"""An admin erases a person and then one event, and the pages stay true while jobs run and holds end."""

import asyncio

import pytest
from playwright.async_api import expect

from tests.support.access import admin_of
from tests.support.console import downloaded, follow, press, visit
from tests.support.governance import kept
from tests.support.people import sign_in_as, stack_with_sign_in
from timeline_contracts.errors import Refusal
from timeline_retention.erasure import job

ARN = "arn:aws:sts::123456789012:assumed-role/AWSReservedSSO_AdministratorAccess_0123456789abcdef/ines.k@example.org"


@pytest.fixture
async def stack(environment):
    async with stack_with_sign_in(environment, ["ingest", "query", "retention"]) as running:
        yield running


@pytest.mark.refusals(400)
async def test_from_a_hold_on_a_long_id_to_an_entire_erasure(page, stack, monkeypatch, tmp_path):
    api, actor = admin_of(stack, "acme"), {"id": ARN, "name": "Inès Kowalczyk"}
    await api.store([{"id": "own", "actor": actor, "description": "Rotated a key"}, {"id": "other"}])
    await page.set_viewport_size({"width": 1280, "height": 800})
    ann = await sign_in_as(page, stack, "admin", "erasure")
    await ann.call("POST", "holds", json={"reason": f"Inquiry into {ARN}", "actorId": ARN})

    await follow(page, "Legal holds")
    await expect(page.get_by_role("row").last).to_contain_text("Ann Archer")
    await expect(page.get_by_role("button", name="Release")).to_be_in_viewport(ratio=1)
    assert await page.locator(".table").evaluate("table => table.offsetWidth <= table.parentElement.clientWidth")
    assert (await page.get_by_role("link", name="1 event").bounding_box())["height"] < 24
    await follow(page, "1 event")
    await expect(page.get_by_text("Rotated a key")).to_be_visible()

    await follow(page, "Erasure")
    await page.get_by_label("Actor id").fill(ARN)
    await page.get_by_label("Other terms").fill("ik")
    await press(page, "Preview")
    await expect(page.locator(".field").filter(has_text="Other terms")).to_contain_text("at least 3 characters")
    await page.get_by_label("Other terms").fill("")
    await page.get_by_label("Purge entire events").check()
    await press(page, "Preview")
    report = await downloaded(page, "Download access report", tmp_path / "report.html")
    assert "<dd>Rotated a key</dd>" in report.read_text()
    await expect(page.get_by_role("row").filter(has_text="Kept until")).to_contain_text([ARN])

    may_go_on, erase = asyncio.Event(), job._erase

    async def erase_later(*arguments):
        await may_go_on.wait()
        return await erase(*arguments)

    monkeypatch.setattr(job, "_erase", erase_later)
    monkeypatch.setattr("timeline_query.jobs._WAIT_SECONDS", 0)
    await press(page, "Erase…")
    await page.get_by_label("to confirm").fill(ARN)
    await press(page, "Erase for good")
    row = page.get_by_role("row").filter(has=page.get_by_text("erasure", exact=True))
    await expect(row).to_contain_text("running")
    await page.reload()  # Now only the row follows the job.
    await expect(row.get_by_role("button", name="Cancel")).to_be_visible()
    may_go_on.set()
    await expect(row).to_contain_text("not complete")

    await follow(page, "Legal holds")
    await press(page, "Release")
    await press(page, "Release hold")
    await follow(page, "Erasure")
    await expect(page.get_by_text("carried out")).to_be_visible()
    await press(row, "Open")
    await expect(page.get_by_role("dialog").locator(".figures strong")).to_have_text(["2", "0", "0", "0"])
    await expect(page.get_by_role("dialog")).not_to_contain_text("a legal hold keeps")
    assert await kept(api) == {"other": []}

    await page.keyboard.press("Escape")
    await visit(page, "events", event="other")
    await press(page, "Erase content…")
    await page.get_by_label("Reason").fill("A door code")
    await press(page, "Erase for good")
    await expect(page.get_by_text("This event’s content was erased.")).to_be_visible()
    await expect(page.get_by_role("button", name="Erase content…")).to_have_count(0)


async def test_a_late_preview_a_backward_range_and_a_failing_job_mislead_nobody(page, stack, monkeypatch):
    may_go_on, preview = asyncio.Event(), job._preview

    async def preview_later(search):
        await may_go_on.wait()
        return await preview(search)

    async def lack_the_broker(*_):
        raise Refusal(503, "broker_unavailable", "The broker does not answer.")

    monkeypatch.setattr(job, "_preview", preview_later)
    monkeypatch.setattr(job, "_erase_event", lack_the_broker)
    monkeypatch.setattr("timeline_store.eventing.jobs._KEEPS_FAILING", "failure_code IS NOT NULL")
    await admin_of(stack, "acme").store([{"id": "own", "actor": {"id": "u-1", "name": "Al Bo"}, "description": "4711"}])
    await sign_in_as(page, stack, "admin", "erasure")
    await page.get_by_label("Actor id").fill("u-1")
    await press(page, "Preview")
    await page.get_by_label("Actor id").fill("u-2")
    may_go_on.set()
    await expect(page.get_by_role("button", name="Preview")).to_be_enabled()
    await expect(page.get_by_text("A preview shows what would go")).to_be_visible()

    await visit(page, "events", event="own")
    await press(page, "Erase content…")
    await page.get_by_label("Reason").fill("A door code")
    await press(page, "Erase for good")
    await expect(page.get_by_role("dialog").last).to_contain_text("The erasure is not finished", timeout=30_000)

    await page.reload()
    await follow(page, "Legal holds")
    await press(page, "Place a hold")
    await page.get_by_label("Reason").fill("A case")
    await page.locator("[name=start]").fill("2026-02-01T00:00")
    await page.locator("[name=end]").fill("2026-01-01T00:00")
    await press(page, "Place hold")
    await expect(page.locator(".field").filter(has=page.locator("[name=end]"))).to_contain_text("ends before it starts")
