"""In the console, an edit does not overwrite another admin's, and the scheduled verification lists every break."""

import re

import pytest
from playwright.async_api import expect

from tests.support import tampering
from tests.support.alerts import add_rule
from tests.support.console import press, sign_in, visit
from tests.support.governance import cycle
from tests.support.rules import sigma

STALE = re.compile("Someone (else )?has (changed this|just set the hours to 09:00)")


@pytest.mark.refusals(412)
async def test_stale_edits_are_refused_and_breaks_are_listed(page, api, stack):
    await api.store([{}] * 9)
    rule = await add_rule(api, "sigma", yaml=sigma("action: refund", product="timeline"))
    dialog = page.get_by_role("dialog")

    async def save_after(path, change, button):
        await expect(dialog).to_be_visible()
        theirs = await api.call("PUT", path, json=change)
        await press(dialog, button)
        await expect(dialog).to_contain_text(STALE)
        await page.keyboard.press("Escape")
        return theirs.json

    await sign_in(page, api, "rules")
    await press(page.get_by_role("row").filter(has=page.get_by_text("Mine", exact=True)), "Edit")
    path = f"anomalies/rules/{rule['id']}"
    theirs = await save_after(path, {"ruleKind": "sigma", "name": "Theirs", "params": rule["params"]}, "Save rule")
    assert await api.get(path) == theirs
    await expect(page.get_by_role("row").filter(has_text="Theirs")).to_be_visible()

    await press(page, "Business hours")
    theirs = await save_after("anomalies/business-hours", {"start": "09:00"}, "Save")
    assert await api.get("anomalies/business-hours") == theirs

    await visit(page, "retention")
    await press(page.get_by_role("row").filter(has_text="Unclassified"), "Edit")
    theirs = await save_after("retention-policies/none", {"days": 900}, "Save policy")
    assert theirs in (await api.get("retention-policies"))["items"]

    for sequence in 2, 5, 6:
        await tampering.update(stack.sql, tampering.EVENTS, sequence, "action = 'read'")
    await cycle(stack)
    await visit(page, "integrity")
    for line in "entry_changed at entry 2", "entry_changed at entries 5 to 6":
        await expect(page.get_by_text(line, exact=True)).to_be_visible()
