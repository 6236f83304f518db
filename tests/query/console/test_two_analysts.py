"""Two analysts work the same alerts in a browser, each signed in as themselves."""

import pytest
from playwright.async_api import expect

from tests.support.access import admin_of
from tests.support.alerts import event, failures, judged
from tests.support.console import follow, press, visit
from tests.support.people import sign_in_as, stack_with_sign_in


@pytest.mark.refusals(412)
async def test_two_analysts_on_one_alert(environment, new_page):
    async with stack_with_sign_in(environment, ["ingest", "query", "anomaly"]) as stack:
        api = admin_of(stack, "acme")
        await api.store([*failures(100, step=0.01, address="192.0.2.1"), *failures(150, 1, 0.01, address="192.0.2.2")])
        await api.store([event(5, "authority:grant", f"u{number}") for number in range(10)])
        await api.store([event(300, "authority:grant", "u9")])
        [spike] = [alert for alert in await judged(api) if alert["ruleName"] == "Failed logins for one actor"]
        ann, bob = await new_page(), await new_page()
        await sign_in_as(ann, stack, "analyst", "alerts", alert=spike["id"])
        await sign_in_as(bob, stack, "analyst", "alerts", who="bob", alert=spike["id"])
        detail, dialog = ann.locator(".detail"), ann.get_by_role("dialog")
        await expect(detail.locator(".alert-top .facts a[href*='address']")).to_have_text(["192.0.2.2", "192.0.2.1"])

        await detail.get_by_label("New note").fill("Half a thought")
        await ann.locator(".item").filter(has_text="by u1").click()
        await expect(detail.get_by_label("New note")).to_have_value("")
        await ann.locator(".item").filter(has=ann.locator(".draft:visible")).click()
        await expect(detail.get_by_label("New note")).to_have_value("Half a thought")
        await press(detail, "Add note")
        await expect(detail.locator(".alert-notes strong")).to_have_text("Ann Archer")

        await press(detail, "Resolve…")
        await dialog.get_by_label("Benign").check()
        await dialog.get_by_label("Note").fill("A load test")
        await press(bob.locator(".detail"), "Acknowledge")
        await press(bob.locator(".detail"), "Assign…")
        await expect(bob.get_by_label("Assignee", exact=True)).to_have_value("Bob Baker")
        await press(bob.get_by_role("dialog"), "Assign")
        await expect(bob.locator(".detail .assignee")).to_have_text("Bob Baker")
        await api.store(failures(3, start=3, address="192.0.2.1"))
        await judged(api)
        await press(bob.locator(".detail"), "Verdict…")
        await bob.get_by_label("True positive").check()
        await press(bob.get_by_role("dialog"), "Save")
        await expect(bob.get_by_role("heading", name="3 more events since it was acknowledged")).to_be_visible()
        await expect(bob.locator(".detail")).to_contain_text("Acknowledged by Bob Baker")

        await press(dialog, "Resolve")
        await expect(dialog.get_by_role("alert")).to_contain_text("set the verdict to “True positive” and acknowledged")
        kept = await api.get(f"anomalies/{spike['id']}")
        assert (kept["status"], kept["verdict"]) == ("acknowledged", "true_positive")
        await press(dialog, "Resolve")
        await expect(detail.locator(".alert-notes p")).to_have_text(["Half a thought", "A load test"])
        assert (await api.get(f"anomalies/{spike['id']}"))["assignee"] == "u-bob"

        await api.store(failures(2, start=4, address="192.0.2.1"))
        await judged(api)
        await press(detail, "Mute more of the same…")
        await expect(dialog.get_by_label("Events that match")).to_have_value('actor=="ann" action=="login"')
        await expect(dialog.locator(".mute-preview")).to_contain_text("They are in 2 of those alerts")
        await dialog.get_by_label("Reason").fill("The load test goes on")
        await press(dialog, "Mute")
        await expect(detail).to_contain_text("Its rule is muted")
        await follow(detail, "The alert that came after it")
        await expect(detail.get_by_role("link", name="The resolved alert that it repeats")).to_be_visible()

        await ann.get_by_label("Address").fill("192.0.2.2")
        await ann.get_by_label("Address").press("Enter")
        await expect(ann.locator(".item strong")).to_have_text(["Failed logins from one address"])

        await visit(ann, "alerts", actorId="u9", historical="true")
        await ann.get_by_label("shown under In order").check()
        await press(ann.get_by_role("toolbar"), "Resolve…")
        await press(dialog, "Resolve")
        await expect(ann.get_by_role("region", name="In order")).to_have_count(0)
        assert [alert["status"] for alert in await judged(api, actorId="u9")] == ["open", "resolved"]
        await ann.get_by_role("region", name="Also about others").locator(".item").click()
        await expect(detail.locator(".subjects li")).to_have_count(5)
        await press(detail, "Mute…")
        await expect(dialog.get_by_label("Events that match")).to_be_empty()
        await dialog.get_by_label("Mute the whole rule").check()
        await expect(dialog.locator(".mute-preview")).to_contain_text("11 of the 11 events")
