"""An analyst's work on alerts and rules, in a browser."""

import pytest
from playwright.async_api import expect

from tests.support.alerts import add_rule, event, failures, judged
from tests.support.console import follow, press, sign_in, visit
from tests.support.stack import make_token
from timeline_contracts.anomaly.alerts import StoredAlert
from timeline_contracts.times import now
from timeline_store.anomaly.alerts import raise_alerts

SIGMA = """title: Vault opened
id: 0b6c7a0e-5a0c-4d6e-9d55-0c1f5d1f7a11
author: Ann <u>Example</u>
description: Somebody read from the vault.
level: high
tags: [attack.t1555.006]
falsepositives: [A planned rotation]
logsource: {product: timeline}
detection: {it: {module: vault}, condition: it}
timeline: {check: Ask what the secret was for.}
"""


async def test_a_team_works_its_alerts(page, stack, api):
    await api.store([event(0, "authority:grant", f"u{number}") for number in range(4)])
    first, *_ = await judged(api)
    await page.clock.install()
    await sign_in(page, api, "alerts")
    rows, detail, dialog = page.locator(".item"), page.locator(".detail"), page.get_by_role("dialog")
    await expect(rows).to_contain_text(["by u3", "by u2", "by u1", "by u0"])

    await rows.last.click()
    await detail.get_by_label("New note").fill("Half a thought")
    await page.get_by_label("Select 1 grant of privileges by u1").check()
    colleague = stack.api()
    colleague.token = make_token("acme", ["timeline:triage"], sub="bo")
    for who, note in (api, "Looking"), (colleague, "<u>So am I</u>"):
        await who.call("POST", f"anomalies/{first['id']}/acknowledge", json={"note": note})
    login = event(3, "portal:login", address="203.0.113.9", outcome="success")
    await api.store([*failures(147, step=0.01, address="203.0.113.9"), login])
    await judged(api)
    await page.clock.fast_forward(5000)
    await expect(rows.first).to_contain_text("right after 147 failed")
    await expect(detail.locator(".alert-notes p")).to_have_text(["Looking", "<u>So am I</u>"])
    await expect(detail.get_by_label("New note")).to_have_value("Half a thought")
    await expect(page.get_by_role("toolbar")).to_contain_text("1 selected")
    await press(detail, "Add note")
    await expect(detail.locator(".alert-notes strong")).to_have_text(["tester", "bo", "tester"])
    await press(detail, "Assign…")
    await press(dialog, "Assign")
    await expect(detail.locator(".assignee")).to_have_text("tester")

    for actor in "u2", "u3":
        await page.get_by_label(f"Select 1 grant of privileges by {actor}").check()
    await press(page.get_by_role("toolbar"), "Resolve…")
    await dialog.get_by_label("False positive").check()
    await press(dialog, "Resolve")
    await expect(page.get_by_role("link", name="Resolved 3")).to_be_visible()
    assert len(await judged(api, status="resolved", verdict="false_positive")) == 3

    by_actor = rows.filter(has_text="Failed logins for one actor")
    await expect(by_actor).to_contain_text("203.0.113.9")
    await by_actor.click()
    await expect(detail.get_by_role("link", name="203.0.113.9", exact=True)).to_be_visible()
    in_order = ["Failed logins for one actor", "Login after many failures"]
    await expect(detail.locator(".related strong")).to_contain_text(in_order)
    await page.get_by_label("Grouping").select_option("By actor")
    await expect(page.get_by_role("region", name="ann").locator(".item")).to_contain_text(in_order)

    await press(detail, "Mute…")
    await dialog.get_by_label("Reason").fill("A load test")
    await press(dialog, "Mute")
    await expect(dialog).to_have_count(0)
    await api.store(failures(2, start=600))
    await judged(api)
    await follow(page, "Mutes")
    await expect(page.get_by_role("row").last).to_contain_text("A load test")
    await follow(page, "2 matches")
    await expect(page.locator("main [data-event]")).to_have_count(2)
    await press(page, "End now")
    await expect(page.get_by_text("ended", exact=True)).to_be_visible()
    await follow(page, "By rule")
    await expect(page.get_by_role("row").filter(has_text="Privileges granted")).to_contain_text("3 of 3 judged")

    times = dict.fromkeys(("detected_at", "raised_at", "first_seen_at", "last_seen_at"), now())
    about = {"rule_kind": "connector_failing", "severity": "warning", "details": {"role": "destination"}}
    async with stack.ctx.db.writing() as conn:
        await raise_alerts(conn, "acme", {"down": StoredAlert(id="down", sentence="It fails.", **about, **times)})
    await visit(page, "alerts", alert="down")
    await expect(detail.get_by_role("link", name="Open Destinations")).to_be_visible()
    await expect(detail.get_by_role("button", name="Mute…")).to_have_count(0)
    await follow(detail, "Open Destinations")
    await expect(page.locator("h1")).to_have_text("Destinations")


