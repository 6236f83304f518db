"""An investigator's questions, asked in a browser without knowing the name of any field."""

import re
from collections import Counter

import pytest
from playwright.async_api import expect

from tests.support.alerts import event, failures, judged
from tests.support.client_commands import invoke
from tests.support.console import follow, press, sign_in, visit
from tests.support.stack import shared
from timeline_search import fields


def made_up_events():
    usual = [event(n, actor=f"u-{n % 3}", address="198.51.100.1", about={"userAgent": "Browser/1"}) for n in range(9)]
    odd = event(5, "keys:create", "u-1", "2001:db8::7", about={"userAgent": 'curl/8 (a, "b") *'})
    # They happened in one second, and their ids are in the opposite order.
    others = [event(2, f"portal:step{n}", "u-2", "2001:db8::7", about={"userAgent": "Browser/1"}) for n in range(3)]
    return [*usual, odd, *(other | {"id": f"z-{9 - n}"} for n, other in enumerate(others))]


async def listed(page):
    return await page.locator("main [data-event]").evaluate_all("rows => rows.map(row => row.dataset.event)")


async def choose(page, field, item):
    await press(page, f"Actions for {field}")
    await page.get_by_role("menuitem", name=item).click()


@pytest.mark.parametrize("log", ["made up", "cloudtrail"])
async def test_from_the_rarest_user_agent_to_all_that_its_address_did_saved_and_shared(page, api, log):
    if log == "cloudtrail":
        assert (await invoke("import", shared("data/cloudtrail-invictus"), api=api)).exit_code == 0
    else:
        await api.store(made_up_events())
    events, feed = [], {"hasMore": True, "cursor": "1.0"}
    while feed["hasMore"]:
        feed = await api.get("feed", after=feed["cursor"], limit=1000)
        events += [item for item in feed["items"] if item["module"] != "_system"]
    agents = Counter(item["actor"].get("userAgent") for item in events)

    await sign_in(page, api)
    await follow(page, "Top values")
    await page.get_by_title("Change Action").click()
    await page.get_by_role("dialog").get_by_text("User agent").click()
    await expect(page.locator("th.key")).to_have_text("User agent")
    await follow(page, "Rarest")
    await expect(page.locator("td.tally").first).to_have_text(str(min(agents.values())))
    agent = await page.locator("td.key a").first.text_content()
    [used] = [item for item in events if item["actor"].get("userAgent") == agent]

    await page.locator("td.key a").first.click()
    await expect(page.locator(".total")).to_have_text("1 event")
    await page.locator("main [data-event]").click()
    await expect(page.locator(".pane .facts").first).to_contain_text(used["actor"]["id"])
    await follow(page, "About this address")
    address = used["actor"]["ipAddress"]
    from_there = [item for item in events if item["actor"].get("ipAddress") == address]
    from_there.sort(key=lambda item: (item["timestamp"], item["sequence"]))
    await expect(page.get_by_role("heading", level=1)).to_have_text(f"Address {address}")
    first, last = (item["timestamp"][:19].replace("T", " ") for item in (from_there[0], from_there[-1]))
    await expect(page.locator(".summary time")).to_have_text([first, last])

    await follow(page, "Events, oldest first")
    await press(page, "Saved")
    await page.get_by_label("Save this view as").fill("The odd address")
    await press(page, "Save")
    await expect(page.get_by_text("Saved as The odd address")).to_be_visible()
    await follow(page, "Events")
    await press(page, "Saved")
    link = await page.get_by_role("link", name="The odd address").evaluate("link => link.href")

    tab = await page.context.new_page()
    await tab.goto(link)
    await expect(tab.locator(".total")).to_have_text(f"{len(from_there):,} events")
    await expect(tab.locator("main [data-event]").first).to_be_visible()
    assert await listed(tab) == [item["id"] for item in from_there[:50]]


