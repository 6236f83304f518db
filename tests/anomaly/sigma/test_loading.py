"""Sigma rules and packs through the services, the client and the command line."""

import json
from collections import Counter

import pytest

from tests.support.alerts import event, judged
from tests.support.client_commands import invoke
from tests.support.rules import engine_of, sigma, sigma_rule
from tests.support.stack import eventually, run_stack, shared
from timeline_anomaly.backtests import Replay
from timeline_anomaly.pack_updates import update_packs
from timeline_client import Client, Refusal
from timeline_contracts.anomaly.rules import RuleRequest
from timeline_detection import packs
from timeline_detection.events import WITH_CONTENT
from timeline_detection.sigma.documents import heading_of
from timeline_store.log.reader import LogReader

SERVICES = "ingest", "query", "anomaly"


def on(action, title=None, **more):
    return sigma(f"action: {action}", product="timeline", title=title or action, **more)


async def test_rules_are_added_tuned_updated_tested_and_removed(environment, tmp_path):
    folder = tmp_path / "rules"
    (folder / "deeper").mkdir(parents=True)
    refunds = folder / "deeper" / "refund.YAML"
    refunds.write_text(on("refund", level="high", author="Ada Example", timeline={"group-by": "customer"}))
    (folder / "windows.yml").write_text(sigma("a: 1", product="windows", title="W"))
    (folder / "latin.yml").write_bytes(b"title: \xe9")
    async with run_stack(environment, SERVICES, public_url="https://audit.example.com", max_rules=2) as stack:
        api, other = stack.api(), stack.api("other")
        refund = event(0, "shop:refund", id="same", details={"customer": "c-{1}"})
        await api.store([refund | {"id": "before"}])
        added = await invoke("rules", "add", folder, "--json", api=api)
        result = json.loads(added.stdout)
        reasons = {item["file"].rpartition("/")[2]: item["reason"] for item in result.pop("unsupported")}
        assert (added.exit_code, result) == (1, {"added": 1, "updated": 0, "unchanged": 0})
        assert ("'windows'" in reasons["windows.yml"], "UTF-8" in reasons["latin.yml"]) == (True, True)
        await invoke("rules", "add", refunds, api=other)
        for tenant in api, other:
            await tenant.store([refund])
        [alert], [twin] = await judged(api), await judged(other)
        assert alert["description"].startswith("1 matching event with customer c-{1} (shop refund)")
        assert (alert["affectedEventIds"], alert["severity"], alert["author"]) == (["same"], "error", "Ada Example")
        assert alert["url"] == f"https://audit.example.com/console/#/alerts?alert={alert['id']}&tenant=acme"
        assert alert["id"] != twin["id"], "the broker would drop one tenant's message as a repeat of the other's"
        tested = await invoke("rules", "test", refunds, api=api)
        assert tested.stdout.startswith("refund: 1 alert on 2 events")

        async with Client(api.url, api.token) as client:
            rule = await client.rule(alert["ruleId"])
            rule.enabled, rule.params["unless"] = False, "actor=bot"
            await client.replace_rule(rule.id, rule, etag=rule.etag)
            with pytest.raises(Refusal, match="changed this"):
                await client.remove_rule(rule.id, etag=rule.etag)
            refunds.write_text(on("refund", level="critical"))
            for counts in "0 added, 1 updated, 0 unchanged", "0 added, 0 updated, 1 unchanged":
                assert counts in (await invoke("rules", "add", refunds, api=api)).stdout
            rule = await client.rule(rule.id)
            assert (rule.enabled, rule.params["unless"], rule.severity) == (False, "actor=bot", "critical")
            own = await client.add_rule(RuleRequest(rule_kind="sigma", params={"yaml": on("void", level="low")}))
            assert (own.name, own.severity) == ("void", "info")
            with pytest.raises(Refusal, match="2 rules of its own"):
                await client.add_sigma_rules({"third.yml": on("third")})
            with pytest.raises(Refusal, match="id must stay"):
                await client.replace_rule(rule.id, own)
            hours = await client.business_hours()
            await client.set_business_hours(hours.model_copy(update={"start": "07:00"}))
            with pytest.raises(Refusal, match="changed this"):
                await client.set_business_hours(hours)
        assert (await invoke("rules", "remove", own.id, api=api)).exit_code == 0
        listed = (await invoke("rules", "list", api=api)).stdout
        assert (f"{rule.id}  off  critical" in listed, own.id in listed) == (True, False)


