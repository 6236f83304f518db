"""What the events page shows is what was asked for: hints, links, times, facets, saved views and the live tail."""

import re
from collections import Counter

import pytest
from playwright.async_api import expect

from tests.support.access import holding, new_key
from tests.support.alerts import event
from tests.support.console import follow, press, sign_in, visit
from tests.support.stack import eventually

FOLLOWING = re.compile("following")


async def search(page, text):
    await page.get_by_label("Search events").fill(text)
    await page.get_by_label("Search events").press("Enter")


async def test_counts_agree_with_their_links_and_a_term_that_matches_nothing_is_named(page, api):
    kinds = ["Kiwi", "Kiwi", "kiwi", "“kiwi”", '"kiwi"', "kiwi pie", "", 5, "5.0", {"an": "object"}, None]
    await api.store(
        [
            *(event(n, address="203.0.113.50", details={"kind": kind}) for n, kind in enumerate(kinds)),
            event(20, "portal:block", "root", "192.0.2.1", description="Blocked IP 203.0.113.50, kind=Kiwi"),
        ]
    )
    await sign_in(page, api, groupBy="kind")
    total, rows = page.locator(".total"), page.locator("table.groups tbody tr")
    await expect(rows).to_have_count(9)
    counted = await rows.evaluate_all("rows => rows.map(row => [row.querySelector('a').hash, row.cells[1].innerText])")
    assert Counter(count for _, count in counted) == {"1": 7, "2": 1, "3": 1}
    for link, count in counted:
        await page.evaluate("hash => { location.hash = hash }", link)
        await expect(page.get_by_label("Search events")).not_to_have_value("")
        await expect(page.locator("main [data-event]")).to_have_count(int(count))
        await page.go_back()
        await expect(rows).to_have_count(9)

    await api.store([event(21, id="alone", correlationId="one request")])
    await visit(page, "events", event="alone")
    await expect(page.locator(".pane .related")).to_contain_text("This actor, before and after")

    await visit(page, "address", ip="203.0.113.50")
    await expect(page.get_by_label("Actors").locator("td.key")).to_have_text(["ann"])
    await follow(page, "ann")
    queue = page.get_by_role("link", name="All its alerts")
    await expect(queue).to_have_attribute("href", "#/alerts?actorId=ann&status=all&tenant=acme")

    await visit(page, "events", search="action:(read OR blok)")
    await expect(page.locator(".card:has(.hints + .wide) .hints")).to_contain_text("No such action has been logged")
    await press(page, "Use action:block")
    await expect(page.get_by_label("Search events")).to_have_value("action:(read OR block)")
    await expect(total).to_have_text("13 events")
    await expect(page.locator(".hints")).to_be_hidden()


async def test_local_times_own_modules_and_saved_views_mean_what_they_show(page, stack, api):
    times = ["2026-03-01T14:00:00Z", "2026-03-01T16:00:00Z", "2026-03-02T01:30:00Z"]  # Tokyo is nine hours ahead.
    await api.store({"id": f"e{n}", "timestamp": time, "description": f"word{n}"} for n, time in enumerate(times))
    await sign_in(page, api, search="timestamp:2026-03-02")
    box, total = page.get_by_label("Search events"), page.locator(".total")
    await expect(total).to_have_text("1 event")
    await press(page, "UTC")
    await expect(page.get_by_text("without a zone are read as UTC")).to_be_visible()
    await box.press("Enter")
    await expect(box).to_have_value("(timestamp>=2026-03-02T00:00+09:00 timestamp<2026-03-03T00:00+09:00)")
    await expect(total).to_have_text("2 events")
    await search(page, 'timestamp>"2026-03-02 10:00" -"timestamp>2026-03-02"')
    await expect(box).to_have_value('timestamp>2026-03-02T10:00+09:00 -"timestamp>2026-03-02"')
    await expect(total).to_have_text("1 event")

    async def save(name):
        await press(page, "Saved")
        await page.get_by_label("Save this view as").fill(name)
        await press(page, "Save")
        await expect(page.get_by_text(f"Saved as {name}")).to_be_visible()

    await box.fill("word1")
    await save("Typed")
    await visit(page, "events", around="e1", sort="time")
    await save("Around")
    around, typed = (await api.get("searches"))["items"]
    assert (around["around"], typed["filter"]) == ("e1", {"search": "word1"})
    await visit(page, "events")
    await press(page, "Saved")
    await follow(page, "Around")
    await expect(page.locator("tr.anchor [data-event]")).to_have_attribute("data-event", "e1")
    await visit(page, "events", around="e1", search="action:updat")
    await expect(page.locator(".hints")).to_contain_text("Did you mean update?")

    assert (await api.call("PUT", "access-log", json={"enabled": True})).status == 200
    await eventually(lambda: api.count(modules="timeline.access"))
    await visit(page, "events", modules="timeline.access")
    chosen = page.get_by_role("region", name="Module").get_by_role("button", pressed=True)
    await expect(chosen).to_have_text(re.compile(r"timeline\.access[1-9]"))

    script = holding(stack, (await new_key(api, name="Nightly job"))["key"])
    await script.get("events/e2")
    await eventually(lambda: api.count(modules="timeline.access", resourceId="e2"))
    await visit(page, "events", event="e2")
    await follow(page, "Who read this")
    await expect(page.locator("td.who").last).to_contain_text("Nightly job")


@pytest.mark.refusals(400, 429)
async def test_live_is_green_only_while_events_can_arrive(page, api):
    await api.store([event(0)])
    await sign_in(page, api, live=1, actions="yet_to_come")
    live, rows = page.get_by_role("button", name="Live"), page.locator("main [data-event]")
    await expect(page.locator(".hints")).to_contain_text("No such action has been logged")
    await expect(live).to_have_class(FOLLOWING)

    slow_down = {"status": 429, "content_type": "application/problem+json", "body": '{"detail": "Slow down."}'}
    await page.route("**/audit/feed*", lambda route: route.fulfill(**slow_down))
    await expect(page.get_by_text("Slow down. Trying again.")).to_be_visible()
    await expect(live).not_to_have_class(FOLLOWING)
    await api.store([{"action": "yet_to_come"}])
    await page.unroute_all()
    await expect(rows).to_have_count(1)
    await expect(live).to_have_class(FOLLOWING)
    await expect(page.locator(".hints")).to_be_hidden()

    for params, said in [
        ({"search": "a OR"}, "The search was not run"),
        ({"search": "timestamp<2020-01-01"}, "a time that is past"),
        ({"endDate": "2020-01-01"}, "range has ended"),
    ]:
        await visit(page, "events", live=1, **params)
        await expect(page.get_by_text(said)).to_be_visible()
        await expect(live).not_to_have_class(FOLLOWING)
    await press(page, "Remove the end")
    await expect(live).to_have_class(FOLLOWING)
