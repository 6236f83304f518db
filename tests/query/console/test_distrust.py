"""The console believes neither what events say nor what the server says of them."""

import pytest
from playwright.async_api import expect

from tests.support.alerts import event, failures, judged
from tests.support.console import downloaded, follow, press, sign_in, visit
from tests.support.governance import hold
from tests.support.stack import eventually
from tests.support.timelines import hlc_event, send, stamp
from timeline_chain.keys import SigningKey


def markup(name):
    return f"<u id='{name}'>&amp;\"</u>"


@pytest.mark.refusals(400)
async def test_markup_in_any_field_shows_as_text(page, api, broker):
    fields = {name: markup(name) for name in ("id", "module", "description", "correlationId", "parentEventId")}
    actor = {name: markup(f"actor.{name}") for name in ("id", "name", "email", "ipAddress", "userAgent", "type")}
    resource = {name: markup(f"resource.{name}") for name in ("id", "name", "type")}
    key, value, tag, before, after, reason = map(markup, ("key", "value", "tag", "before", "after", "reason"))
    more = {"details": {key: [value]}, "tags": [tag], "diff": {"before": {"a": before}, "after": {"a": after}}}
    await api.store([fields | more | {"actor": actor, "resource": resource}, *failures(10, actor=actor["id"])])
    steps = {name: markup(name) for name in ("service", "kind")}
    trace = {"correlationId": fields["correlationId"], "payload": {key: value}}
    await send(api, hlc_event(tHlc=stamp(0), **trace), hlc_event(tHlc=stamp(100_000), **trace, **steps))
    await hold(api, reason=reason, actorId=actor["id"])
    await broker.jetstream().publish("timeline.audit.ingest.acme", value.encode())
    [alert] = await judged(api, ruleKind="failed_auth_spike")

    async def dead_letters():
        return (await api.get("dead-letters"))["items"]

    await eventually(dead_letters)

    async def shows(selector, *texts):
        for text in texts:
            await expect(page.locator(selector)).to_contain_text(text)
        assert await page.locator("u").count() == 0

    await sign_in(page, api, event=fields["id"])
    await shows(".pane", *fields.values(), *actor.values(), *resource.values(), key, value, tag, before, after)
    await shows(".pane", "Verified in your browser")
    await shows("table", fields["module"], fields["description"], actor["name"], resource["name"])
    await shows(".facets", fields["module"], actor["id"], resource["id"])
    await press(page.locator(".pane"), value)
    await expect(page.locator(".total")).to_have_text("1 event")
    await visit(page, "events", modules="<u>x</u>")
    await shows(".notice[role=alert]", "<u>x</u>", fields["module"])
    await visit(page, "alerts", alert=alert["id"])
    await shows(".detail", actor["id"])
    await visit(page, "timeline", correlation=fields["correlationId"])
    await expect(page.locator(".lane")).to_have_text(["scheduler", steps["service"]])
    await shows(".stage.slowest", steps["kind"], "1 min 40 s")
    await press(page.get_by_role("table"), steps["kind"])
    await shows("dialog", key, value)
    await visit(page, "holds")
    await shows("table", reason, actor["id"])
    await follow(page, "Dead letters")
    await press(page, "View")
    await shows("dialog", value)


async def test_a_tampered_entry_shows_as_failed(page, api, stack, tmp_path):
    await api.store([event(n, id=f"e-{n}", description="Paid 10") for n in range(1, 6)])
    await sign_in(page, api, "integrity")
    await expect(page.locator(".verification strong")).to_have_text("The log is intact")
    saved = await downloaded(page, "Save checkpoint", tmp_path / "checkpoint")
    await api.store([event(n, id=f"e-{n}") for n in (6, 7)])
    await press(page, "Compare with a saved one")
    await page.get_by_label("Checkpoint file").set_input_files(saved)
    await expect(page.get_by_text("The log extends your checkpoint")).to_be_visible()

    async def verdict(event_id, text):
        await visit(page, "events", event=event_id)
        await expect(page.locator(".pane .verdict")).to_contain_text(text)

    async def falsify(route):
        answer = await route.fetch()
        await route.fulfill(response=answer, body=(await answer.text()).replace("Paid 10", "Paid 99"))

    async def reorder(route):
        claim = await (await route.fetch()).json()
        await route.fulfill(json=claim | {"proof": claim["proof"][::-1]})

    # A server that lies: only the browser's own check can notice.
    await page.route("**/events/e-1", falsify)
    await verdict("e-1", "Proof failedWhat is shown differs from what was signed.")
    await page.route("**/events/e-2{,/proof?*}", falsify)
    await verdict("e-2", "Proof failedIts content was changed after it was signed.")
    await page.route("**/events/e-3/proof?*", reorder)
    await verdict("e-3", "Proof failedEntry 3 does not lead to the signed root.")

    await stack.sql.execute("UPDATE timeline.unified_audit_events SET actor_id = 'bob' WHERE sequence_number = 4")
    await verdict("e-5", "Verified in your browser")
    await verdict("e-4", "Proof failed")
    await follow(page, "Integrity")
    await expect(page.locator(".verification strong")).to_have_text("The log is broken at entry 4")

    await press(page, "Pin a key")
    await page.get_by_role("textbox").fill(str(SigningKey.generate("log.example").verifier))
    await press(page, "Pin")
    await expect(page.get_by_text("Signature failed")).to_be_visible()
    await verdict("e-5", "Proof failedThe checkpoint is not signed by a key that you pinned.")