@pytest.mark.refusals(400)
async def test_completion_faults_hints_and_what_any_path_of_an_event_can_become(page, api):
    roles = ["admin", "admin", "site reader"]
    await api.store(
        event(n, id=f"e-{n}", address=f"192.0.2.{n % 2}", details={"grant": [{"role.name": role}], "ip": "inner"})
        for n, role in enumerate(roles)
    )
    await sign_in(page, api)
    known = await page.evaluate("""async () => (await import("./search/fields.js")).offeredFields("", [])""")
    assert {field["name"] for field in known} == set(fields.BUILT_IN)
    box, total = page.get_by_label("Search events"), page.locator(".total")

    await box.fill("gra")
    await expect(page.get_by_role("option", name="grant")).to_have_count(1)
    await box.press("ArrowDown")
    await box.press("Enter")
    await page.get_by_role("option", name="site reader").click()
    await expect(box).to_have_value('grant."role.name"=="site reader" ')
    await box.press("Enter")
    await expect(total).to_have_text("1 event")

    await box.fill("😀a ip:10.0.0.0/33 b")
    await box.press("Enter")
    await expect(page.locator(".fault mark")).to_have_text("ip:10.0.0.0/33")
    await expect(page.locator(".fault")).to_contain_text("/33 is no length of a prefix")
    await box.fill("admin or reader")
    await box.press("Enter")
    await press(page, "Use OR")
    await expect(box).to_have_value("admin OR reader")
    await expect(page.locator(".fault")).to_be_hidden()

    await press(page, "192.0.2.0 2")
    await expect(box).to_have_value('(admin OR reader) ip=="192.0.2.0"')
    await press(page, "192.0.2.1 1")
    await expect(total).to_have_text("1 event")
    await press(page, "192.0.2.1 1")
    await expect(total).to_have_text("3 events")

    await visit(page, "events", range="1h")
    await press(page, "Widen the time range")
    await expect(total).to_have_text("1 event")

    await visit(page, "events", event="e-2")
    await choose(page, 'grant."role.name"', "Show as a column")
    await choose(page, "details.ip", "Show as a column")
    await expect(page.locator("td.extra")).to_have_text(["site reader", "inner", *["admin", "inner"] * 2])
    await choose(page, 'grant."role.name"', "Top values")
    await expect(page.locator("td.key, td.tally")).to_have_text(["admin", "2", "site reader", "1"])
    await choose(page.locator("tr", has_text="admin").or_(page.get_by_role("menu")), 'grant."role.name"', "Leave")
    await expect(page.locator("td.key")).to_have_text(["site reader"])

    await visit(page, "events", range="24h", groupBy="ip", order="count")
    await press(page, "Saved")
    await page.get_by_label("Save this view as").fill("Rare lately")
    await press(page, "Save")
    await expect(page.get_by_text("Saved as Rare lately")).to_be_visible()
    await visit(page, "events")
    await press(page, "Saved")
    await follow(page, "Rare lately")
    await expect(page).to_have_url(re.compile(r"#/events\?range=24h&groupBy=ip&order=count&tenant=acme$"))
    await press(page, "Saved")
    await press(page, "Delete Rare lately")
    await press(page, "Delete for everyone")
    await expect(page.get_by_text("Nothing is saved yet")).to_be_visible()


async def test_around_an_event_its_related_ones_and_an_actors_page(page, api):
    steps = [event(0, actor="bob", id=f"s-{99 - n}", correlationId="job") for n in range(60)]
    ids = [step["id"] for step in steps]
    await api.store([*steps, *failures(10, start=5, address="203.0.113.9"), event(30, address="198.51.100.1")])
    alert, *_ = await judged(api, ruleKind="failed_auth_spike")

    await sign_in(page, api, event=ids[20])
    related = page.locator(".pane [data-event]")
    await expect(related).to_have_count(25)
    assert await related.evaluate_all("rows => rows.map(row => row.dataset.event)") == ids[8:33]
    await follow(page, "Around this event")
    await expect(page.locator("tr.anchor [data-event]")).to_have_attribute("data-event", ids[20])
    assert await listed(page) == ids[5:36]
    await press(page, "Earlier events")
    await expect(page.locator("main [data-event]")).to_have_count(36)
    assert await listed(page) == ids[:36]

    await visit(page, "actor", id="bob")
    await expect(page.get_by_text("No alert cites its events")).to_be_visible()
    await visit(page, "actor", id="ann")
    await expect(page.get_by_label("Addresses").locator("td.key")).to_have_text(["203.0.113.9", "198.51.100.1"])
    await expect(page.get_by_label("Actions").locator("td.key, td.tally")).to_have_text(["login", "10", "read", "1"])
    await follow(page, "203.0.113.9")
    await expect(page.get_by_label("Actors").locator("td.key")).to_have_text(["ann"])
    await expect(page.get_by_label("Alerts")).to_contain_text(alert["description"])


async def test_among_many_events_addresses_are_counted_on_request(page, api):
    async def as_if_many(route):
        await route.fulfill(json=await (await route.fetch()).json() | {"totalEvents": 5_000_000})

    await api.store(made_up_events())
    await page.route("**/audit/stats*", as_if_many)
    await sign_in(page, api)
    await expect(page.get_by_role("button", name="Count addresses")).to_be_visible()
    await press(page, "Count addresses")
    await expect(page.get_by_role("region", name="Top addresses")).to_contain_text("198.51.100.1")
    await page.unroute_all(behavior="ignoreErrors")