@pytest.mark.refusals(400)
async def test_rules_are_drafted_tried_found_and_switched_off(page, api):
    await api.store([event(0, "vault:open", "old", outcome="denied")])
    for number in range(60):
        await add_rule(api, "event_match", patterns=[f"shop:step_{number}"])
    await sign_in(page, api, "rules")
    dialog, result = page.get_by_role("dialog"), page.get_by_text("It would have raised")

    async def rules():
        return {rule["name"]: rule for rule in (await api.get("anomalies/rules"))["items"]}

    await expect(page.get_by_role("switch", name="Mine")).to_have_count(50)
    await expect(page.get_by_text("Denied actions other than logins")).to_be_visible()
    await press(page, "Paste a Sigma rule")
    await dialog.get_by_label("Sigma rule").fill(SIGMA.replace("module", "module|expand"))
    await press(dialog, "Run backtest")
    await expect(dialog.get_by_role("alert")).to_contain_text("expand")
    await dialog.get_by_label("Sigma rule").fill(SIGMA)
    await dialog.get_by_label("From (UTC)").press("Enter")
    await expect(result).to_have_text("It would have raised 1 alert")
    assert "Vault opened" not in await rules()
    await dialog.get_by_label("To (UTC)").fill("2026-03-10T00:00")
    await expect(result).to_have_count(0)
    await press(dialog, "Save rule")
    await expect(page.get_by_role("switch", name="Vault opened")).to_be_checked()
    assert (await rules())["Vault opened"]["severity"] == "error"

    await press(page, "New rule")
    await dialog.get_by_label("Kind").select_option("Destructive or denied burst")
    await expect(dialog).to_contain_text("Denied, other than logins")
    await dialog.get_by_label("Patterns").fill("no colon")
    await press(dialog, "Save rule")
    await expect(dialog.get_by_role("alert")).to_have_text(
        "Write each as module:action, in lower case and without spaces, such as billing:refund*."
    )
    await dialog.get_by_label("Patterns").fill("")
    await dialog.get_by_label("Within minutes").fill("5000")
    await press(dialog, "Run backtest")
    await expect(dialog.locator(".backtest [role=alert]")).to_have_text("Within minutes: this must be at most 1440.")
    await press(dialog, "Cancel")
    await press(dialog, "Discard")

    shipped = next(rule for rule in (await rules()).values() if rule["pack"])
    await page.get_by_label("Search the rules").fill(shipped["id"].upper())
    await page.get_by_role("switch").click()
    await expect(page.locator("summary")).to_contain_text("1 rule · 1 off")
    assert not (await rules())[shipped["name"]]["enabled"]

    await visit(page, "events", search="outcome:denied", modules="vault", endDate="2026-03-12")
    await press(page, "Make a rule")
    await dialog.get_by_label("Name", exact=True).fill("Denied in the vault")
    await press(dialog, "Save rule")
    await expect(dialog).to_have_count(0)
    assert (await rules())["Denied in the vault"]["params"]["filter"] == {
        "modules": ["vault"],
        "search": "outcome:denied",
    }

    await api.store([event(1, "vault:open", f"u{number}") for number in range(8)])
    [folded] = [alert for alert in await judged(api) if alert["subjects"]]
    await visit(page, "alerts", alert=folded["id"])
    detail = page.locator(".detail")
    await expect(detail.locator(".subjects .clip")).to_have_text(["u5", "u6", "u7"])
    for text in "T1555.006", "Ann <u>Example</u>", "Ask what the secret was for.", "A planned rotation":
        await expect(detail).to_contain_text(text)
