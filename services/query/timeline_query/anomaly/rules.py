"""Rules, their backtests, and business hours."""

import asyncio

from aiohttp import web

from timeline_contracts.anomaly.alerts import BACKTEST, Backtest, BacktestRequest, StoredAlert
from timeline_contracts.anomaly.params import EventMatch, Sigma
from timeline_contracts.anomaly.rules import BusinessHours, Rule, RuleRequest, SigmaFiles, SigmaResult, Unsupported
from timeline_contracts.answers import Hint, Page
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.filters import EventFilter
from timeline_contracts.jobs import JobView
from timeline_contracts.names import action_name
from timeline_contracts.scopes import TO_ADMINISTER, TO_READ
from timeline_contracts.validation import FieldError
from timeline_detection.sigma.compiler import MAX_COUNTS, CompiledRule, compile_rule
from timeline_detection.sigma.documents import Heading, generated_rules, heading_of, invalid, separate_rules
from timeline_query.jobs import Jobs
from timeline_query.parameters import AsOf
from timeline_query.search.checking import checked_query
from timeline_query.search.hints import explain_terms
from timeline_runtime.http.etags import refuse_if_stale, response_with_tag, tagged, tagged_response
from timeline_runtime.http.requests import Call
from timeline_runtime.http.responses import json_response
from timeline_runtime.http.routes import Routes
from timeline_runtime.settings import Settings
from timeline_runtime.writing.writer import Writer
from timeline_search.filters import asks_for_access_log, query_of
from timeline_search.parser import parse
from timeline_store.anomaly import rules
from timeline_store.anomaly.alerts import shown
from timeline_store.anomaly.paused import announced_as_paused, why_paused
from timeline_store.database import Database
from timeline_store.eventing.jobs import new_job
from timeline_store.log.reader import LogReader

routes = Routes("/api/v1/audit/anomalies")

_MOST_AT_ONCE = 200
_LETTER = "\ue000"  # Stands in for `*`, which an action's spelling would drop.


def _check_spelling(pattern: str) -> None:
    module, _, action = pattern.partition(":")
    stored = action_name(action.replace("*", _LETTER)).replace(_LETTER, "*")
    if stored != action:
        detail = (
            f"The pattern {quoted(pattern)} matches no action as it is stored: write {quoted(f'{module}:{stored}')}."
        )
        raise Refusal(400, "invalid_pattern", detail)


def _check_tuning(compiled: CompiledRule, params: Sigma, settings: Settings) -> None:
    if params.unless:
        parse(params.unless, settings, fields_only=True)
    if params.min_count and compiled.kind.startswith("temporal"):
        raise invalid("A temporal correlation counts its rules, so min_count does not apply to it.")
    if compiled.kind == "value_count" and (params.min_count or 0) > MAX_COUNTS["value_count"]:
        raise invalid(f"A value_count correlation can count up to {MAX_COUNTS['value_count']}.")


def _fill_in(rule: RuleRequest, heading: Heading) -> None:
    rule.name = rule.name or heading.title
    rule.severity = rule.severity if "severity" in rule.model_fields_set else heading.severity


async def _prepare(call: Call, db: Database, settings: Settings, rule: RuleRequest) -> None:
    """Refuse a rule that could never fire, and give a Sigma rule the name and severity that it leaves out.

    Unlike a filter, `patterns` can name what has not been sent yet.
    """
    if isinstance(params := rule.typed_params(), Sigma):
        compiled = await asyncio.to_thread(compile_rule, params.yaml)
        _check_tuning(compiled, params, settings)
        _fill_in(rule, compiled.heading)
    elif isinstance(params, EventMatch):
        for pattern in params.patterns or ():
            _check_spelling(pattern)
        async with db.reading() as conn:
            query = await checked_query(LogReader(conn, call.tenant), params.filter, settings)
            if asks_for_access_log(query.predicate):
                raise Refusal(400, "invalid_field", "No rule sees the access log, because every reader sees alerts.")


def _refuse_empty(rule: RuleRequest) -> None:
    if rule.rule_kind == "event_match" and rule.typed_params() == EventMatch():
        reason = "give a search, patterns or a count above 1, or this rule would alert on every event"
        raise FieldError("params.filter", reason).refusal()


