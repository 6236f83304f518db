"""The calls that read, change and backtest rules, and the business hours that they go by."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from timeline_client.calls.base import Calls, SyncCalls, blocking, segment
from timeline_contracts import jsontext
from timeline_contracts.anomaly.alerts import Backtest, BacktestRequest
from timeline_contracts.anomaly.rules import BusinessHours, Rule, RuleRequest, SigmaFile, SigmaFiles, SigmaResult
from timeline_contracts.answers import Page

_RULES, _HOURS = "anomalies/rules", "anomalies/business-hours"
_BATCH_FILES, _BATCH_BYTES = 100, 500_000


def _path(rule_id: str) -> str:
    return f"{_RULES}/{segment(rule_id)}"


def _body(rule: RuleRequest) -> bytes:
    """Send only what was set, so that a Sigma rule gets its name and severity from its YAML."""
    return rule.model_dump_json(include=RuleRequest.model_fields.keys() & rule.model_fields_set).encode()


def _batches(rules: Sequence[SigmaFile]) -> Iterator[list[SigmaFile]]:
    batch: list[SigmaFile] = []
    size = 0
    for rule in rules:
        if batch and (len(batch) == _BATCH_FILES or size > _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(rule)
        size += len(rule.model_dump_json().encode())
    if batch:
        yield batch


class RuleCalls(Calls):
    async def rules(self) -> list[Rule]:
        """List the tenant's rules: the defaults, those of the packs, and its own."""
        return (await self._get(Page[Rule], _RULES)).items

    async def rule(self, rule_id: str) -> Rule:
        return await self._get(Rule, _path(rule_id))

    async def add_rule(self, rule: RuleRequest) -> Rule:
        return await self._post(Rule, _RULES, _body(rule), False)

    async def replace_rule(self, rule_id: str, rule: RuleRequest, *, etag: str | None = None) -> Rule:
        """Replace a rule. With the `etag` that it was read with, a change by someone else since is a 412."""
        return await self._send(Rule, "PUT", _path(rule_id), _body(rule), repeatable=not etag, etag=etag)

    async def remove_rule(self, rule_id: str, *, etag: str | None = None) -> None:
        headers = {"If-Match": etag} if etag else {}
        await self._transport.fetch("DELETE", _path(rule_id), repeatable=False, headers=headers)

    async def add_sigma_rules(self, files: Mapping[str, str]) -> SigmaResult:
        """Add or update the rules in Sigma files, given as each file's name and text. A rule is known by its id."""
        from timeline_detection.sigma.documents import separate_rules  # Producers need not load a YAML parser.

        rules, unsupported = separate_rules(SigmaFile(file=name, yaml=text) for name, text in files.items())
        total = SigmaResult(unsupported=unsupported)
        for batch in _batches(rules):
            body = SigmaFiles(files=batch).model_dump_json().encode()
            result = await self._post(SigmaResult, f"{_RULES}/sigma", body, True)
            for name in SigmaResult.model_fields:
                setattr(total, name, getattr(total, name) + getattr(result, name))
        return total

    async def backtest(self, rule: RuleRequest, start: datetime | str, end: datetime | str | None = None) -> Backtest:
        """Find the alerts that a rule would have raised between two times, waiting for as long as that takes."""
        request = BacktestRequest.model_validate({"rule": rule, "startDate": start, "endDate": end})
        dates = request.model_dump(mode="json", exclude={"rule"})
        body = jsontext.encode(dates | {"rule": jsontext.parse(_body(rule))})
        headers = {"Content-Type": "application/json"}
        answer = await self._transport.fetch("POST", f"{_RULES}/backtest", repeatable=True, body=body, headers=headers)
        while job_id := jsontext.parse(answer).get("id"):
            await asyncio.sleep(0.5)
            answer = await self._transport.fetch("GET", f"{_RULES}/backtest/{job_id}", repeatable=True)
        return self._read(Backtest, answer)

    async def business_hours(self) -> BusinessHours:
        return await self._get(BusinessHours, _HOURS)

    async def set_business_hours(self, hours: BusinessHours) -> BusinessHours:
        """Set the hours. If they were read from the server, a change by someone else since is a 412."""
        body = hours.model_dump_json(include=set(BusinessHours.model_fields) - {"etag"}).encode()
        return await self._send(BusinessHours, "PUT", _HOURS, body, repeatable=not hours.etag, etag=hours.etag)


class SyncRuleCalls(SyncCalls):
    rules = blocking(RuleCalls.rules)
    rule = blocking(RuleCalls.rule)
    add_rule = blocking(RuleCalls.add_rule)
    replace_rule = blocking(RuleCalls.replace_rule)
    remove_rule = blocking(RuleCalls.remove_rule)
    add_sigma_rules = blocking(RuleCalls.add_sigma_rules)
    backtest = blocking(RuleCalls.backtest)
    business_hours = blocking(RuleCalls.business_hours)
    set_business_hours = blocking(RuleCalls.set_business_hours)
