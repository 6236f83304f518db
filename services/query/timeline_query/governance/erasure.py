"""The routes of the jobs about one person: erasures, also of one event's content, and access reports."""

from aiohttp import web

from timeline_chain.keys import Keyring
from timeline_contracts.actor_ids import is_opaque
from timeline_contracts.answers import Page
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.governance import Erasure, ErasureRequest, EventErasureRequest, ReportRequest
from timeline_contracts.jobs import Export, JobView
from timeline_contracts.names import SYSTEM_ID_PREFIX, header_value
from timeline_contracts.scopes import TO_ADMINISTER
from timeline_contracts.validation import FieldError
from timeline_contracts.wire import Wire
from timeline_query.exports.routes import as_export
from timeline_query.jobs import Jobs
from timeline_query.parameters import AsOf, Paging
from timeline_runtime.http.requests import Call
from timeline_runtime.http.responses import json_response
from timeline_runtime.http.routes import Routes
from timeline_runtime.settings import Settings
from timeline_runtime.writing.writer import Writer
from timeline_search.terms import tokens_of
from timeline_store.database import Database
from timeline_store.eventing.jobs import new_job
from timeline_store.governance.erasures import KIND, REPORT_KIND, Order, sign_order
from timeline_store.log.reader import LogReader

routes = Routes("/api/v1/audit")


class ErasureQuery(Wire):
    dry_run: bool = False
    """Only show what would go."""


async def _refuse_unless_searchable(writer: Writer, tenant: str, terms: list[str]) -> None:
    """Refuse a search for a person that has a term which finds nothing, or that could not start."""
    if unusable := [term for term in terms if not tokens_of(term)]:
        raise FieldError("terms", f"The term {quoted(unusable[0])} has no letter or digit.").refusal()
    async with writer.locked(tenant):
        pass  # While appends are stopped, the job would wait with its terms, and nothing would record who asked.


def _whom(actor_id: str) -> tuple[dict[str, str], str | None]:
    """Give the parameters of a job about an actor, and the note of its record.

    Parameters stay for good, so an id that says who the person is goes into the note, which can be erased.
    """
    return ({"actorId": actor_id}, None) if is_opaque(actor_id) else ({}, actor_id)


async def _with_notes(db: Database, tenant: str, views: list[JobView]) -> list[JobView]:
    """Add to each job's parameters what the note of its record still says: the actor's id, or an event's `reason`."""
    by_record = {view.record: view for view in views if view.record}
    async with db.reading() as conn:
        async for page in LogReader(conn, tenant).pages_of(by_record):
            for stored in page:
                view = by_record[stored.sequence]
                if stored.identity and (note := stored.view().get("note")):
                    view.params = view.params | {"reason" if "sequence" in view.params else "actorId": note}
    return views


async def _answer(call: Call, jobs: Jobs, view: JobView) -> Erasure | web.Response:
    view = await jobs.awaited(call, view)
    if view.error:
        raise Refusal(409, view.error.code, view.error.detail, jobId=view.id)
    return Erasure.model_validate(view.result) if view.result else json_response(view, 202)


@routes.add("DELETE", "/actors/{id}/pii", TO_ADMINISTER, {200: Erasure, 202: JobView})
async def erase_actor(
    call: Call,
    writer: Writer,
    jobs: Jobs,
    keyring: Keyring,
    settings: Settings,
    id: str,
    query: ErasureQuery,
    body: ErasureRequest,
) -> Erasure | web.Response:
    """Erase a person's identity, and the content that repeats it, and check what is left.

    If it takes over five seconds, the answer is 202 with the job, to be followed at `/erasures/{id}`.
    """
    await _refuse_unless_searchable(writer, call.tenant, body.terms)
    actor = header_value(id, settings.max_id_bytes)
    params, note = _whom(actor)
    options = body.model_dump(include={"include_about", "entire"}, exclude_defaults=True)
    job = new_job(KIND, call.caller.subject, **params, dryRun=query.dry_run, **options)
    order = Order(call.tenant, job.id, actor, body.terms, query.dry_run, body.include_about, body.resource_types)
    order.entire = body.entire
    work = sign_order(order, keyring.signer)
    view = await (jobs.submit(call, job, work) if query.dry_run else jobs.submit_recorded(call, job, work, note))
    return await _answer(call, jobs, view)