async def _hints(call: Call, db: Database, settings: Settings, rule: RuleRequest) -> list[Hint]:
    """Name the terms that match no event. One may be misspelled, or about events that are yet to come."""
    if isinstance(params := rule.typed_params(), Sigma) and params.unless:
        query = query_of(EventFilter(search=params.unless), settings, fields_only=True)
    elif isinstance(params, EventMatch):
        query = query_of(params.filter, settings)
    else:
        return []
    async with db.reading() as conn:
        return await explain_terms(call.reader(conn), query, settings)


async def _generated(rule: RuleRequest) -> list[tuple[Heading, str]]:
    """Compile the rules that a correlation with `generate: true` brings with it."""
    texts = await asyncio.to_thread(generated_rules, rule.params["yaml"]) if rule.rule_kind == "sigma" else []
    return [((await asyncio.to_thread(compile_rule, text)).heading, text) for text in texts]


async def _set(
    call: Call, db: Database, writer: Writer, settings: Settings, rule_id: str | None, rule: RuleRequest
) -> web.Response:
    old = (await rules.read_rulebook(db, call.tenant)).rule(rule_id) if rule_id else None
    generated, hints = [], []
    if old and (old.rule_kind, old.params) == (rule.rule_kind, rule.params):
        # It is not checked again, so that a rule which would be refused today can still be switched off.
        if rule.rule_kind == "sigma":
            _fill_in(rule, heading_of(rule.params["yaml"]))
    else:
        _refuse_empty(rule)
        await _prepare(call, db, settings, rule)
        hints = await _hints(call, db, settings, rule)
        generated = await _generated(rule)
    async with writer.locked(call.tenant) as log:
        book = await rules.locked_rulebook(log)
        if rule_id:
            refuse_if_stale(call, book.rule(rule_id))
        stored = await rules.set_rule(log, book, rule_id, rule, call.caller.subject, settings.max_rules)
        if generated:
            await rules.add_sigma_rules(log, generated, call.caller.subject, settings.max_rules)
    answer = tagged(stored).model_copy(update={"hints": hints})
    return response_with_tag(answer, answer.etag, 200 if rule_id else 201)


async def _shown(db: Database, settings: Settings, tenant: str, stored: list[Rule]) -> list[Rule]:
    """Add each rule's tag and, if it is paused, the reason. The tag is of the stored rule alone."""
    async with db.reading() as conn:
        suspects = await announced_as_paused(conn, tenant, [rule for rule in stored if rule.enabled])
    reasons = {rule.id: await asyncio.to_thread(why_paused, rule, settings) for rule in suspects}
    return [tagged(rule).model_copy(update={"paused": reasons.get(rule.id)}) for rule in stored]


@routes.add("GET", "/rules", TO_ADMINISTER, {200: Page[Rule]})
async def list_rules(call: Call, db: Database, settings: Settings, query: AsOf) -> Page[Rule]:
    """The tenant's rules, the defaults and those of the packs first."""
    book = await rules.read_rulebook(db, call.tenant, query.as_of)
    return Page[Rule](items=await _shown(db, settings, call.tenant, book.rules), cursor=None, has_more=False)


@routes.add("POST", "/rules", TO_ADMINISTER, {201: Rule})
async def create_rule(call: Call, db: Database, writer: Writer, settings: Settings, body: RuleRequest) -> web.Response:
    """Add a rule. It judges the events that are stored from now on."""
    return await _set(call, db, writer, settings, None, body)


@routes.add("POST", "/rules/sigma", TO_ADMINISTER, {200: SigmaResult})
async def add_sigma_rules(call: Call, writer: Writer, settings: Settings, body: SigmaFiles) -> SigmaResult:
    """Add the rules in some Sigma files. One whose id is known is updated, and keeps how it was tuned.

    A rule that cannot be loaded is listed with the reason, and the others are loaded all the same.
    """
    separate, unsupported = await asyncio.to_thread(separate_rules, body.files)
    if len(separate) > _MOST_AT_ONCE:
        raise Refusal(413, "too_many_rules_at_once", f"One request may hold {_MOST_AT_ONCE} rules.")
    texts: list[tuple[Heading, str]] = []
    for file in separate:
        try:
            texts.append(((await asyncio.to_thread(compile_rule, file.yaml)).heading, file.yaml))
        except Refusal as refusal:
            unsupported.append(Unsupported(file=file.file, reason=refusal.detail))
    async with writer.locked(call.tenant) as log:
        result = await rules.add_sigma_rules(log, texts, call.caller.subject, settings.max_rules)
    return result.model_copy(update={"unsupported": unsupported})


