"""The pages for erasure, holds, retention and dead letters say only what is so."""

import json

import pytest
from playwright.async_api import expect

from tests.support.console import downloaded, follow, press, sign_in
from tests.support.governance import dead_letter, kept

ZOE = {"id": "u-1", "name": "Zoë Fictional", "email": "zoe.f@example.com"}


async def erase_as_previewed(page):
    await press(page, "Erase…")
    await page.get_by_label("Type u-1 to confirm").fill("u-1")
    await press(page, "Erase for good")


@pytest.mark.refusals(409)
async def test_a_privacy_officers_way_from_a_hold_to_a_complete_erasure(page, api, stack, tmp_path):
    diff = {"before": {"owner": ZOE["email"], "budget": 41_000}, "after": {"owner": None}}
    old = {"timestamp": "2020-01-01", "correlationId": "case"}
    await api.store(
        [
            {"id": "own", "actor": ZOE} | old,
            {"id": "handover", "description": "Handed the project over", "diff": diff} | old,
            {"id": "about", "resource": {"type": "user", "id": "u-1"}, "details": {"phone": "555-0100"}},
            {"id": "unrelated", "timestamp": "2020-01-01"},
        ]
    )
    await dead_letter(stack, api.tenant, {"actor": ZOE, "correlationId": "case"})
    dialog = page.get_by_role("dialog")

    await sign_in(page, api, "holds")
    await press(page, "Place a hold")
    await page.get_by_label("Reason").fill("A lawsuit")
    await page.get_by_label("Correlation id").fill("csae")
    await expect(dialog).to_contain_text("It covers no stored event")
    await page.get_by_label("Correlation id").fill("case")
    await expect(dialog).to_contain_text("It covers 2 events today.")
    await press(page, "Place hold")
    await expect(page.get_by_role("cell", name="2 events")).to_be_visible()

    await follow(page, "Retention")
    await press(page.get_by_role("row").filter(has_text="Unclassified"), "Edit")
    await expect(dialog).to_contain_text("The next cycle purges 0 events")
    await page.get_by_label("Counted from").select_option("event")
    await expect(dialog).to_contain_text("The next cycle purges 1 event for good, against 0 under")
    await expect(dialog).to_contain_text("Legal holds keep 1 more.")
    await press(page, "Cancel")

    await follow(page, "Dead letters")
    await press(page, "Discard")
    await press(dialog, "Discard")
    await expect(dialog).to_contain_text("may cover this message, so it is kept")
    await press(page, "Cancel")

    await follow(page, "Erasure")
    await page.get_by_label("Actor id").fill("u-1")
    await press(page, "Preview")
    await expect(page.locator(".figures strong")).to_have_text(["0", "3", "0", "0"])
    await expect(page.get_by_text("2 entries, 0 timeline events, 1 waiting message.")).to_be_visible()
    await expect(page.get_by_role("row").filter(has_text="The event is about the person")).to_contain_text("details13")
    handover = page.get_by_role("row").filter(has_text="Entry 2")
    await expect(handover.get_by_role("cell")).to_contain_text(["held", "diff", "description"])
    await handover.get_by_text("Entry 2").click()
    await expect(handover).to_contain_text("Handed the project over")
    await expect(handover).to_contain_text("budget")
    report = await downloaded(page, "As JSON lines", tmp_path / "report")
    lines = list(map(json.loads, report.read_text().splitlines()))
    assert [line["item"]["id"] for line in lines if line.get("place") == "entries"] == ["own", "handover", "about"]

    await erase_as_previewed(page)
    await expect(page.get_by_text("is not complete: a legal hold keeps 3 items until it ends")).to_be_visible()
    await press(page, "Preview")
    await erase_as_previewed(page)
    await expect(page.get_by_text("Nothing of u-1 was erased: a legal hold keeps 3 items")).to_be_visible()
    assert not any((await kept(api)).values())

    await follow(page, "Legal holds")
    await press(page, "Release")
    await press(page, "Release hold")
    await expect(page.get_by_text("No holds in force")).to_be_visible()
    await follow(page, "Erasure")
    await page.get_by_label("Actor id").fill("u-1")
    await page.get_by_label("Also erase the content of events about them").check()
    await press(page, "Preview")
    await expect(page.get_by_text("An earlier erasure removed their name")).to_be_visible()
    await page.get_by_label("Other terms").fill(f"{ZOE['name']}\n{ZOE['email']}")
    await press(page, "Preview")
    await erase_as_previewed(page)
    await expect(page.get_by_text("The erasure of u-1 is complete.")).to_be_visible()
    assert await kept(api) == {"own": ["identity"], "handover": ["content"], "about": ["content"], "unrelated": []}

    await press(page.get_by_role("row").filter(has_text="not complete").last, "Open")
    await expect(dialog).to_contain_text("The erasure of u-1 is not complete")
    await expect(dialog).to_contain_text("The event is about the person")
