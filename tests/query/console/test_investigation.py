"""An investigator's and an administrator's work, in a browser."""

import json

import pytest
from playwright.async_api import expect

from tests.support.alerts import event, failures, judged
from tests.support.console import downloaded, follow, press, sign_in, visit
from tests.support.exports import proved
from tests.support.governance import cycle, kept


async def test_from_an_alert_to_its_events_the_actors_history_a_proof_and_an_export(page, api, signing_key, tmp_path):
    burst = [event | {"id": f"try-{n}"} for n, event in enumerate(failures(10))]
    change = {"diff": {"before": {"limit": 1}, "after": {"limit": 2**64 - 1}}}
    await api.store([*burst, event(9, "billing:update", id="raise", **change), event(8, actor="bob")])
    [alert] = await judged(api)
    asked = []
    page.on("request", lambda request: asked.append(request.url))

    await sign_in(page, api, "alerts")
    await page.get_by_text(alert["description"]).click()
    steps = page.locator(".detail [data-event]")
    await expect(steps).to_have_count(10)
    assert await steps.evaluate_all("all => all.map(one => one.dataset.event)") == [event["id"] for event in burst]
    await press(page, "Acknowledge")
    await expect(page.get_by_text("No open alerts")).to_be_visible()
    assert (await api.get(f"anomalies/{alert['id']}"))["acknowledgedBy"] == "tester"

    await steps.first.click()
    pane = page.locator(".pane")
    await follow(pane, "Actor’s history")
    await expect(page.locator(".total")).to_have_text("11 events")
    await follow(page, "billing update")
    await expect(pane.locator(".verdict strong")).to_have_text("Verified in your browser")
    await expect(pane.locator("ins")).to_have_text("18446744073709551615")

    await press(page, "Export")
    await press(page, "Start export")
    bundle = (await downloaded(page, "Download", tmp_path / "bundle")).read_bytes()
    proved(bundle, signing_key)
    entries = [line["sequence"] for line in map(json.loads, bundle.splitlines()) if line["type"] == "entry"]
    assert entries == list(range(1, 12))

    assert all(url.removeprefix("blob:").startswith(api.url) for url in asked)
    assert not any(api.token in url for url in [*asked, page.url])


async def test_facets_zoom_paging_search_and_the_tail_are_in_the_address(page, api):
    await api.store([event(n, id=f"e-{n}", outcome="success" if n % 10 else "denied") for n in range(60)])
    await sign_in(page, api)
    rows, total = page.locator("main [data-event]"), page.locator(".total")
    await press(page, "Older")
    await expect(rows).to_have_count(10)
    await press(page, "denied 6")
    await expect(total).to_have_text("6 events")
    plot = await page.locator(".plot").bounding_box()
    await page.mouse.move(plot["x"] + 1, plot["y"] + 9)
    await page.mouse.down()
    await page.mouse.move(plot["x"] + plot["width"] / 2, plot["y"] + 9)
    await page.mouse.up()
    await expect(total).to_have_text("3 events")
    await page.reload()
    await expect(rows).to_have_count(3)

    await page.keyboard.press("j")
    await page.keyboard.press("Enter")
    await expect(page.locator(".pane .lead time")).to_have_text("2026-03-11 12:20:00.000000 UTC")
    await press(page, "UTC")
    await expect(page.locator(".pane .lead time")).to_have_text("2026-03-11 21:20:00.000000 UTC+09:00")
    await press(page.locator(".pane"), "e-20")
    await expect(total).to_have_text("1 event")

    await visit(page, "events", search="late", live=1)
    await expect(page.get_by_text("Waiting for events")).to_be_visible()
    await api.store([event(-600, description="Sent late"), event(99)])
    await expect(page.locator("td.what")).to_have_text(["findings readSent late"])


@pytest.mark.refusals(410)
async def test_a_rule_a_policy_a_hold_an_erasure_and_a_purge(page, api, stack):
    people = [event(n, id=f"e-{n}", about={"name": "Ann Example"}, resource={"id": f"r-{n}"}) for n in range(2)]
    await api.store(people)
    await sign_in(page, api, "rules")
    await press(page, "New rule")
    await page.get_by_label("Name", exact=True).fill("Reads")
    await page.get_by_label("Patterns").fill("findings:*")
    await page.get_by_label("From (UTC)").fill("2026-03-11T00:00")
    await press(page, "Run backtest")
    await expect(page.get_by_text("It would have raised 1 alert")).to_be_visible()
    await press(page, "Save rule")
    await expect(page.get_by_role("switch", name="Reads")).to_be_checked()

    await follow(page, "Retention")
    personal = page.get_by_role("row").filter(has=page.get_by_text("Personal", exact=True))
    await press(personal, "Edit")
    await page.get_by_label("Days to keep").fill("90")
    await press(page, "Save policy")
    await expect(personal).to_contain_text("90 days")

    await follow(page, "Legal holds")
    await press(page, "Place a hold")
    await page.get_by_label("Reason").fill("A lawsuit")
    await page.get_by_label("Resource id").fill("r-0")
    await press(page, "Place hold")
    await expect(page.get_by_role("cell", name="A lawsuit")).to_be_visible()

    await follow(page, "Erasure")
    await page.get_by_label("Actor id").fill("ann")
    await press(page, "Preview")
    await expect(page.locator(".figures strong")).to_have_text(["1", "1", "0", "0"])
    assert await kept(api) == {"e-0": [], "e-1": []}
    await press(page, "Erase…")
    await page.get_by_label("Type ann to confirm").fill("ann")
    await press(page, "Erase for good")
    await expect(page.get_by_text("The erasure of ann is not complete")).to_be_visible()
    assert await kept(api) == {"e-0": [], "e-1": ["identity"]}

    await visit(page, "events", event="e-1")
    await expect(page.locator(".pane .verdict strong")).to_have_text("Verified in your browser")
    await expect(page.locator(".pane .verdict")).to_contain_text("The erasure of its identity is authorised by")
    await expect(page.locator(".pane .facts").first).to_contain_text("IdannNameErased")

    await cycle(stack, days_ahead=91)
    await page.reload()
    await expect(page.locator(".pane h2")).to_have_text("Purged event")
    await expect(page.locator(".pane .verdict")).to_contain_text("The purge is authorised by")
