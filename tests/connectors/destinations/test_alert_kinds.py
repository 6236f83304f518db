"""The kinds that send alerts: a webhook, Slack, Teams, PagerDuty and e-mail."""

from aiohttp import web

from tests.connectors.destinations import vendors
from tests.connectors.destinations.alerting import mail_server, raise_directly
from tests.support.alerts import add_rule, judged
from tests.support.receivers import LOOPBACK, add, caught_up, failing, receiving, skips, status_when, tried_out, webhook
from tests.support.stack import run_stack

ACTOR = "<!channel> [click](https://evil.example) {{DATE(2020-01-01T00:00:00Z)}} *x*"
ROUTING_KEY = "r" * 32


async def test_an_alert_reaches_every_kind_as_plain_words_and_pagerduty_follows_it(environment, tmp_path):
    pagerduty = vendors.PagerDuty(ROUTING_KEY)
    async with (
        receiving() as hook,
        receiving() as with_history,
        receiving(vendors.slack) as slack,
        receiving(vendors.teams) as teams,
        receiving(pagerduty) as paging,
        mail_server(tmp_path) as (mailbox, mail_settings),
        run_stack(environment, public_url="https://timeline.example", **mail_settings, **LOOPBACK) as stack,
    ):
        api = stack.api()
        paged = {"kind": "pagerduty", "config": {"url": paging.url}, "secret": {"routingKey": ROUTING_KEY}}
        destinations = [
            await add(api, body)
            for body in (
                webhook(hook.url, "alerts"),
                webhook(with_history.url, "alerts", historical=True),
                {"kind": "slack", "secret": {"url": slack.url}},
                {"kind": "teams", "secret": {"url": teams.url}},
                paged,
                {"kind": "email", "config": {"to": "ann@example.test; bo@example.test"}},
                webhook(hook.url, "alerts", minSeverity="critical"),
            )
        ]
        wrong_key = await add(api, paged | {"secret": {"routingKey": "another"}})
        rule = await add_rule(api, "event_match", patterns=["vault:open"])
        renamed = {"ruleKind": "event_match", "params": rule["params"], "name": "Vault =?utf-8?q?=0D=0ABcc:_x?= opened"}
        assert (await api.call("PUT", f"anomalies/rules/{rule['id']}", json=renamed)).status == 200
        opening = {"module": "vault", "action": "open"}
        await api.store([opening | {"actor": {"id": "old"}, "timestamp": "2026-03-11T12:00:00Z"}])
        await api.store([opening | {"actor": {"id": ACTOR, "ipAddress": "203.0.113.9"}}])
        past, alert = [found for found in await judged(api) if found["ruleId"] == rule["id"]]
        for destination in destinations:
            await caught_up(api, destination)
        assert "refused the routing key" in await failing(api, wrong_key)

        assert [data["id"] for data in hook.data("timeline.alert")] == [alert["id"]]
        assert [data["id"] for data in with_history.data("timeline.alert")] == [past["id"], alert["id"]]
        [message] = [request.json for request in slack.taken]
        assert "Who: &lt;!channel&gt; [click]" in message["blocks"][1]["text"]["text"]
        assert vendors.slack_markup(message) == [f"{alert['url'].replace('&', '&amp;')}|Open in Timeline"]
        assert [block["text"]["type"] for block in message["blocks"][:2]] == ["plain_text"] * 2
        [card] = [request.json["attachments"][0]["content"] for request in teams.taken]
        assert {inline["type"] for block in card["body"] for inline in block["inlines"]} == {"TextRun"}
        assert ("[click]" in str(card), "{{DATE" in str(card)) == (True, False)
        [(recipients, mail)] = mailbox
        assert recipients == ["ann@example.test", "bo@example.test"]
        assert (mail["Subject"].startswith("[Timeline] Warning: Vault"), "\n" in mail["Subject"]) == (True, False)
        assert (mail.get_content_type(), mail["Bcc"]) == ("text/plain", None)
        assert {f"Who: {ACTOR}", "From: 203.0.113.9", alert["url"]} <= set(mail.get_content().splitlines())
        assert pagerduty.incidents == {alert["id"]: "triggered"}

        await api.call("POST", f"anomalies/{alert['id']}/acknowledge", json={})
        for destination in destinations:
            await caught_up(api, destination)
        assert pagerduty.incidents == {alert["id"]: "acknowledged"}
        for status, incident in ("resolved", "resolved"), ("open", "triggered"), ("acknowledged", "acknowledged"):
            await api.call("PATCH", f"anomalies/{alert['id']}", json={"status": status})
            for destination in destinations:
                await caught_up(api, destination)
            assert pagerduty.incidents == {alert["id"]: incident}
        assert (len(slack.taken), len(mailbox), len(hook.taken)) == (1, 1, 1)
        for destination in destinations:
            assert (await tried_out(api, destination))["ok"]
        assert list(pagerduty.incidents.values()) == ["acknowledged", "resolved"]


