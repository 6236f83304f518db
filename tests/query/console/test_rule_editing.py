"""Writing rules in the console: alone, with a mistake, and two people at once."""

import pytest
from playwright.async_api import expect

from tests.anomaly.sigma.test_editing import TOO_COSTLY, store_unchecked
from tests.anomaly.sigma.test_loading import SERVICES, on
from tests.support.access import admin_of
from tests.support.alerts import add_rule, judged
from tests.support.console import press
from tests.support.people import sign_in_as, stack_with_sign_in


@pytest.fixture
async def stack(environment, request):
    async with stack_with_sign_in(environment, getattr(request, "param", ["query"])) as running:
        yield running


def row_of(page, name):
    return page.get_by_role("row").filter(has=page.get_by_text(name, exact=True))


def fault_beside(page, label):
    return page.locator(".field").filter(has=page.get_by_label(label, exact=True)).get_by_role("alert")


@pytest.mark.refusals(404, 412)
async def test_two_people_edit_one_rule_and_neither_loses_a_change(page, new_page, stack):
    api, other = admin_of(stack, "acme"), await new_page()
    rule = await add_rule(api, "sigma", yaml=on("refund", level="medium"))
    await sign_in_as(page, stack, "admin", "rules")
    await sign_in_as(other, stack, "admin", "rules", who="bob")
    anns, bobs = page.get_by_role("dialog"), other.get_by_role("dialog")

    async def both_edit(ann, bob):
        for one, dialog, changes in (page, anns, ann), (other, bobs, bob):
            await one.reload()
            await press(row_of(one, "Mine"), "Edit")
            for label, text in changes.items():
                await dialog.get_by_label(label, exact=True).fill(text)
        await press(bobs, "Save rule")
        await expect(bobs).to_have_count(0)
        await press(anns, "Save rule")

    async def saved():
        await press(anns, "Save rule")
        await expect(anns).to_have_count(0)
        return await api.get(f"anomalies/rules/{rule['id']}")

    harsher = on("refund", level="critical")
    await both_edit({"Except": "actor=ann", "Within minutes": "5"}, {"Except": "actor=bob", "Sigma rule": harsher})
    await expect(anns.get_by_role("row").filter(has_text="Except").get_by_role("cell")).to_have_text(
        ["Except", "actor=bob", "actor=ann"]
    )
    await expect(anns.get_by_text("+ level: critical")).to_be_in_viewport()
    await press(anns, "Keep mine where we differ")
    await page.keyboard.press("Escape")
    await press(anns, "Keep editing")
    found = await saved()
    assert found["severity"] == "critical"
    assert [found["params"][key] for key in ("yaml", "unless", "window_minutes")] == [harsher, "actor=ann", 5]

    await both_edit({"Except": "actor=cy", "Within minutes": "7"}, {"Except": "actor=dee"})
    await press(anns, "Take their change")
    assert [(params := (await saved())["params"])["unless"], params["window_minutes"]] == ["actor=dee", 7]

    await page.reload()
    await press(row_of(page, "Mine"), "Edit")
    await expect(anns).to_be_visible()
    await api.call("DELETE", f"anomalies/rules/{rule['id']}")
    await press(anns, "Save rule")
    await expect(anns).to_contain_text("Someone else has deleted this rule")
    assert (await saved())["params"] == params


@pytest.mark.parametrize("stack", [SERVICES], indirect=True, ids=["all"])
@pytest.mark.refusals(400)
async def test_mistakes_are_told_beside_their_fields_and_a_paused_rule_says_why(page, stack):
    api = admin_of(stack, "acme")
    await store_unchecked(stack, TOO_COSTLY, "Costly")
    await api.store([{}])
    await judged(api)
    await page.set_viewport_size({"width": 1280, "height": 800})
    await sign_in_as(page, stack, "admin", "rules")
    dialog = page.get_by_role("dialog")
    await expect(row_of(page, "Costly")).to_contain_text("paused The rule is too costly")

    await press(page, "New rule")
    await expect(dialog.get_by_role("button", name="Save rule")).to_be_in_viewport(ratio=1)
    await press(dialog, "Save rule")
    await expect(fault_beside(page, "Search")).to_contain_text("would alert on every event")
    await dialog.get_by_label("Search", exact=True).fill("outcome:denied")
    await press(dialog, "Save rule")
    await expect(row_of(page, "Matching events: outcome:denied")).to_be_visible()

    await press(row_of(page, "Matching events: outcome:denied"), "Edit")
    await dialog.get_by_label("Search", exact=True).fill("acton:x")
    await press(dialog, "Save rule")
    await expect(page.locator(".toast")).to_contain_text("'acton:x' matches no event")

    await press(page, "Paste a Sigma rule")
    await dialog.get_by_label("Sigma rule").fill(pasted := on("refund", level="grave"))
    await expect(dialog.get_by_role("button", name="Save rule")).to_be_in_viewport(ratio=1)
    await page.mouse.click(5, 5)
    await page.keyboard.press("Escape")
    await press(dialog, "Keep editing")
    await press(dialog, "Save rule")
    await expect(fault_beside(page, "Sigma rule")).to_contain_text("The level 'grave' is none of")
    await expect(dialog.get_by_label("Sigma rule")).to_have_value(pasted)
    await press(dialog, "Cancel")
    await press(dialog, "Discard")

    await press(page, "Business hours")
    await dialog.get_by_label("Start").fill("9am")
    await press(dialog, "Save")
    await expect(fault_beside(page, "Start")).to_have_text("Write a time of day from 00:00 to 24:00, such as 09:00.")
