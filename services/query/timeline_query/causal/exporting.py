"""Exports of one correlation. The same events give the same bytes, signature included."""

from aiohttp import web

from timeline_chain import trace_files
from timeline_chain.keys import Keyring
from timeline_contracts import jsontext
from timeline_contracts.causal import TimelineExport, TimelineExportRequest
from timeline_contracts.errors import Refusal, quoted
from timeline_contracts.jobs import JobView
from timeline_contracts.scopes import TO_EXPORT
from timeline_query.causal.traces import CRITICAL_PATH
from timeline_query.causal.walking import Walk, checked_input, recomputed
from timeline_query.jobs import Jobs, complete_unless_erased
from timeline_runtime.http.requests import Call
from timeline_runtime.http.routes import Routes
from timeline_runtime.settings import Settings
from timeline_runtime.work.jobs import JobFile, Run
from timeline_store.database import Database
from timeline_store.eventing.jobs import new_job
from timeline_store.log.reader import LogReader

routes = Routes("/api/v1/timeline/hlc")

KIND = "timeline_export"


def _as_export(job: JobView) -> TimelineExport:
    return TimelineExport(**dict(job), export_id=job.id)


@routes.add("POST", "/{correlationId}/export", TO_EXPORT, {202: TimelineExport})
async def start_timeline_export(
    call: Call, db: Database, jobs: Jobs, settings: Settings, correlationId: str, body: TimelineExportRequest
) -> TimelineExport:
    """Export a correlation's events in HLC order, with a DSSE signature if `sign` is set."""
    work = await checked_input(call, db, settings, correlationId, body)
    job = new_job(KIND, call.caller.subject, format=body.format, sign=body.sign)
    return _as_export(await jobs.submit_recorded(call, job, work, note=work))


@routes.add("GET", "/export/{id}", TO_EXPORT, {200: TimelineExport}, not_for=CRITICAL_PATH)
async def get_timeline_export(call: Call, jobs: Jobs, id: str) -> TimelineExport:
    """An export's status and progress."""
    return _as_export(await jobs.show(call, KIND, id))


@routes.add("POST", "/export/{id}/cancel", TO_EXPORT, {200: TimelineExport})
async def cancel_timeline_export(call: Call, jobs: Jobs, id: str) -> TimelineExport:
    """Stop an export. One that has ended stays as it is."""
    return _as_export(await jobs.cancel(call, KIND, id))


@routes.add("GET", "/export/{id}/download", TO_EXPORT, {200: "*/*"})
async def download_timeline_export(call: Call, jobs: Jobs, id: str) -> web.StreamResponse:
    """The file of a completed export. 409 before that, and 410 once it has expired."""
    return await jobs.download(call, await jobs.show(call, KIND, id))


async def export(keyring: Keyring, run: Run) -> None:
    walk, file = Walk(run), JobFile(run)
    is_json, signed = run.job.params["format"] == "json", run.job.params["sign"]
    await file.begin()
    async with run.db.reading() as conn:
        since = await LogReader(conn, run.tenant).last_link()
    await file.write(trace_files.JSON_OPENING if is_json else b"", 0)
    async for events in walk.pages():
        for event, digest in (
            zip(events, await recomputed(run.db, keyring, run.tenant, events), strict=True) if signed else ()
        ):
            if digest != event.digest:
                detail = f"The event {quoted(event.event_id)} is not as it was stored, so nothing is signed."
                raise Refusal(409, "event_changed", detail)
        lines = [jsontext.encode(event.view()) for event in events]
        if is_json:
            data = (b"\n" if walk.count == len(events) else b",\n") + b",\n".join(lines)
        else:
            data = b"\n".join(lines) + b"\n"
        await file.write(data, walk.progress)
    if is_json:
        await file.write(b"\n]\n", 1)
    wanted = walk.wanted
    manifest = trace_files.Manifest(
        run.tenant, wanted.correlation_id, wanted.from_hlc, wanted.to_hlc, walk.count, file.digest.hexdigest()
    )
    await file.write(trace_files.last_line(manifest, keyring.signer if signed else None, is_json=is_json), 1)
    if walk.is_whole:
        result = {"correlationId": wanted.correlation_id, "events": walk.count} | file.summary()
        await complete_unless_erased(run, since, result)