@routes.add("POST", "/rules/backtest", TO_ADMINISTER, {200: Backtest, 202: JobView})
async def start_backtest(
    call: Call, db: Database, jobs: Jobs, settings: Settings, body: BacktestRequest
) -> Backtest | web.Response:
    """What a draft rule would have raised between two dates. No rule or alert is stored.

    If it takes over five seconds, the answer is 202 with a job: ask `/rules/backtest/{id}` until that gives 200.
    """
    await _prepare(call, db, settings, body.rule)
    job = new_job(BACKTEST, call.caller.subject, ruleKind=body.rule.rule_kind)
    view = await jobs.submit(call, job, body.model_dump_json())
    return await _outcome(call, db, settings, await jobs.awaited(call, view))


@routes.add("GET", "/rules/backtest/{id}", TO_ADMINISTER, {200: Backtest, 202: JobView})
async def get_backtest(call: Call, db: Database, settings: Settings, jobs: Jobs, id: str) -> Backtest | web.Response:
    """A backtest's result, or 202 with its job while that runs."""
    return await _outcome(call, db, settings, await jobs.show(call, BACKTEST, id))


async def _outcome(call: Call, db: Database, settings: Settings, job: JobView) -> Backtest | web.Response:
    if job.error:
        raise Refusal(409, job.error.code, job.error.detail, jobId=job.id)
    if job.result is None:
        return json_response(job, 202)
    async with db.reading() as conn:
        items = await shown(
            conn, call.tenant, list(map(StoredAlert.model_validate, job.result["items"])), settings.public_url
        )
    return Backtest.model_validate(job.result | {"jobId": job.id, "items": items})


@routes.add("GET", "/rules/{id}", TO_ADMINISTER, {200: Rule})
async def get_rule(call: Call, db: Database, settings: Settings, id: str, query: AsOf) -> web.Response:
    """One rule."""
    stored = (await rules.read_rulebook(db, call.tenant, query.as_of)).rule(id)
    [rule] = await _shown(db, settings, call.tenant, [stored])
    return response_with_tag(rule, rule.etag)


@routes.add("PUT", "/rules/{id}", TO_ADMINISTER, {200: Rule})
async def replace_rule(
    call: Call, db: Database, writer: Writer, settings: Settings, id: str, body: RuleRequest
) -> web.Response:
    """Replace a rule. With other params, it starts counting anew."""
    return await _set(call, db, writer, settings, id, body)


@routes.add("DELETE", "/rules/{id}", TO_ADMINISTER, {204: None})
async def delete_rule(call: Call, writer: Writer, id: str) -> web.Response:
    """Delete a rule. Its alerts stay, and a default rule does not come back."""
    async with writer.locked(call.tenant) as log:
        refuse_if_stale(call, (await rules.locked_rulebook(log)).rule(id))
        await rules.delete_rule(log, id, call.caller.subject)
    return web.Response(status=204)


@routes.add("GET", "/business-hours", TO_READ + TO_ADMINISTER, {200: BusinessHours})
async def get_hours(call: Call, db: Database, query: AsOf) -> web.Response:
    """The hours outside which the off-hours rules count."""
    return tagged_response((await rules.read_rulebook(db, call.tenant, query.as_of)).hours)


@routes.add("PUT", "/business-hours", TO_ADMINISTER, {200: BusinessHours})
async def put_hours(call: Call, writer: Writer, body: BusinessHours) -> web.Response:
    """Set them, for the events that are stored from now on."""
    hours = body.model_copy(update={"etag": None})
    async with writer.locked(call.tenant) as log:
        refuse_if_stale(call, (await rules.locked_rulebook(log)).hours)
        await rules.set_hours(log, hours, call.caller.subject)
    return tagged_response(hours)
