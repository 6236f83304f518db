"""What the rules say that people must hear reaches every kind of destination, and rings PagerDuty anew."""

from datetime import timedelta

from aiohttp import web

from tests.connectors.destinations import vendors
from tests.connectors.destinations.alerting import mail_server
from tests.support.alerts import add_rule, judged
from tests.support.receivers import LOOPBACK, add, caught_up, receiving, webhook
from tests.support.stack import eventually, run_stack
from timeline_contracts.times import format_time, now

ROUTING_KEY = "r" * 32


def opening(actor, address="203.0.113.1", hours_ago=0):
    time = format_time(now() - timedelta(hours=hours_ago))
    return {"module": "vault", "action": "open", "actor": {"id": actor, "ipAddress": address}, "timestamp": time}


def paging_at(url):
    return {"kind": "pagerduty", "config": {"url": url}, "secret": {"routingKey": ROUTING_KEY}}


async def test_a_late_event_news_on_an_acknowledged_alert_and_a_repeat_each_reach_everybody(environment, tmp_path):
    async def newest_after(event):
        await api.store([event])
        alerts = await judged(api, ruleId=rule["id"])
        for destination in destinations:
            await caught_up(api, destination)
        return alerts[-1]["id"]

    pagerduty = vendors.PagerDuty(ROUTING_KEY)
    async with (
        receiving() as hook,
        receiving(vendors.slack) as slack,
        receiving(vendors.teams) as teams,
        receiving(pagerduty) as paging,
        mail_server(tmp_path) as (mailbox, mail_settings),
        run_stack(environment, **mail_settings, **LOOPBACK) as stack,
    ):
        api = stack.api()
        chats = [{"kind": kind, "secret": {"url": chat.url}} for kind, chat in (("slack", slack), ("teams", teams))]
        mail = {"kind": "email", "config": {"to": "ann@example.test"}}
        destinations = [
            await add(api, body) for body in (webhook(hook.url, "alerts"), *chats, paging_at(paging.url), mail)
        ]
        rule = await add_rule(api, "event_match", patterns=["vault:open"])
        late = await newest_after(opening("bo", hours_ago=2))
        first = await newest_after(opening("ann"))
        await api.call("PATCH", f"anomalies/{first}", json={"status": "acknowledged"})
        news = await newest_after(opening("ann", "203.0.113.2"))
        assert pagerduty.incidents == {late: "triggered", first: "acknowledged", news: "triggered"}
        await api.call("PATCH", f"anomalies/{news}", json={"status": "resolved"})
        repeat = await newest_after(opening("ann", "203.0.113.2"))
    assert (pagerduty.incidents[news], pagerduty.incidents[repeat]) == ("resolved", "triggered")
    assert [alert["id"] for alert in hook.data("timeline.alert")] == [late, first, news, repeat]
    for texts in ([str(one.json) for one in chat.taken] for chat in (slack, teams)):
        assert (len(texts), "From: 203.0.113.2" in texts[2], f"Follows: {news}" in texts[3]) == (4, True, True)
    assert len(mailbox) == 4


async def test_a_shipper_that_catches_up_opens_few_incidents_which_account_for_every_event(api):
    pagerduty = vendors.PagerDuty(ROUTING_KEY)
    async with receiving(pagerduty) as paging:
        destination = await add(api, paging_at(paging.url))
        rule = await add_rule(api, "event_match", patterns=["vault:open"])
        await api.store([opening(f"user-{hours}", hours_ago=hours) for hours in range(150, 2, -3)])
        alerts = await judged(api, ruleId=rule["id"])
        await caught_up(api, destination)
    assert set(pagerduty.incidents) == {alert["id"] for alert in alerts}
    assert (len(alerts) <= 6, sum(alert["eventCount"] for alert in alerts)) == (True, 50)


async def test_the_alert_about_a_failing_destination_calls_it_by_its_name(environment):
    async def heard():
        return slack.taken

    async def down(request):
        return web.Response(status=503)

    async with (
        receiving(down) as siem,
        receiving(vendors.slack) as slack,
        run_stack(environment, connector_alert_minutes=0, **LOOPBACK) as stack,
    ):
        await add(stack.api(), {"kind": "slack", "secret": {"url": slack.url}})
        broken = await add(stack.api(), webhook(siem.url, name="Our SIEM"))
        await stack.api().store([{}])
        [message] = await eventually(heard)
    assert ("“Our SIEM” has been failing" in message.json["text"], broken in message.json["text"]) == (True, False)