@routes.add("POST", "/events/{id}/erase", TO_ADMINISTER, {200: Erasure, 202: JobView})
async def erase_event(
    call: Call, db: Database, writer: Writer, jobs: Jobs, keyring: Keyring, id: str, body: EventErasureRequest
) -> Erasure | web.Response:
    """Erase one event's content, such as a secret that was logged. Under a hold, it goes when the hold ends.

    If it takes over five seconds, the answer is 202 with the job, to be followed at `/erasures/{id}`.
    """
    async with db.reading() as conn:
        sequence = await LogReader(conn, call.tenant).sequence_of(id)
    if sequence is None:
        raise Refusal(404, "event_not_found", f"There is no event {quoted(id)}.")
    if id.startswith(SYSTEM_ID_PREFIX):
        raise Refusal(409, "system_record", "A system record accounts for the log, so its content cannot be erased.")
    await _refuse_unless_searchable(writer, call.tenant, [])
    job = new_job(KIND, call.caller.subject, sequence=sequence, dryRun=False)
    work = sign_order(Order(call.tenant, job.id, "", [], dry_run=False, sequence=sequence), keyring.signer)
    return await _answer(call, jobs, await jobs.submit_recorded(call, job, work, body.reason, is_brief=True))


@routes.add("GET", "/erasures", TO_ADMINISTER, {200: Page[JobView]})
async def list_erasures(call: Call, db: Database, jobs: Jobs, query: Paging) -> Page[JobView]:
    """Erasures and their dry runs, newest first."""
    page = await jobs.page(call, KIND, query)
    await _with_notes(db, call.tenant, page.items)
    return page


@routes.add("GET", "/erasures/{id}", TO_ADMINISTER, {200: JobView})
async def get_erasure(call: Call, db: Database, jobs: Jobs, id: str, query: AsOf) -> JobView:
    """An erasure's job. When it is completed, `result` is its answer, which is brought up to date when a hold ends."""
    return (await _with_notes(db, call.tenant, [await jobs.show(call, KIND, id, query)]))[0]


@routes.add("POST", "/actors/{id}/report", TO_ADMINISTER, {202: Export})
async def start_report(
    call: Call, writer: Writer, jobs: Jobs, keyring: Keyring, settings: Settings, id: str, body: ReportRequest
) -> Export:
    """Export all that is held about a person, from every place that an erasure looks in.

    Follow it at `/reports/{id}`. An admin who may export can use `/export/{id}` too.
    """
    await _refuse_unless_searchable(writer, call.tenant, body.terms)
    actor = header_value(id, settings.max_id_bytes)
    params, note = _whom(actor)
    job = new_job(REPORT_KIND, call.caller.subject, **params, format=body.format)
    work = sign_order(Order(call.tenant, job.id, actor, body.terms, dry_run=True), keyring.signer)
    return as_export(await jobs.submit_recorded(call, job, work, note))


@routes.add("GET", "/reports", TO_ADMINISTER, {200: Page[Export]})
async def list_reports(call: Call, db: Database, jobs: Jobs, query: Paging) -> Page[Export]:
    """Access reports, newest first."""
    page = await jobs.page(call, REPORT_KIND, query)
    items = [as_export(job) for job in await _with_notes(db, call.tenant, page.items)]
    return Page[Export](items=items, cursor=page.cursor, has_more=page.has_more)


@routes.add("GET", "/reports/{id}", TO_ADMINISTER, {200: Export})
async def get_report(call: Call, db: Database, jobs: Jobs, id: str) -> Export:
    """An access report's status. When it is completed, `result` also counts its items by `places` and `leftOut`."""
    return as_export((await _with_notes(db, call.tenant, [await jobs.show(call, REPORT_KIND, id)]))[0])


@routes.add("GET", "/reports/{id}/download", TO_ADMINISTER, {200: "*/*"})
async def download_report(call: Call, jobs: Jobs, id: str) -> web.StreamResponse:
    """The file of a completed access report. 409 before that, and 410 once it has expired."""
    return await jobs.download(call, await jobs.show(call, REPORT_KIND, id))