async def test_packs_reach_a_tenant_by_a_record_and_an_upgrade_keeps_what_it_changed(environment, monkeypatch):
    def ship(**actions):
        texts = [on(action, title) for title, action in actions.items()]
        monkeypatch.setattr(
            packs, "pack_rules", lambda: [packs.PackRule("test", heading_of(text), text) for text in texts]
        )

    async def pack_of(client):
        return {rule.name: rule for rule in await client.rules() if rule.pack}

    ship(kept="a", tuned="a", rewritten="a", deleted="a", dropped="a")
    async with run_stack(environment, ["ingest"]) as stack:
        await stack.api().store([event(0, "app:a", id="past")])
        await stack.sql.execute("INSERT INTO timeline.tenants_before_packs VALUES ('acme')")
    async with run_stack(environment, SERVICES) as stack, Client(stack.url, stack.api().token) as client:
        api = stack.api()
        first = await eventually(lambda: pack_of(client))
        assert {rule.applies_from for rule in first.values()} == {3}
        await api.store([event(1, "app:a", id="since")])
        assert [alert["affectedEventIds"] for alert in await judged(api)] == [["since"]] * 5

        tuned, rewritten = first["tuned"], first["rewritten"]
        tuned.severity, tuned.enabled, rewritten.params["yaml"] = "info", False, on("mine", "rewritten")
        for rule in tuned, rewritten:
            await client.replace_rule(rule.id, rule)
        await client.remove_rule(first["deleted"].id)
        ship(kept="b", tuned="b", rewritten="b", deleted="b", new="b")
        await update_packs(stack.ctx.db, stack.ctx.writer)
        ship(kept="a", tuned="a", rewritten="a", deleted="a", dropped="a")  # A replica that is not yet replaced.
        await update_packs(stack.ctx.db, stack.ctx.writer)
        assert {
            name: (rule.params["yaml"], rule.enabled, rule.severity) for name, rule in (await pack_of(client)).items()
        } == {
            "kept": (on("b", "kept"), True, "warning"),
            "tuned": (on("b", "tuned"), False, "info"),
            "rewritten": (on("mine", "rewritten"), True, "warning"),
            "new": (on("b", "new"), True, "warning"),
        }
        assert await api.count(modules="_system", actions="update_rule_packs") == 2


async def test_the_published_rules_load_and_match_what_they_should(environment):
    folder, expected = shared("data/sigma-rules"), json.loads(shared("inputs/sigma-matches.json").read_text())
    async with run_stack(environment, SERVICES) as stack:
        api = stack.api()
        await invoke("import", shared("data/cloudtrail-invictus"), api=api)
        added = await invoke("rules", "add", folder, "--json", api=api)
        assert json.loads(added.stdout) == {"added": 109, "updated": 0, "unchanged": 0, "unsupported": []}
        files = sorted((folder / "cloudtrail").iterdir())
        async with stack.ctx.db.reading() as conn:
            log = LogReader(conn, "acme")
            events = list((await log.events_at(range(1, await log.last_link() + 1), WITH_CONTENT)).values())
        replay = Replay("acme", engine_of([sigma_rule(file.read_text()) for file in files]), 60)
        await replay.judge(events)
        names, counts = {heading_of(file.read_text()).id: file.name for file in files}, Counter()
        for alert in replay.alerts.values():
            counts[names[alert.rule_id]] += alert.event_count
        assert counts == expected
        tested = await invoke("rules", "test", folder / "cloudtrail/aws_sts_assumerole_misuse.yml", "--json", api=api)
        assert json.loads(tested.stdout)["matchedEvents"] == expected["aws_sts_assumerole_misuse.yml"]
