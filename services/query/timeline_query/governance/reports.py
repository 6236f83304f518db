"""The routes of access reports: exports of all that is held about one person."""

from aiohttp import web

from timeline_chain.keys import Keyring
from timeline_contracts.answers import Page
from timeline_contracts.governance import ReportRequest
from timeline_contracts.jobs import Export
from timeline_contracts.names import header_value
from timeline_contracts.scopes import TO_ADMINISTER
from timeline_query.exports.routes import as_export
from timeline_query.governance.erasure import refuse_unless_searchable, whom, with_notes
from timeline_query.jobs import Jobs
from timeline_query.parameters import Paging
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.settings import Settings
from timeline_runtime.writing.writer import Writer
from timeline_store.database import Database
from timeline_store.eventing.jobs import new_job
from timeline_store.governance.erasures import REPORT_KIND, Order, sign_order

routes = Routes("/api/v1/audit")


@routes.add("POST", "/actors/{id}/report", TO_ADMINISTER, {202: Export})
async def start_report(
    call: Call, writer: Writer, jobs: Jobs, keyring: Keyring, settings: Settings, id: str, body: ReportRequest
) -> Export:
    """Export all that is held about a person, from every place that an erasure looks in.

    Follow it at `/reports/{id}`. An admin who may export can use `/export/{id}` too.
    """
    await refuse_unless_searchable(writer, call.tenant, body.terms)
    actor = header_value(id, settings.max_id_bytes)
    params, note = whom(actor)
    job = new_job(REPORT_KIND, call.caller.subject, **params, format=body.format)
    work = sign_order(Order(call.tenant, job.id, actor, body.terms, dry_run=True), keyring.signer)
    return as_export(await jobs.submit_recorded(call, job, work, note))


@routes.add("GET", "/reports", TO_ADMINISTER, {200: Page[Export]})
async def list_reports(call: Call, db: Database, jobs: Jobs, query: Paging) -> Page[Export]:
    """Access reports, newest first."""
    page = await jobs.page(call, REPORT_KIND, query)
    items = [as_export(job) for job in await with_notes(db, call.tenant, page.items)]
    return Page[Export](items=items, cursor=page.cursor, has_more=page.has_more)


@routes.add("GET", "/reports/{id}", TO_ADMINISTER, {200: Export})
async def get_report(call: Call, db: Database, jobs: Jobs, id: str) -> Export:
    """An access report's status. When it is completed, `result` also counts its items by `places` and `leftOut`."""
    return as_export((await with_notes(db, call.tenant, [await jobs.show(call, REPORT_KIND, id)]))[0])


@routes.add("GET", "/reports/{id}/download", TO_ADMINISTER, {200: "*/*"})
async def download_report(call: Call, jobs: Jobs, id: str) -> web.StreamResponse:
    """The file of a completed access report. 409 before that, and 410 once it has expired."""
    return await jobs.download(call, await jobs.show(call, REPORT_KIND, id))
