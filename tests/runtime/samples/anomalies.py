"""Rules and alerts."""

from datetime import timedelta

from tests.runtime.samples import ADMINISTER, READ, SECRET, WRITE, Sample
from tests.support.alerts import add_rule, event, judged
from tests.support.stack import eventually
from timeline_contracts import scopes
from timeline_contracts.times import format_time, now

TRIAGE = [{scopes.TRIAGE}, *WRITE]
DRAFT = {"ruleKind": "event_match", "params": {"min_count": 7}}
SIGMA = "{title: A, logsource: {product: timeline}, detection: {it: {action: rare}, condition: it}}"
BACKTEST = {"rule": DRAFT, "startDate": "2026-03-11"}


def muting(rule_id):
    return {"ruleId": rule_id, "until": format_time(now() + timedelta(days=1)), "reason": SECRET}


async def plant(stack, api, broker):
    rules = (await api.get("anomalies/rules"))["items"]
    rule = await add_rule(api, "event_match", patterns=[f"{rules[0]['id']}-{SECRET}:*"])
    await api.store([event(0, "iam:grant", f"{SECRET}-{rule['id']}")])
    [alert] = [alert for alert in await judged(api) if rule["id"] in alert["description"]]

    async def published():
        return (await api.get(f"anomalies/{alert['id']}"))["publishedAt"]

    await eventually(published)
    backtest = (await api.call("POST", "anomalies/rules/backtest", json=BACKTEST)).json
    mute = (await api.call("POST", "anomalies/mutes", json=muting(rule["id"]))).json
    return {
        "mute": mute["id"],
        "rule": rule["id"],
        "alert": alert["id"],
        "backtest": backtest.get("jobId") or backtest["id"],
    }


def samples(ids):
    base, rule, alert = "/api/v1/audit/anomalies", {"id": ids["rule"]}, {"id": ids["alert"]}
    return {
        f"GET {base}/citing": Sample(READ),
        f"GET {base}": Sample(READ, varies=True),
        f"GET {base}/_pending-dispatch": Sample(ADMINISTER, varies=True),
        f"GET {base}/baselines": Sample(READ, query={"actorId": "ann", "at": "2026-03-12"}),
        f"GET {base}/business-hours": Sample(READ + ADMINISTER),
        f"PUT {base}/business-hours": Sample(ADMINISTER, body={"timezone": "Asia/Tokyo"}),
        f"GET {base}/rules": Sample(ADMINISTER),
        f"POST {base}/rules": Sample(ADMINISTER, body=DRAFT),
        f"POST {base}/rules/sigma": Sample(ADMINISTER, body={"files": [{"file": "a.yml", "yaml": SIGMA}]}),
        f"POST {base}/rules/backtest": Sample(ADMINISTER, body=BACKTEST),
        f"GET {base}/rules/backtest/{{id}}": Sample(ADMINISTER, path={"id": ids["backtest"]}),
        f"GET {base}/rules/{{id}}": Sample(ADMINISTER, path=rule),
        f"PUT {base}/rules/{{id}}": Sample(ADMINISTER, path=rule, body=DRAFT | {"params": {"min_count": 8}}),
        f"DELETE {base}/rules/{{id}}": Sample(ADMINISTER, path=rule),
        f"GET {base}/{{id}}": Sample(READ, path=alert),
        f"GET {base}/mutes": Sample(READ + TRIAGE),
        f"POST {base}/mutes": Sample(TRIAGE, body=muting(ids["rule"]), stranger=404),
        f"GET {base}/mutes/preview": Sample(READ, query={"ruleId": ids["rule"]}, stranger=404),
        f"GET {base}/mutes/{{id}}": Sample(READ + TRIAGE, path={"id": ids["mute"]}),
        f"DELETE {base}/mutes/{{id}}": Sample(TRIAGE, path={"id": ids["mute"]}),
        f"GET {base}/mutes/{{id}}/matches": Sample(READ, path={"id": ids["mute"]}),
        f"GET {base}/summary": Sample(READ, varies=True),
        f"PATCH {base}/{{id}}": Sample(TRIAGE, path=alert, body={"verdict": "benign"}),
        f"POST {base}/bulk": Sample(TRIAGE, body={"ids": [ids["alert"]], "assignee": "ann"}, stranger=404),
        f"POST {base}/{{id}}/notes": Sample(TRIAGE, path=alert, body={"text": "A drill"}),
        f"POST {base}/{{id}}/acknowledge": Sample(TRIAGE, path=alert),
        f"POST {base}/{{id}}/dispatched": Sample(ADMINISTER, path=alert),
        f"POST {base}/{{id}}/dispatch-failed": Sample(ADMINISTER, path=alert),
    }