async def test_a_flood_is_one_digest_with_the_critical_alert_first(stack, api):
    async with receiving(vendors.slack) as slack, receiving(vendors.teams) as teams:
        chats = [await add(api, {"kind": "slack", "secret": {"url": slack.url}})]
        chats.append(await add(api, {"kind": "teams", "secret": {"url": teams.url}}))
        for severities in (["warning"] * 2, ["warning"] * 299 + ["critical"]):
            names = await raise_directly(stack, *severities)
            for chat in chats:
                await caught_up(api, chat)
    titles = [request.json["blocks"][0]["text"]["text"] for request in slack.taken]
    assert titles == ["Warning: Event match"] * 2 + ["300 alerts in acme: 1 critical, 299 warning"]
    lines = slack.taken[-1].json["blocks"][1]["text"]["text"].splitlines()
    assert (lines[0], lines[-1]) == (f"Critical: Event match. Alert {names[-1]}.", "And 290 more.")
    assert vendors.slack_markup(slack.taken[-1].json) == [
        "https://timeline.example/console/#/alerts?tenant=acme|Open in Timeline"
    ]
    assert len(teams.taken) == 3


async def test_refused_alerts_block_no_receiver_that_works_and_are_kept_for_one_that_may_not(stack, api):
    async def refuse_errors(request):
        return web.Response(status=400) if b"Alert error" in request.body else None

    async def turned_off(request):
        return web.json_response({"error": {"code": "WorkflowTriggerIsNotEnabled"}}, status=400)

    async def sign_in_page(request):
        return web.Response(text="<!DOCTYPE html><title>Sign in</title>", content_type="text/html")

    async with (
        receiving(refuse_errors) as hook,
        receiving(refuse_errors) as slack,
        receiving(turned_off) as teams,
        receiving(sign_in_page) as page,
    ):
        machine = await add(api, webhook(hook.url, "alerts"))
        people, off, mistaken = [
            await add(api, {"kind": kind, "secret": {"url": receiver.url}})
            for kind, receiver in (("slack", slack), ("teams", teams), ("slack", page))
        ]
        names = await raise_directly(stack, "error")
        assert "refused the message (400" in await failing(api, people)
        assert await skips(api, people) == []
        names += await raise_directly(stack, "info", "error", "error", "info")
        await caught_up(api, machine)
        await status_when(api, people, lambda status: "2 in a row" in str(status["lastError"]))
        assert "WorkflowTriggerIsNotEnabled" in await failing(api, off)
        assert "address of a web page" in await failing(api, mistaken)
    assert [data["id"] for data in hook.data("timeline.alert")] == [names[1], names[4]]
    assert [skip["ranges"] for skip in await skips(api, machine)] == [[[1, 1]], [[3, 3]], [[4, 4]]]
    assert [skip["ranges"] for skip in await skips(api, people)] == [[[1, 1]], [[3, 3]]]
    assert await skips(api, off) == []


async def test_an_alert_after_a_restored_backup_is_not_taken_for_a_repeat(stack, api):
    async with receiving() as hook:
        destination = await add(api, webhook(hook.url, "alerts"))
        for _ in range(2):
            await raise_directly(stack, "error")
            await caught_up(api, destination)
            async with stack.ctx.db.writing() as conn:
                await conn.execute("DELETE FROM timeline.alert_feed")
                await conn.execute(
                    "UPDATE eventing.consumer_checkpoints SET sequence = 0 WHERE consumer LIKE '%' || $1", destination
                )
    assert len({message.headers["webhook-id"] for message in hook.taken}) == 2
