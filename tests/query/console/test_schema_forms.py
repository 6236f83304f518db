"""The forms that the console makes from the models, and saving one again after someone else's change."""

from typing import Annotated, Literal

import pytest
from playwright.async_api import expect

from tests.support.console import press, sign_in, visit
from timeline_contracts.anomaly import params
from timeline_contracts.field_docs import shown
from timeline_query.console.kinds import describe_kinds


class Impatient(params.FailedAuthSpike):
    grace_minutes: Annotated[int, shown("Minutes of grace")] = 7
    quiet_mode: Literal["never", "at_night"] = "never"


async def test_a_new_kind_and_its_fields_need_no_javascript_and_empty_fields_show_their_defaults(
    page, api, monkeypatch
):
    with monkeypatch.context() as patch:
        patch.setitem(params.KINDS, "impatient_logins", params.Kind("Impatient logins", Impatient))
        kinds = describe_kinds()
    await page.route("**/kinds.json", lambda route: route.fulfill(json=kinds))
    await page.route("**/rules/backtest", lambda route: route.abort())
    await sign_in(page, api, "rules")
    dialog = page.get_by_role("dialog")
    await press(page, "New rule")
    await dialog.get_by_label("Kind").select_option("Impatient logins")
    defaults = {"Minutes of grace": "7", "At least this many events": "10", "Patterns": "\n".join(params.LOGINS)}
    for label, default in defaults.items():
        await expect(dialog.get_by_label(label)).to_have_attribute("placeholder", default)

    await dialog.get_by_label("Minutes of grace").fill("3")
    await dialog.get_by_label("Quiet mode").select_option("At night")
    async with page.expect_request("**/rules/backtest") as sent:
        await press(dialog, "Run backtest")
    assert (await sent.value).post_data_json["rule"]["params"] == {
        "group_by": ["actor"],
        "then_success": False,
        "grace_minutes": 3,
        "quiet_mode": "at_night",
    }


@pytest.mark.refusals(412)
async def test_a_dialog_tells_what_someone_else_changed_and_saves_again_what_was_typed(page, api):
    source = {"name": "Hosts", "kind": "push", "config": {"module": "linux"}, "silentAfterMinutes": 5}
    path = f"sources/{(await api.call('POST', 'sources', json=source)).json['id']}"
    await sign_in(page, api, "sources")
    dialog = page.get_by_role("dialog")
    await press(page, "Edit")
    await dialog.get_by_label("Minutes of silence").fill("30")
    theirs = (await api.call("PUT", path, json=source | {"silentAfterMinutes": 9, "enabled": False})).json
    await press(dialog, "Save and test")
    await expect(dialog).to_contain_text("changed this source: Minutes of silence is now 9; it is paused.")
    assert (await api.get(path))["etag"] == theirs["etag"]
    await press(dialog, "Save and test")
    await page.get_by_role("dialog", name="Test of").get_by_role("button", name="Close").last.click()
    saved = await api.get(path)
    assert (saved["silentAfterMinutes"], saved["enabled"], saved["config"]) == (30, False, {"module": "linux"})

    await visit(page, "retention")
    await press(page.get_by_role("row").filter(has_text="Unclassified"), "Edit")
    await dialog.get_by_label("Days to keep").fill("400")
    await api.call("PUT", "retention-policies/none", json={"days": 900})
    await press(dialog, "Save policy")
    await expect(dialog).to_contain_text("changed this policy to 900 days from receipt.")
    await press(dialog, "Save policy")
    await expect(dialog).to_have_count(0)
    policies = (await api.get("retention-policies"))["items"]
    assert [policy["days"] for policy in policies if policy["classification"] == "none"] == [400]
